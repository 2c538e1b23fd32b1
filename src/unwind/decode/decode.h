/* The shape of a frame, inferred from its function's instructions. It is slow: cache it. */
#pragma once

#include "../rule.h"
#include "machine.h"

/* Where a frame stands. */
struct position {
	const struct code *code;
	uint64_t address;
	bool is_return_address;
};

/* An address in the instruction that is running: for a return address, in the call. */
static inline uint64_t position_inside(const struct position *position)
{
	return position->address - position->is_return_address;
}

/*
 * The rule that the code itself will follow to return. It needs no symbols. A path that makes no
 * call is proof; one that does may be running on past a call that never returns.
 */
bool decode_to_return(struct decoder *decoder, const struct position *position, bool across_calls,
		      struct rule *rule);

/*
 * The registers at a position in terms of those at the entry of the function [start, end), as far
 * as every path agrees.
 */
bool decode_from_entry(struct decoder *decoder, const struct position *position, uint64_t start,
		       uint64_t end, struct machine *machine);

/* The same, for a function that nothing marks: it looks backwards for a plausible entry. */
bool decode_from_unmarked_entry(struct decoder *decoder, const struct position *position,
				struct machine *machine);

/* The same, for a position in [start, end), which is the cold part of a function elsewhere. */
bool decode_from_hot_part(struct decoder *decoder, const struct position *position, uint64_t start,
			  uint64_t end, struct machine *machine);

/* The rule for a state that one of those three gave. False if it has lost track of the frame. */
bool rule_from_machine(const struct machine *machine, const struct arch *arch, struct rule *rule);

/* Whether the position is on the straight run of code that begins at `entry`. */
bool decode_is_startup(struct decoder *decoder, const struct position *position, uint64_t entry);

/* Whether it follows the call with which a new thread runs its function, between clone and exit. */
bool decode_is_thread_start(struct decoder *decoder, const struct position *position);

/* The address of the system call instruction that ends at the position; 0 if none does. */
uint64_t decode_syscall_before(struct decoder *decoder, const struct position *position);
