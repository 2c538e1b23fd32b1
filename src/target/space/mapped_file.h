/* Reaching the very file behind a mapping. */
#pragma once

#include "binary/loader.h"
#include "target/address_space.h"

/* Whether the kernel vouches that a file of that name is still mapped just there. */
bool mapped_file_is_current(const struct target *target, const struct mapping *mapping);

/* A number that changes when the mapping's file is swapped for another, or is written to. */
uint64_t mapped_file_stamp(const struct target *target, const struct mapping *mapping);

/* The path to show for it, without the kernel's escapes and " (deleted)". The caller frees it. */
char *mapped_file_name(const struct target *target, const struct mapping *mapping);

/*
 * Offers `use` the mapping's file, by each way that leads to its inode, until it returns true. A
 * core file records no inodes, so there it is whatever has the path.
 */
bool mapped_file_open(const struct target *target, const struct mapping *mapping,
		      const struct root *root, bool (*use)(int fd, void *context), void *context);
