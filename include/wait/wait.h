/* What blocked threads of one target wait for, and who holds it. This cannot be read later. */
#pragma once

#include "target/target.h"
#include "unwind/unwind.h"

struct wait_probe;

/* Borrows its arguments. For a core file it reports what memory alone can tell. */
struct wait_probe *wait_probe_create(struct target *target, struct profile *profile);
void wait_probe_destroy(struct wait_probe *probe);

/* Lets the probe forget what may have changed. `now_ns` is monotonic. */
void wait_probe_begin_round(struct wait_probe *probe, uint64_t now_ns);

/* Fills `wait` for a thread that is blocked in `snapshot->syscall`, at `trace`. */
void wait_probe_describe(struct wait_probe *probe, const struct snapshot *snapshot,
			 const struct backtrace *trace, struct wait *wait);

/*
 * Reads the owner again, for a thread that has not run since `wait` was described: a lock changes
 * hands while its waiters sleep. Only for a wait whose owner is not OWNER_NONE.
 */
void wait_probe_refresh(struct wait_probe *probe, pid_t tid, const struct syscall *syscall,
			struct wait *wait);

/* `stack` with the kernel's frames of a blocked thread below it; unchanged if not permitted. */
stack_id wait_probe_kernel_stack(struct wait_probe *probe, pid_t tid, stack_id stack);
