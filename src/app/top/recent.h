/* What `top` shows: the last few seconds of a profile that is still growing. */
#pragma once

#include "analysis/findings.h"

enum thread_order { ORDER_ACTIVITY, ORDER_CPU, ORDER_NAME, ORDER_TID, ORDER_COUNT };

struct thread_row {
	thread_id thread;
	pid_t tid;
	struct place place; /* Where it was last seen. */
	uint64_t samples;
	uint64_t states[STATE_COUNT];
	uint64_t moves;
	uint32_t urgency; /* 2 if a finding is about it, 1 if it is stuck behind such a thread. */
	bool ended;
};

struct recent {
	struct profile window; /* It owns its `threads`, and borrows every other table. */
	struct profile view;   /* The window, filtered. */
	struct findings findings;
	struct thread_row *rows; /* Of the threads in `view` that have samples. */
};

/* Takes the profile's last `length_ns`. The result must stay at its address. */
void recent_init(struct recent *recent, const struct profile *profile, uint64_t length_ns,
		 const struct filter *filter);
void recent_deinit(struct recent *recent);

/* Keeps the samples, and finds the profile's tables again, which move as they grow. */
void recent_follow(struct recent *recent, const struct profile *profile);

void recent_sort(struct recent *recent, enum thread_order order);
const char *thread_order_name(enum thread_order order);
