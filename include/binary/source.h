/* What a binary says about its code that only naming needs. */
#pragma once

#include "binary/binary.h"

/* The strings are as in the file, and last as long as the set. */
struct source_line {
	const char *function; /* NULL if unknown. */
	const char *file;     /* NULL if unknown. */
	uint32_t line;
	bool is_plain; /* The function's name must not be demangled. */
};

/*
 * Replaces the vector `*lines` with the function at an address and those inlined into it, innermost
 * first. It is empty where there is no debug information.
 */
void binary_source_lines(struct binary *binary, uint64_t file_vaddr, struct source_line **lines);

/* The function to which the PLT stub at an address leads; NULL if it is none, or unknown. */
const char *binary_plt_target(struct binary *binary, uint64_t file_vaddr);

/*
 * With --debuginfod, fetches the debug file if none is at hand, which may take seconds. True if it
 * has just gained one.
 */
bool binary_fetch_debug_file(struct binary *binary);

/* False once a file behind it has been cut short or written over, so that its names are void. */
bool binary_is_intact(const struct binary *binary);
