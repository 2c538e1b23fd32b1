/*
 * Generated code has no unwind tables, and a running thread may be anywhere in it: in a prologue,
 * an epilogue, or a slow path that has pushed registers. So we run the code on, on paper, until it
 * comes to a place where the shape of the stack is known. Any path will do, whichever the thread
 * will really take, since all must agree on where the caller's frame is.
 */
#pragma once

#include "code.h"

enum arrival {
	ARRIVED_SAFEPOINT, /* The compiled frame has its full size. */
	ARRIVED_FRAME,	/* The interpreter uses the frame at rbp, so that is its own, and complete.
			 */
	ARRIVED_RETURN, /* The return address is on top of the stack. */
	ARRIVED_EXIT,	/* It jumps out of the blob. */
	ARRIVED_COMPUTED, /* It jumps to a computed address; pc is that, or 0. */
	ARRIVED_NOWHERE,  /* There are no more paths, or they are too long. */
};

struct lookahead {
	struct memory stack; /* As it will be at the last arrival. It gives single words. */
	struct registers registers;

	struct memory *real_stack;
	struct code_reader *reader;
	struct blob *blob;
	struct path *paths; /* Branches not yet taken. */
	struct store *stores;
	struct visit *visits;
	uint32_t run, budget;
};

void lookahead_deinit(struct lookahead *ahead);

/* Starts a search from `registers`, which lie in `blob`. It reuses the storage of the last. */
void lookahead_start(struct lookahead *ahead, struct code_reader *reader, struct blob *blob,
		     struct memory *stack, const struct registers *registers);

/* Follows the next path to its end, and leaves the state there in `registers` and `stack`. */
enum arrival lookahead_next(struct lookahead *ahead);
