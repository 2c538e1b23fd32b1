/* The instructions of one function, which may lie in several parts. */
#pragma once

#include "decode.h"

struct listed {
	uint64_t key; /* Its address. */
	struct instruction instruction;
	bool is_target; /* Of a jump. */
};

struct listing {
	struct decoder *decoder;
	const struct code *code;
	struct listed *lines; /* An stb_ds map. Each part's lines are side by side, in order. */
};

/* Decodes [start, end) and adds it. False if that would be too much. */
bool listing_add(struct listing *listing, uint64_t start, uint64_t end);

/* Lists the code around a position, for want of a function's bounds. False if none fits. */
bool listing_add_around(struct listing *listing, const struct position *position, size_t before,
			size_t after);

void listing_deinit(struct listing *listing);

/* The index of the line at an address; -1 if there is none. */
ptrdiff_t listing_find(struct listing *listing, uint64_t address);

/* The line that runs at a position: for a return address, the call. -1 if there is none. */
ptrdiff_t listing_find_position(struct listing *listing, const struct position *position);

/* Whether the line after `index` is also the next in memory. */
bool listing_continues(const struct listing *listing, ptrdiff_t index);
