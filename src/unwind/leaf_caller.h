/*
 * Where calls leave the return address in a register, /proc does not show who called a function
 * that sleeps without having stored it. But a C library's or a runtime's inner system call routine
 * is called from only a few places, and the frame above tells which.
 */
#pragma once

#include "site.h"

/*
 * Sets the link register of a thread that sleeps at `leaf`, if the code proves it. `text_start` is
 * where that code begins, as a file_vaddr.
 */
bool leaf_find_caller(struct sites *sites, const struct position *leaf, uint64_t text_start,
		      const struct snapshot *snapshot, struct registers *registers);
