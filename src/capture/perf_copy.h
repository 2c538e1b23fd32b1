/* Rung 3: the kernel copies a running thread's registers and stack, in a timer interrupt. */
#pragma once

#include "arch/arch.h"

#include <sys/types.h>

/* With the registers and a header, a record of this much stack just fits a 64 KB ring. */
enum { PERF_STACK_SIZE = 63 * 1024 };

/* Zero is closed. */
struct perf_copy {
	struct perf_event_mmap_page *ring;
	int fd; /* Readable once it has fired, or the thread has ended. */
	bool armed;
};

/* On failure, errno says why. */
bool perf_copy_open(struct perf_copy *event, pid_t tid, const struct arch *arch);
void perf_copy_close(struct perf_copy *event);

/* Has it fire once, when the thread has run for 10 µs more. An untaken copy is dropped. */
bool perf_copy_arm(struct perf_copy *event);

bool perf_copy_has_fired(const struct perf_copy *event);

/*
 * Takes the copy. `stack` has room for PERF_STACK_SIZE bytes. The registers are all zero for a
 * thread with no user side. False if the kernel wrote something else.
 */
bool perf_copy_take(struct perf_copy *event, const struct arch *arch, struct registers *registers,
		    uint8_t *stack, size_t *stack_size);
