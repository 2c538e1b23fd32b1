/*
 * What libdw does not tell of call frame information: the extents of functions, where it gives only
 * those of rows, and whether their instructions are safe to hand to it (cfi_program.h).
 */
#pragma once

#include "image.h"
#include "ranges.h"

/* In .eh_frame_hdr. The next two go through it. */
bool cfi_has_search_table(const struct image *image);
bool cfi_range_from_header(const struct image *image, uint64_t file_vaddr, struct range *range);
bool cfi_is_tame_at(const struct image *image, uint64_t file_vaddr);

/* Of a whole section. */
bool cfi_is_tame(const struct image *image, struct bytes bytes, bool is_eh_frame);

/* Adds every range of a section to a vector, which it leaves sorted. */
void cfi_ranges_collect(struct range **ranges, const struct image *image, struct bytes bytes,
			uint64_t section_vaddr, bool is_eh_frame);
