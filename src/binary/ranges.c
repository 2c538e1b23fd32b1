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
	size_t next = FIRST_INDEX(i, arrlenu(ranges), ranges[i].start > address);

	return next && address < ranges[next - 1].end ? &ranges[next - 1] : NULL;
}
