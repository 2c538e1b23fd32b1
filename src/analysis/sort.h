/* Sorting stb_ds vectors. */
#pragma once

#include "base/containers.h"

/* `array_sort` for a comparison function that takes a third argument. */
#define array_sort_with(array, compare, context)                                    \
	do {                                                                        \
		if (arrlenu(array) > 1)                                             \
			qsort_r(array, arrlenu(array), sizeof((array)[0]), compare, \
				(void *)(context));                                 \
	} while (0)

static inline int by_value(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The lower median of a vector that is not empty, which it sorts. */
static inline uint64_t median(uint64_t *values)
{
	array_sort(values, by_value);
	return values[(arrlen(values) - 1) / 2];
}
