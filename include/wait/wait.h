/* What blocked threads of one target wait for, and who holds it. This cannot be read later. */
#pragma once

#include "target/target.h"
#include "unwind/unwind.h"

/* What the targets on one machine have in common: its sockets, its processes, a budget of time. */
struct wait_host;

struct wait_host *wait_host_create(void);
void wait_host_destroy(struct wait_host *host);

struct wait_probe;

/* Borrows its arguments. For a core file it reports what memory alone can tell. */
struct wait_probe *wait_probe_create(struct target *target, struct profile *profile);
void wait_probe_destroy(struct wait_probe *probe);

/* Makes a new probe borrow `host` in place of its own, so that many targets cost no more. */
void wait_probe_share(struct wait_probe *probe, struct wait_host *host);

/* Lets the probe forget what may have changed. `now_ns` is monotonic. */
void wait_probe_begin_round(struct wait_probe *probe, uint64_t now_ns);

/*
 * Fills `wait` for a thread that is blocked in `snapshot->syscall`, at `trace`. It reads the
 * target as it is now, so the result holds only if the thread has not run since the snapshot.
 */
void wait_probe_describe(struct wait_probe *probe, const struct snapshot *snapshot,
			 const struct backtrace *trace, struct wait *wait);

/*
 * Whether a thread's wait can change while it sleeps: a lock changes hands, or a name that was too
 * dear to find at once is still to come.
 */
bool wait_probe_watches(struct wait_probe *probe, pid_t tid);

/* Brings `wait` up to date, for a watched thread that has not run since it was described. */
void wait_probe_refresh(struct wait_probe *probe, pid_t tid, struct wait *wait);

/* `stack` with the kernel's frames of a blocked thread below it; unchanged if not permitted. */
stack_id wait_probe_kernel_stack(struct wait_probe *probe, pid_t tid, stack_id stack);
