/* The middle of some numbers. */
#pragma once

#include "base/containers.h"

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
