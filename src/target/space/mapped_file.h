/* Reaching the very file behind a mapping. */
#pragma once

#include "binary/loader.h"
#include "target/address_space.h"

enum presence {
	PRESENCE_SAME,
	PRESENCE_OTHER,
	PRESENCE_UNKNOWN, /* No file is mapped just there, or the kernel will not say. */
};

/* Whether the file that is at the mapping's addresses now has its name. */
enum presence mapped_file_presence(const struct target *target, const struct mapping *mapping);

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
