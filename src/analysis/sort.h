#pragma once

#include "base/containers.h"

/* `array_sort` for a comparison function that takes a third argument. */
#define array_sort_with(array, compare, context)                                    \
	do {                                                                        \
		if (arrlenu(array) > 1)                                             \
			qsort_r(array, arrlenu(array), sizeof((array)[0]), compare, \
				(void *)(context));                                 \
	} while (0)
