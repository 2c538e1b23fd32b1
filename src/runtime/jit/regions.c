#include "regions.h"

#include "base/alloc.h"

#include <search.h>
#include <string.h>

enum { OVERHEAD_BYTES = 80 }; /* A region, its node, and malloc's share of both. */

/* Those in the tree never overlap, so a search finds one that overlaps its key. */
static int compare(const void *left, const void *right)
{
	const struct region *a = left, *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

static struct region *find_overlap(const struct regions *regions, uint64_t start, uint64_t end)
{
	struct region key = { .start = start, .end = end };
	struct region *const *node = start < end ? tfind(&key, &regions->root, compare) : NULL;

	return node ? *node : NULL;
}

static void insert(struct regions *regions, uint64_t start, uint64_t end, const char *name,
		   size_t length)
{
	struct region *region = xcalloc(1, sizeof *region + length + 1);

	region->start = start;
	region->end = end;
	memcpy(region->name, name, length);
	if (!tsearch(region, &regions->root, compare))
		xmalloc_failed(OVERHEAD_BYTES);
	regions->weight += OVERHEAD_BYTES + length;
}

void regions_clear(struct regions *regions)
{
	tdestroy(regions->root, free);
	*regions = (struct regions){ 0 };
}

/* Code that is partly overwritten is dead, so none of it keeps its name. */
void regions_remove(struct regions *regions, uint64_t start, uint64_t size)
{
	for (struct region *old; (old = find_overlap(regions, start, start + size));) {
		tdelete(old, &regions->root, compare);
		regions->weight -= OVERHEAD_BYTES + strlen(old->name);
		free(old);
	}
}

void regions_add(struct regions *regions, uint64_t start, uint64_t size, const char *name,
		 size_t length)
{
	regions_remove(regions, start, size);
	length = strnlen(name, length < MAX_REGION_NAME ? length : MAX_REGION_NAME);
	if (length && start < start + size)
		insert(regions, start, start + size, name, length);
}

struct region *regions_find(const struct regions *regions, uint64_t address)
{
	return find_overlap(regions, address, address + 1);
}
