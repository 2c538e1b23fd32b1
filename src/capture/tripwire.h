/*
 * Rung 1 without a system call. The kernel rewrites a perf event's mapped page each time that its
 * thread is given a CPU, so one read of memory tells that the thread has not run. The event counts
 * nothing, never interrupts, and needs no descriptor once it is mapped.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Zero is no tripwire. */
struct tripwire {
	struct perf_event_mmap_page *page;
	uint32_t sequence;
};

/* On failure, errno says why. */
bool tripwire_lay(struct tripwire *tripwire, pid_t tid);
void tripwire_remove(struct tripwire *tripwire);

/* Whether the thread has not been given a CPU since the last `tripwire_holds`. It must be laid. */
static inline bool tripwire_is_untouched(const struct tripwire *tripwire)
{
	return __atomic_load_n(&tripwire->page->lock, __ATOMIC_ACQUIRE) == tripwire->sequence;
}

/* The same, and starts afresh. False if there is no tripwire. */
static inline bool tripwire_holds(struct tripwire *tripwire)
{
	uint32_t before = tripwire->sequence;

	if (!tripwire->page)
		return false;
	tripwire->sequence = __atomic_load_n(&tripwire->page->lock, __ATOMIC_ACQUIRE);
	return tripwire->sequence == before;
}
