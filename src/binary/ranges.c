#include "ranges.h"

#include "base/containers.h"

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

void ranges_sort(struct range *ranges)
{
	array_sort(ranges, compare_ranges);
}

const struct range *ranges_find(const struct range *ranges, uint64_t address)
{
	size_t low = 0, high = arrlenu(ranges);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < ranges[low - 1].end ? &ranges[low - 1] : NULL;
}
