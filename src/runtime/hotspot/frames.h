/* Stepping from one frame of generated code to its caller, on x86-64. */
#pragma once

#include "lookahead.h"
#include "scopes.h"

enum { WORD = 8 };

struct frames {
	const struct vm *vm;
	struct code_cache code;
	struct code_reader reader;
	struct methods methods;
	struct scopes scopes;
	struct lookahead ahead;
	uint64_t call_stub_return; /* Where Java code returns to the C++ that called it. */
};

/* The frame that a walk has reached. */
struct position {
	struct unwind_cursor cursor;
	bool innermost; /* It was not making a call to Java code. */
};

void frames_init(struct frames *frames, const struct vm *vm);
void frames_deinit(struct frames *frames);

/* Comes before each walk. */
void frames_begin(struct frames *frames);

/*
 * Appends the Java frames at `position`, if any, and moves it to their caller. False if the caller
 * cannot be established.
 */
bool frames_step(struct frames *frames, struct memory *stack, struct position *position,
		 struct backtrace *trace);

/* The word at an offset from `base`; 0 if that is 0, or on failure. */
static inline uint64_t word_at(struct memory *stack, uint64_t base, int64_t offset)
{
	return base ? memory_uint(stack, base + (uint64_t)offset, WORD) : 0;
}

static inline struct unwind_cursor caller_cursor(uint64_t pc, uint64_t sp, uint64_t fp)
{
	struct unwind_cursor cursor = { .registers.pc = pc, .is_return_address = true };

	registers_set(&cursor.registers, RSP, sp);
	registers_set(&cursor.registers, RBP, fp);
	return cursor;
}
