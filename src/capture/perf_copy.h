/* Rung 3: the kernel copies the registers and stack of a thread that is not blocked. */
#pragma once

#include "arch/arch.h"

#include <sys/types.h>

/* With the registers and a header, a record of this much stack just fits a 64 KB ring. */
enum { PERF_STACK_SIZE = 63 * 1024 };

enum perf_trigger {
	PERF_ON_TIMER,	/* Once each time that it is armed. */
	PERF_ON_SWITCH, /* Each time that the thread leaves a CPU. Only the latest copy is kept. */
};

/* Where a copy goes. The registers are all zero for a thread with no user side. */
struct perf_sample {
	struct registers *registers;
	uint8_t *stack; /* With room for PERF_STACK_SIZE bytes; or NULL. */
	size_t stack_size;
	uint64_t time_ns; /* Monotonic; only for PERF_ON_SWITCH. */
};

/* Zero is closed. */
struct perf_copy {
	struct perf_event_mmap_page *ring;
	int fd; /* Readable once it has fired, or the thread has ended. */
	bool armed;
	uint64_t head, ran_ns; /* Of the latest copy that was read, for PERF_ON_SWITCH. */
};

/* On failure, errno says why. */
bool perf_copy_open(struct perf_copy *event, pid_t tid, const struct arch *arch,
		    enum perf_trigger trigger);
void perf_copy_close(struct perf_copy *event);

/*
 * Has it fire once: the first time as soon as the thread runs, and later when it has run for up to
 * 10 µs. An untaken copy is dropped.
 */
bool perf_copy_arm(struct perf_copy *event);

bool perf_copy_has_fired(const struct perf_copy *event);

/* Takes a timer's copy. False if the kernel wrote something else. */
bool perf_copy_take(struct perf_copy *event, const struct arch *arch, struct perf_sample *sample);

/* Reads the copy that was made as the thread left its CPU, unless it has had one since. */
bool perf_copy_read_latest(struct perf_copy *event, const struct arch *arch,
			   struct perf_sample *sample);

/* Whether it still has had none. */
bool perf_copy_is_current(const struct perf_copy *event);
