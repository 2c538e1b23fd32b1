/* Sorted vectors of address ranges. */
#pragma once

#include <stdint.h>

struct range {
	uint64_t start, end;
	uint64_t value; /* Whatever the owner wants to find. */
};

void ranges_sort(struct range *ranges);

/* The last to start at or before an address, if it covers it; else NULL. */
const struct range *ranges_find(const struct range *ranges, uint64_t address);
