/* Named regions of code, where a newer one replaces all that it overlaps. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MAX_REGION_NAME = 1024 }; /* Longer names are cut. */

struct region {
	uint64_t start, end;
	uint32_t frame; /* For the user to keep; 0 at first. */
	char name[];
};

struct regions {
	void *root;    /* Of a tsearch tree. */
	size_t weight; /* Roughly how many bytes it takes. */
};

void regions_clear(struct regions *regions);

/* `name` need not end with NUL. An empty region, or one that wraps around, is ignored. */
void regions_add(struct regions *regions, uint64_t start, uint64_t size, const char *name,
		 size_t length);
void regions_remove(struct regions *regions, uint64_t start, uint64_t size);

/* NULL if none holds the address. It lasts until the next change. */
struct region *regions_find(const struct regions *regions, uint64_t address);
