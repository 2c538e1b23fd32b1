/*
 * The two formats in which a JIT compiler can name its code, as the perf tool defines them. Both
 * are logs, read a piece at a time from untrusted bytes.
 */
#pragma once

#include "regions.h"

#include <stdbool.h>

/* A piece of this size always holds enough of the entry that it begins with. */
enum { JIT_PIECE_BYTES = 1 << 18 };

struct jit_log {
	struct regions regions;
	uint64_t offset; /* Of the next byte wanted, which the file may not have yet. */
	bool mid_line;	 /* The bytes there are the rest of a line, and are to be skipped. */
	bool damaged;	 /* Nothing more can be read. */
};

/* Each takes the whole entries from `size` bytes found at `log->offset`, and moves that on. */
void perf_map_parse(struct jit_log *log, const char *bytes, size_t size);
void jitdump_parse(struct jit_log *log, const char *bytes, size_t size);
