/* The table that maps optimised code back to the source that it came from. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
bool positions_find(enum position_format format, const uint8_t *table, size_t size, uint64_t offset,
		    uint64_t *position);
