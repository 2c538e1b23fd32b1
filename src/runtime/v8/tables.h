/* Packed tables that lead from a place in optimised code back to the functions inlined there. */
#pragma once

#include "base/bytes.h"

/* How an entry's step through the code also carries its flags. */
enum position_format {
	POSITIONS_SIGNED,  /* One flag, as the sign. */
	POSITIONS_SHIFTED, /* Two flags, in the low bits. */
};

/* Which inlined call a source position belongs to; -1 for the outer function itself. */
static inline int32_t position_inlining(uint64_t position)
{
	return (int32_t)(position >> 31 & 0xffff) - 1;
}

/* Finds the source position of the instruction at `offset`. False if the table gives none. */
bool positions_find(enum position_format format, struct bytes table, uint64_t offset,
		    uint64_t *position);

/*
 * V8 13.6 keeps no source positions for Maglev's code. It does keep, for each call, a "translation"
 * that would rebuild the interpreter's frames there. The next two are for that version alone.
 */

/* The deoptimisation entry of the call that returns to `offset`; negative if it has none. */
int64_t safepoints_find(struct bytes table, uint64_t offset);

/*
 * The functions in the translation at `start`, outermost first, as indexes of the code's literals.
 * Returns how many; 0 if it is malformed or has more than `capacity`.
 */
size_t translation_functions(struct bytes table, size_t start, uint32_t *literals, size_t capacity);
