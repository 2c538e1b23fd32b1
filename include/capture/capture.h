/*
 * Taking snapshots of live threads, by the least intrusive way that is exact:
 *
 *   1. It has not run: there is nothing to take.
 *   2. It is blocked: read it where it lies.
 *   3. It is running: let the kernel copy it, through a perf event or a peek.
 *   4. Otherwise stop it, briefly.
 *
 * Perf events and stops answer later, so that no thread holds up a round.
 */
#pragma once

#include "capture/snapshot.h"
#include "target/process.h"

#include <poll.h>

struct capture;
struct capture_thread;

/* It keeps up to this many descriptors open, which makes the next looks quicker. */
struct capture *capture_create(long descriptors);
void capture_destroy(struct capture *capture);

/* `owner` comes back from `capture_collect`. */
struct capture_thread *capture_thread_create(struct capture *capture, struct process *process,
					     pid_t tid, void *owner);
void capture_thread_destroy(struct capture_thread *thread);

enum look {
	LOOK_UNMOVED,	/* It has not run since the last LOOK_BLOCKED or LOOK_OPAQUE. */
	LOOK_BLOCKED,	/* With a snapshot. */
	LOOK_OPAQUE,	/* Blocked, but /proc does not say where. */
	LOOK_RUNNING,	/* Or waiting for a CPU. */
	LOOK_PREEMPTED, /* Waiting for a CPU, with a snapshot. */
	LOOK_STARVED,	/* It has had no CPU since the last LOOK_PREEMPTED. */
	LOOK_PENDING,	/* A stop of ours is under way. */
	LOOK_GONE,
};

struct glance {
	struct snapshot snapshot; /* Its memory lasts until the next call into this module. */
	enum thread_state state;  /* With a snapshot, or LOOK_OPAQUE. */
	/* Time spent waiting for a CPU since the last look: on waking from that one, and later. */
	uint64_t woken_ns, preempted_ns;
};

/* Any look but LOOK_RUNNING and LOOK_PENDING cancels a request that is still open. */
enum look capture_look(struct capture_thread *thread, struct glance *glance);

/* Whether a blocked thread has not run since the last look. */
bool capture_is_still(struct capture_thread *thread);

/* Makes the next look a fresh one, even if the thread has not moved. */
void capture_forget(struct capture_thread *thread);

/* After an exec, which may have left the thread's perf events dead, and so for ever quiet. */
void capture_program_changed(struct capture_thread *thread);

enum request_kind {
	REQUEST_RUNNING,   /* After LOOK_RUNNING. */
	REQUEST_HELD,	   /* The same, but standing still during the walk, if that is safe. */
	REQUEST_REGISTERS, /* After LOOK_BLOCKED or LOOK_OPAQUE: only if it cannot notice. */
};

enum capture_outcome {
	CAPTURE_PENDING,
	CAPTURE_READY,
	CAPTURE_MISSED,	 /* It has moved on, or ended: look again. */
	CAPTURE_ENDING,	 /* It is on its way out, and has no stack any more. */
	CAPTURE_UNSAFE,	 /* A stop could disturb its system call. */
	CAPTURE_REFUSED, /* By the kernel; most often there is another tracer. */
};

/* Asks for a snapshot with every register, unless one is on its way. A peek gives it at once. */
enum capture_outcome capture_request(struct capture_thread *thread, enum request_kind kind,
				     struct snapshot *snapshot);

/* The owner of a thread whose request has been answered, or NULL. */
void *capture_collect(struct capture *capture, enum capture_outcome *outcome,
		      struct snapshot *snapshot);

/* Gives up on an open request. */
void capture_cancel(struct capture_thread *thread);

/* One sample may take this many snapshots, the first time that a running thread's stack is deep. */
enum { CAPTURE_MOST_ATTEMPTS = 14 };

/*
 * To be called after each walk: whether all that it read belongs to one moment. If not, another
 * snapshot is likely to do better. It lets a held thread go.
 */
bool capture_confirm(struct capture_thread *thread);

/*
 * Appends the descriptors that become readable when there is something to collect. With
 * `urgent_only`, it leaves out answers that keep until the next round.
 */
void capture_poll_fds(const struct capture *capture, bool urgent_only, struct pollfd **fds);

/* To be called with those descriptors, as poll left them. */
void capture_polled(struct capture *capture, const struct pollfd *fds);

/* How many requests are open. */
size_t capture_open_requests(const struct capture *capture);

/* Returns once no thread is stopped or traced by us. Open requests still get their answers. */
void capture_release_all(struct capture *capture);

struct capture_cost {
	uint64_t stops, stopped_threads, longest_pause_ns;
};

struct capture_cost capture_cost(const struct capture *capture);
