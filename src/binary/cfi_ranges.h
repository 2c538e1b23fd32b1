/* The extents of functions, from their call frame information. libdw gives only those of rows. */
#pragma once

#include "image.h"
#include "ranges.h"

/* Through the search table in .eh_frame_hdr. */
bool cfi_range_from_header(const struct image *image, uint64_t file_vaddr, struct range *range);

/* Adds every range of a section to a vector, which it leaves sorted. */
void cfi_ranges_collect(struct range **ranges, const struct image *image, struct bytes bytes,
			uint64_t section_vaddr, bool is_eh_frame);
