/* What a ptrace stop does to the system call that a thread is in. */
#pragma once

#include "target/target.h"

/* Whether it only ever sleeps interruptibly, so that the thread's state goes without saying. */
bool call_sleeps_lightly(const struct arch *arch, const struct syscall *call);

/* Whether the kernel resumes it after a stop, with what is left of its timeout. */
bool call_restarts_unseen(const struct target *target, const struct syscall *call);

/* The same, judged by the kernel function in `wchan`, for when the call is not known. */
bool wait_channel_restarts_unseen(const char *channel);

/* Whether a stop makes it fail with EINTR before it has done anything, so that it may be rerun. */
bool call_may_be_rerun(const struct arch *arch, const struct syscall *call);

/*
 * Whether such a call can be rerun on this CPU. On aarch64 the result has replaced its first
 * argument, and nothing tells our EINTR from that of a signal whose handler has just returned.
 */
static inline bool calls_can_be_mended(const struct arch *arch)
{
	return !arch->syscall_from_code;
}

/* Whether a stop may make it fail with an EINTR that cannot be mended. */
bool call_fails_for_good(const struct target *target, const struct syscall *call);

/* Whether it moves bytes at all. This is quick. */
bool call_is_transfer(const struct arch *arch, const struct syscall *call);

/* How many bytes it is to move, if a stop could make it return with fewer; else 0. */
uint64_t call_fragile_size(struct target *target, const struct syscall *call);

/* Whether it is restart_syscall, as a timed wait shows once it has been stopped. */
bool call_is_restart(const struct arch *arch, const struct syscall *call);
