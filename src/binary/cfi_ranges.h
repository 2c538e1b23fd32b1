/* The extents of functions, from their call frame information. libdw gives only those of rows. */
#pragma once

#include "image.h"

struct cfi_range {
	uint64_t start, end;
};

/* Through the search table in .eh_frame_hdr. */
bool cfi_range_from_header(const struct image *image, uint64_t file_vaddr, struct cfi_range *range);

/* Adds every range of a section to a vector, which it leaves sorted. */
void cfi_ranges_collect(struct cfi_range **ranges, const struct image *image, struct bytes section,
			uint64_t section_vaddr, bool is_eh_frame);

bool cfi_ranges_find(const struct cfi_range *ranges, uint64_t file_vaddr, struct cfi_range *range);
