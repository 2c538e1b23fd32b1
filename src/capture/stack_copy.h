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
};

/* Zero is an empty set. */
struct windows {
	struct window *list;
	uint8_t *bytes;
};

/* Copies a range, or as much of it as can be read. */
void windows_add(struct windows *windows, struct memory *source, uint64_t address, size_t size);
void windows_clear(struct windows *windows);
void windows_deinit(struct windows *windows);

struct stack_copy {
	struct memory memory;
	struct memory *source;
	uint64_t address; /* Of `top`. */
	const uint8_t *top;
	size_t top_size;
	struct windows far;

	/*
	 * NULL while the thread stands still. Otherwise the far windows as they were just before
	 * the snapshot: a word counts only if it is the same before and after.
	 */
	const struct windows *before;
	bool unvouched;	   /* A word was read that `before` does not cover. */
	bool changed;	   /* A word differed from `before`, and was refused. */
	uint64_t read_end; /* The end of the highest read in the stack that `top` is part of. */
};

/* Starts a new snapshot on a borrowed copy of the stack from `address` on. */
void stack_copy_reset(struct stack_copy *copy, struct memory *source, uint64_t address,
		      const uint8_t *top, size_t top_size, const struct windows *before);
