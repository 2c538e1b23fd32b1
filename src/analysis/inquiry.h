/* What the searches for findings share. */
#pragma once

#include "analysis/findings.h"
#include "idle.h"

struct task_key {
	uint32_t recording;
	pid_t id; /* A thread's; or, negated, a process's. */
};

struct task_entry {
	struct task_key key;
	thread_id value;
};

struct inquiry {
	const struct profile *profile;
	struct profile view; /* What passes the filter. */
	struct paths *paths;
	struct home *homes; /* Of each thread. */
	struct task_entry *tasks;
	bool *deadlocked; /* Of each thread: whether it is in a deadlock, or behind one. */
	struct finding *list;
};

/* The sampled thread that holds what `waiter` waits for, or NO_THREAD. */
thread_id holder_of(struct inquiry *inquiry, thread_id waiter, wait_id id);

/* That thread, and where it typically was while `waiter` waited so. */
struct sighting holder_meanwhile(struct inquiry *inquiry, thread_id waiter, wait_id wait);

/* Fills `tasks`. */
void index_tasks(struct inquiry *inquiry);

/* These two add to the list, and are called in this order. */
void find_lasting_waits(struct inquiry *inquiry);
void find_stalls(struct inquiry *inquiry);

/* In place of `find_stalls`: a finding for each stall that lasted until `since_ns` or later. */
void find_recent_stalls(struct inquiry *inquiry, uint64_t since_ns);

struct ranked_place *rank_places(struct inquiry *inquiry);

static inline uint32_t recording_of(const struct profile *profile, thread_id thread)
{
	return profile->processes[profile->threads[thread].process].recording;
}
