/*
 * Vectors and hash maps, from stb_ds. A NULL pointer is an empty container. Map keys must have no
 * padding, and even a lookup writes to its map.
 */
#pragma once

#include "base/alloc.h"

#define STBDS_REALLOC(context, pointer, size) xrealloc(pointer, size)
#define STBDS_FREE(context, pointer) free(pointer)
#include <stb/stb_ds.h>
#include <sys/param.h> /* MIN and MAX */

/* Visits a vector through the pointer `item`. The body must not resize the vector. */
#define array_for_each(item, array)                                            \
	for (__typeof__(*(array)) *item = (array), /* NOLINT(*-parentheses) */ \
		     *item##_end = (item) ? (item) + arrlen(array) : NULL;     \
	     (item) != item##_end; (item)++)

/* qsort, for a vector that may be empty. */
#define array_sort(array, compare)                                                 \
	do {                                                                       \
		if (arrlenu(array) > 1)                                            \
			qsort(array, arrlenu(array), sizeof((array)[0]), compare); \
	} while (0)

/* The same, for a comparison function that takes `context` as a third argument. */
#define array_sort_with(array, compare, context)                                    \
	do {                                                                        \
		if (arrlenu(array) > 1)                                             \
			qsort_r(array, arrlenu(array), sizeof((array)[0]), compare, \
				(void *)(context));                                 \
	} while (0)

/*
 * Binary search: the first `index` below `count` at which `condition` holds, or else `count`. It
 * must hold at every later index too.
 */
#define FIRST_INDEX(index, count, condition)                      \
	({                                                        \
		size_t low_ = 0, high_ = (count);                 \
		while (low_ < high_) {                            \
			size_t index = low_ + (high_ - low_) / 2; \
			if (condition)                            \
				high_ = (index);                  \
			else                                      \
				low_ = (index) + 1;               \
		}                                                 \
		low_;                                             \
	})

/* Empties a vector and keeps its storage. */
#define array_clear(array)                               \
	do {                                             \
		if (array)                               \
			stbds_header(array)->length = 0; \
	} while (0)

/* Frees a vector when it leaves scope. */
#define AUTO_ARRAY CLEANUP(free_array_pointee)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline void free_array_pointee(void *array)
{
	char *pointee;

	memcpy(&pointee, array, sizeof(pointee));
	arrfree(pointee);
}
