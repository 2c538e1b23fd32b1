/* What the dynamic loader is told to write. Only entries with addends (Rela) are read. */
#pragma once

#include "image.h"

/* The pointer at an address, as it would be with no bias; 0 if it is unknown. */
uint64_t relocated_pointer(const struct image *image, uint64_t file_vaddr);

/* Offers `accept` the writable places that point to `target`, and returns the first taken, or 0. */
uint64_t find_pointer_to(const struct image *image, uint64_t target,
			 bool (*accept)(uint64_t file_vaddr, void *context), void *context);

/* The index of the dynamic symbol that is bound into a slot of the GOT; 0 if there is none. */
uint64_t slot_symbol(const struct image *image, uint64_t file_vaddr);
