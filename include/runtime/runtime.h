/* The language runtimes inside one target, found automatically and read from outside. */
#pragma once

#include "target/target.h"
#include "unwind/unwind.h"

struct runtimes;

/* Borrows its arguments. With `lines`, frames carry their file and line. */
struct runtimes *runtimes_create(struct target *target, struct profile *profile, bool lines);
void runtimes_destroy(struct runtimes *runtimes);

/* `unwinder_walk`, with the runtimes' frames in their true order among the native ones. */
void runtimes_walk(struct runtimes *runtimes, struct unwinder *unwinder,
		   const struct snapshot *snapshot, struct backtrace *trace);

/* Whether this running thread's frames can only be read while it is stopped (SNAPSHOT_HELD). */
bool runtimes_need_stop(struct runtimes *runtimes, pid_t tid);

/* The runtime's own name for a thread; 0 if it has none. */
string_id runtimes_thread_name(struct runtimes *runtimes, pid_t tid);

/*
 * If a blocked thread waits for a runtime's lock, sets the kind, address, object and owner of
 * `wait` and returns true. It is asked again each round for as long as it says so, since the lock
 * changes hands while the thread sleeps.
 */
bool runtimes_describe_wait(struct runtimes *runtimes, pid_t tid, const struct syscall *syscall,
			    struct wait *wait);
