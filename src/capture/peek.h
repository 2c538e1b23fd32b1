/*
 * Rungs 1 to 3 with nothing attached to the thread. Even a disabled perf event costs its thread
 * work at each switch. A BPF program that we run by hand reads the same registers, and costs it
 * none.
 */
#pragma once

#include "arch/arch.h"
#include "target/proc_files.h"

#include <sys/types.h>

struct peeker;

/* Where the kernel keeps a thread. Zero is unknown. */
struct task_address {
	uint64_t task, registers;
	uint64_t kernel_tid; /* Tells it from a later thread at the same address. */
};

enum whereabouts {
	THREAD_ELSEWHERE, /* Stopped, frozen, waking or ending, which /proc tells apart. */
	THREAD_SLEEPING,
	THREAD_UNINTERRUPTIBLE,
	THREAD_QUEUED,	  /* Waiting for a CPU. */
	THREAD_DISPLACED, /* The same, but it lost its CPU to this very caller. */
	THREAD_ON_CPU,
};

/*
 * The activity is read first. The rest is of one moment if `peek_activity` later finds that
 * unchanged, and the thread on no CPU: the kernel counts a turn a moment before it begins.
 */
struct peek {
	struct schedstat activity;
	enum whereabouts whereabouts;
	uint32_t cpu;
	struct registers registers;
	struct syscall syscall;
};

/*
 * For targets of any `arch` that this machine runs. NULL without Linux 6.1, its BTF, CAP_BPF and
 * CAP_PERFMON.
 */
struct peeker *peeker_create(const struct arch *arch);
void peeker_destroy(struct peeker *peeker);

bool peek_find(const struct peeker *peeker, pid_t tid, struct task_address *address);

/* False if the thread is long gone. */
bool peek_at(const struct peeker *peeker, const struct task_address *address,
	     const struct arch *arch, struct peek *peek);

/* The same, for only what tells whether the thread has run since. */
bool peek_activity(const struct peeker *peeker, const struct task_address *address,
		   struct schedstat *activity, bool *on_cpu);

/*
 * Interrupts the CPU where `peek` found the thread, to peek there. Returns its stack, of up to
 * PERF_STACK_SIZE bytes from sp, which lasts until the next call; or NULL if it has left.
 */
const uint8_t *peek_on_cpu(const struct peeker *peeker, const struct task_address *address,
			   const struct arch *arch, struct peek *peek, size_t *stack_size);
