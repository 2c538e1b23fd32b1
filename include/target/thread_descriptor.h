/* Where glibc and musl keep a thread's id in its descriptor, which a pthread_t points to. */
#pragma once

#include "arch/arch.h"

#include <sys/types.h>

/* The kernel's PID_MAX_LIMIT, which also bounds any count of threads. */
enum { TID_LIMIT = 1 << 22 };

static inline bool is_tid(uint64_t value)
{
	return value && value < TID_LIMIT;
}

/* The id, in the thread's own PID namespace; 0 unless a living thread's descriptor is there. */
pid_t descriptor_tid(struct memory *memory, const struct arch *arch, uint64_t descriptor);

/* The same, from the register that points to its thread-local storage. */
pid_t thread_pointer_tid(struct memory *memory, const struct arch *arch, uint64_t pointer);

/* Whether an address is that of the id inside one of glibc's descriptors. */
bool is_glibc_tid_field(struct memory *memory, const struct arch *arch, uint64_t address);

/* How far into a descriptor the id lies. */
unsigned glibc_tid_offset(const struct arch *arch);
unsigned musl_tid_offset(const struct arch *arch);
