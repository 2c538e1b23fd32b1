/*
 * How to get from one frame's registers to its caller's, at one address. CFI, Go's tables and the
 * instruction decoder all boil down to this. The CFA is the caller's sp.
 */
#pragma once

#include "unwind/instruction.h"
#include "unwind/unwind.h"

/* Enough for every register that any ABI has a function save. */
enum { RULE_BLOCK_WORDS = 16 };

/* One of the caller's values: `(loaded ? *(base + slot) : base) + offset`, or else `ops`. */
struct recipe {
	uint8_t target, base;
	bool loaded;
	int32_t slot, offset;
	uint32_t op_count;
	const Dwarf_Op *ops; /* libdw's. With `loaded` they yield an address, else the value. */
};

enum rule_kind {
	RULE_NONE,
	RULE_ROOT, /* The frame has no caller. */
	RULE_CFI,
	RULE_TABLE,	/* Stated in another way: by Go's tables, or the kernel's signal frame. */
	RULE_DECODED,	/* Inferred by us, so the caller that it leads to is checked. */
	RULE_GO_SWITCH, /* Its caller is on a goroutine's stack. */
	RULE_SWITCHING, /* It has left its caller's stack, and nothing leads back. */
};

struct rule {
	uint8_t kind;	      /* enum rule_kind */
	bool interrupts;      /* The caller made no call: a signal took it. */
	uint8_t cfa_register; /* REGISTER_NONE if a recipe gives the CFA. */
	uint8_t block_words;
	int32_t cfa_offset;
	uint32_t kept; /* Bit N: the caller's register N is this frame's. */

	/* Saved registers lie side by side, so one read at CFA + block_offset gets them all. */
	int32_t block_offset;
	uint8_t block[RULE_BLOCK_WORDS]; /* The register in each word, or REGISTER_NONE. */

	struct recipe *recipes; /* An stb_ds vector of all else; nearly always empty. */
};

/* To build a rule: initialise it, add the CFA first and then registers, and finish it. */
void rule_init(struct rule *rule, enum rule_kind kind);
void rule_add(struct rule *rule, struct recipe recipe);
void rule_add_cfa(struct rule *rule, unsigned base, int32_t offset);
void rule_add_saved(struct rule *rule, unsigned target, int32_t cfa_offset);
void rule_finish(struct rule *rule, const struct arch *arch);
void rule_deinit(struct rule *rule);

/* The rule at a function's first instruction. */
void rule_init_entry(struct rule *rule, const struct arch *arch);

/* How far the CFA is above sp at that instruction. */
static inline int32_t entry_cfa_offset(const struct arch *arch)
{
	return arch->has_link_register ? 0 : arch->word_size;
}

/* Why a step could not be taken. */
struct obstacle {
	enum unwind_end end;
	unsigned missing; /* With UNWIND_NEEDS_REGISTER: which. */
};

/* Both fill the obstacle when they fail. */
bool register_get(const struct registers *registers, uint64_t number, uint64_t *value,
		  struct obstacle *obstacle);
bool word_get(const struct snapshot *snapshot, uint64_t address, uint64_t *value,
	      struct obstacle *obstacle);

/* Moves the cursor to the caller, or leaves it as it was. */
bool rule_apply(const struct rule *rule, const struct snapshot *snapshot,
		struct unwind_cursor *cursor, struct obstacle *obstacle);
