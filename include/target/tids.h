/* From the thread ids that a target stores in its own memory to those that wallprof uses. */
#pragma once

#include "target/target.h"

struct tids;

/* Borrows the target. */
struct tids *tids_create(const struct target *target);
void tids_destroy(struct tids *tids);

/*
 * The target's thread that has the id `inner` in its own PID namespace; 0 if it has none. In
 * another namespace than ours a miss lists the threads again, so do not repeat one needlessly.
 */
pid_t tids_outer(struct tids *tids, pid_t inner);
