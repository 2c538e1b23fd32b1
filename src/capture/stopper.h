/*
 * Rung 4, and the only place that calls ptrace. A thread of our own makes the stops, so that
 * nothing else that we do, however slow, can keep a thread of the target waiting. If we die, the
 * kernel lets every thread go and delivers any signal that it was holding.
 *
 * SIGCHLD must be blocked in every thread.
 */
#pragma once

#include "capture/capture.h"
#include "stack_copy.h"

#include <stdatomic.h>

enum { SYSCALL_TEXT_SIZE = 256 };

struct stop {
	/* The request. */
	pid_t pid, tid;
	const struct arch *arch;
	char expected[SYSCALL_TEXT_SIZE]; /* No stop unless its `syscall` file still says this. */
	size_t stack_size;		  /* How much to copy; afterwards, how much was. */
	uint64_t stack_end; /* Where its stack is known to end, which saves copying more; or 0. */
	struct windows far; /* Planned, and filled during the stop. */
	bool hold;	    /* Keep it stopped until `stopper_let_go`, briefly. */
	void *owner;	    /* The requester's. */

	/* The answer. */
	enum capture_outcome outcome;
	struct registers registers;
	struct syscall syscall;
	int64_t syscall_result;
	bool left_eintr; /* Its call failed, perhaps through the stop, and could not be mended. */
	uint8_t *stack;
	atomic_bool held;
	uint64_t pause_ns; /* Known only at STOP_OVER; 0 if it never stopped. */

	/* The stopper's. */
	uint64_t stopped_at_ns;
	int signal;
};

enum stop_news {
	STOP_NO_NEWS,
	STOP_ANSWERED,
	STOP_OVER, /* It always follows the answer. Free the stop with `stop_destroy`. */
};

void stop_destroy(struct stop *stop);

/* More than this many stops must not be with the stopper at once. */
enum { STOPPER_CAPACITY = 1024 };

/* NULL for want of descriptors. */
struct stopper *stopper_create(void);

/* Starts the thread, unless it runs already. It must run for a stop to be submitted. */
bool stopper_start(struct stopper *stopper);

/* Ends the thread, which lets everything go. All news is there to be read when it returns. */
void stopper_halt(struct stopper *stopper);
void stopper_destroy(struct stopper *stopper);

void stopper_submit(struct stopper *stopper, struct stop *stop);

/* Ends a hold. False if it had run out already. */
bool stopper_let_go(struct stopper *stopper, struct stop *stop);

/* Readable when there is news. */
int stopper_fd(const struct stopper *stopper);
enum stop_news stopper_next(struct stopper *stopper, struct stop **stop);
