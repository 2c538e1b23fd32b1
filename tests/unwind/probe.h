/* The unwinder on its own, pointed at a live process whose threads we hold still with ptrace. */
#pragma once

#include "target/process.h"
#include "unwind/unwind.h"

struct probe {
	struct profile profile;
	struct binary_set *binaries;
	struct process *process;
	struct unwinder *unwinder;
};

/* These exit on failure. */
void probe_open(struct probe *probe, pid_t pid);
void probe_close(struct probe *probe);

/* Stops a thread; false if it has gone. */
bool probe_hold(pid_t tid);
void probe_step(pid_t tid);
void probe_release(pid_t tid);

/* Of a thread that is held. */
struct snapshot probe_snapshot(struct probe *probe, pid_t tid);

/* What /proc would have shown of the same thread, had it been blocked there. */
struct snapshot probe_as_blocked(const struct snapshot *held);

void probe_walk(struct probe *probe, const struct snapshot *snapshot, struct backtrace *trace);

/* Whether the frames of `part` are the first of `whole`, and all of them if it is complete. */
bool backtrace_agrees(const struct backtrace *part, const struct backtrace *whole);

/* To standard error. */
void backtrace_print(const struct backtrace *trace);
