/* Running instructions on symbols: each register is known in terms of those at the start. */
#pragma once

#include "unwind/instruction.h"

/* What a value may be counted from, beside the registers at the start. */
enum {
	BASE_ZERO = REGISTER_NONE + 1,
	BASE_MOVED_SP, /* sp, after it last moved by an unknown amount. */
	BASE_UNKNOWN,
};

/* Assembly that realigns its stack loads the old sp, and then registers through that. */
enum { MAX_LOADS = 2 };

/*
 * Take `base`; for each load, add its slot and read the word there, as it was at the start; then
 * add `offset`.
 */
struct value {
	uint8_t base, loads;
	int32_t slots[MAX_LOADS];
	int32_t offset;
};

/* Twice what any ABI saves. Saves come first in a function, so later stores are the ones lost. */
enum { MAX_STORES = 24 };

struct store {
	struct value address, value;
};

struct machine {
	struct value registers[ARCH_MAX_REGISTERS];
	struct store stores[MAX_STORES];
	uint8_t store_count;
	bool pushed;	/* sp last moved by a push, so arguments may be on the stack. */
	bool had_frame; /* sp has moved at all. */
};

void machine_init(struct machine *machine);
void machine_execute(struct machine *machine, const struct arch *arch,
		     const struct instruction *instruction);

/*
 * Follows a branch that is not taken. After `cmp sp, N; jne` the two are equal, which is how a loop
 * of stack probes ends.
 */
void machine_fall_through(struct machine *machine, const struct arch *arch,
			  const struct instruction *previous, const struct instruction *branch);

/* Keeps only what both know. Returns whether `machine` changed. */
bool machine_merge(struct machine *machine, const struct machine *other);

static inline bool value_same_origin(struct value a, struct value b)
{
	return a.base == b.base && a.loads == b.loads && a.slots[0] == b.slots[0] &&
	       a.slots[1] == b.slots[1];
}

static inline bool value_equal(struct value a, struct value b)
{
	return value_same_origin(a, b) && a.offset == b.offset;
}

/* Whether the distance between two values is known. */
static inline bool value_comparable(struct value a, struct value b)
{
	return a.base != BASE_UNKNOWN && value_same_origin(a, b);
}

/* Whether a value is a constant distance from `base`. */
static inline bool value_counts_from(struct value value, unsigned base)
{
	return value.base == base && !value.loads;
}
