/*
 * What one file may hold. Each limit is ten times or more what a long run on a large service gives,
 * and stops a small file from unpacking into all of memory. docs/recordings.md lists them.
 */
#pragma once

#include <stdint.h>

#define MAX_UNPACKED_BYTES (UINT64_C(4) << 30)
#define MAX_ENTRY_BYTES (16U << 20)  /* A line of text, or a field of a pprof file. */
#define MAX_TABLE_BYTES (512U << 20) /* A pprof file's strings, functions and locations. */
#define MAX_TABLE_ENTRIES 10000000U
#define MAX_ENTRIES 30000000U /* Lines of text, or fields of a pprof file, such as samples. */
#define MAX_DEPTH 1000000U
#define MAX_INLINED 1000U	  /* Functions at one address. */
#define MAX_STACK_NODES 50000000U /* Distinct pairs of a caller's stack and a frame. */
#define MAX_THREADS 1000000U
#define MAX_NOTES 100000U

/* Of another tool's values, summed: a double holds it exactly, and few spans do. */
#define MAX_TOTAL UINT64_C(1000000000000000)
