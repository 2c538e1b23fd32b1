/* Snapshots of one target's threads in, places in the profile out. */
#pragma once

#include "target/target.h"
#include "unwind/unwind.h"

struct locator_options {
	bool lines;
	bool kernel;
	struct wait_host *host; /* Shared by live targets; else NULL. */
};

/* It borrows the first three. */
struct locator {
	struct target *target;
	struct profile *profile;
	struct unwinder *unwinder;
	struct runtimes *runtimes;
	struct wait_probe *waits;
	struct backtrace trace;
	bool kernel;
};

void locator_init(struct locator *locator, struct target *target, struct profile *profile,
		  struct unwinder *unwinder, struct locator_options options);
void locator_deinit(struct locator *locator);

/* Unwinds. This is the only step that needs the snapshot's memory. */
enum unwind_end locator_walk(struct locator *locator, const struct snapshot *snapshot);

/* The stack of the last walk. */
stack_id locator_stack(struct locator *locator);

/* The place of the last walk, with its wait, for a thread that is blocked. */
struct place locator_place(struct locator *locator, const struct snapshot *snapshot,
			   enum thread_state state);

/* Whether the wait that was just found can change while the thread sleeps. */
bool locator_watches(struct locator *locator, pid_t tid, wait_id wait);

/* The wait of such a thread, which has not moved, with the lock's present owner. */
wait_id locator_refresh_wait(struct locator *locator, pid_t tid, const struct syscall *syscall,
			     wait_id wait);
