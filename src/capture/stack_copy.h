/*
 * The memory behind a snapshot: the top of a thread's stack, copied in one piece, and windows on
 * whatever else a walk turns out to need, such as a deep stack's far end or another stack.
 */
#pragma once

#include "base/memory.h"

struct window {
	uint64_t address;
	size_t size;
	size_t offset; /* Into `bytes`. */
	bool used;
};

/* Zero is an empty set. */
struct windows {
	struct window *list;
	uint8_t *bytes;
};

/* Copies a range, or as much of it as can be read. */
void windows_add(struct windows *windows, struct memory *source, uint64_t address, size_t size);

/* Makes room for the same ranges as `wanted` has, up to a few megabytes, to be filled later. */
void windows_plan(struct windows *windows, const struct window *wanted);

/* Reads each window again. One that has shrunk is cut short. */
void windows_fill(struct windows *windows, struct memory *source);
void windows_clear(struct windows *windows);
void windows_deinit(struct windows *windows);

/*
 * What vouches for the far words of a thread that keeps running. A word counts only if it is the
 * same just before and just after the snapshot. It could have changed and changed back, so one that
 * has ever differed never counts again, and from then on a word's neighbours must agree as well.
 */
struct witness {
	struct windows before;
	uint64_t *restless; /* An stb_ds vector of addresses. */
};

struct stack_copy {
	struct memory memory;
	struct memory *source;
	uint64_t address; /* Of `top`. */
	const uint8_t *top;
	size_t top_size;
	struct windows *exact; /* Borrowed: those that were copied along with `top`. Or NULL. */
	bool sealed;	       /* Nothing else may be read. */
	struct windows far;

	struct witness *witness; /* NULL while the thread stands still. */
	bool unvouched;		 /* A word was read that the witness does not cover. */
	uint64_t read_end; /* The end of the highest read in the stack that `top` is part of. */
};

/* Starts a new snapshot on a borrowed copy of the stack from `address` on. */
void stack_copy_reset(struct stack_copy *copy, struct memory *source, uint64_t address,
		      const uint8_t *top, size_t top_size, struct witness *witness);

/* Appends the ranges beyond `top` that have been read from. */
void stack_copy_list_far(const struct stack_copy *copy, struct window **list);
