/* Rung 1: whether a thread has run, and what its scheduler times say of it. */
#pragma once

#include "thread.h"

/* Fills the capture's `peek`. False unless the thread's address is known. */
bool activity_peek(struct capture_thread *thread);

/* By a peek if it can, which it leaves fresh. On failure errno says why. */
bool activity_read(struct capture_thread *thread, struct schedstat *activity);

bool activity_equal(const struct schedstat *a, const struct schedstat *b);

/* Takes in a new reading, and reports the time spent waiting for a CPU since the last. */
void activity_account(struct capture_thread *thread, const struct schedstat *now,
		      struct glance *glance);

/* Whether it has not run since its tripwire, or else its activity, was read. Both start afresh. */
bool activity_has_held(struct capture_thread *thread, struct glance *glance);
