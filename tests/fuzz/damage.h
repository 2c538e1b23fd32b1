/* Inputs that say how to damage something real, which is too large to be an input itself. */
#pragma once

#include "fuzz.h"

/* Takes a change, and returns what it makes of a word. */
uint64_t damage_word(struct feed *feed, uint64_t word);

/* Some bytes that are worth damaging. Each part gets an equal share, whatever its size. */
struct part {
	uint8_t *data;
	size_t size;
};

struct wound {
	uint8_t *place;
	uint64_t original;
};

/* Spends the rest of the input on the parts. Returns a vector for `damage_undo`, which frees it. */
struct wound *damage_parts(struct feed *feed, const struct part *parts, size_t count);
void damage_undo(struct wound *wounds);
