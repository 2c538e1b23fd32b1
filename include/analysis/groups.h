/* Which threads share a tree. */
#pragma once

#include "analysis/paths.h"

enum report_group { GROUP_IDENTICAL, GROUP_THREAD, GROUP_POOL, GROUP_ALL };

struct thread_group {
	thread_id *threads; /* An stb_ds vector, in the order of `threads_sort`. */
	char *name;	    /* Its first thread's; "worker-*" for a pool; or "all". */
	uint64_t samples;
	uint64_t states[STATE_COUNT]; /* The samples again, by state. */
	uint64_t moves;
};

static inline bool thread_group_never_moved(const struct thread_group *group)
{
	return !group->moves && !group->states[STATE_RUNNING] && !group->states[STATE_RUNNABLE];
}

/*
 * A new stb_ds vector of groups, which hold every thread that has samples. Those that never moved
 * come last, the largest at the end; otherwise they go by their first threads.
 */
struct thread_group *thread_groups_create(struct paths *paths, enum report_group grouping);
void thread_groups_destroy(struct thread_group *groups);

/* A new stb_ds vector of the threads that have samples, in the order of `threads_sort`. */
thread_id *threads_sampled(const struct profile *profile);

/* Sorts an stb_ds vector by PID, name and thread id. */
void threads_sort(const struct profile *profile, thread_id *threads);
