/* Where a 64-bit CPython keeps its fields. Members are byte offsets, named as in CPython. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fields that have not moved in any version. Those of objects count from the header's end. */
enum {
	OB_TYPE = -8,
	OB_SIZE = 0,
	BYTES_DATA = 16,
	TUPLE_ITEMS = 8,
	STR_STATE = 16,
	MD_DICT = 0,
	MA_KEYS = 16,
	MA_VALUES = 24,
	TP_BASICSIZE = 16,
	TP_FLAGS = 152,
	TP_DICT = 248,
	TP_DICTOFFSET = 272,
	TP_MRO = 328,
	TSTATE_NEXT = 8,
	TSTATE_INTERP = 16,
};

struct python_layout {
	unsigned minor;
	bool free_threaded;
	uint64_t object_size; /* Of every object's header. */
	uint64_t ascii_size;  /* Of an ASCII string's. */
	uint64_t ht_cached_keys;

	struct {
		uint64_t interpreters;
		uint64_t gil; /* The record itself, up to 3.11. */
	} runtime;
	struct {
		uint64_t next, threads, modules;
		uint64_t gil; /* A pointer, from 3.12. */
	} interpreter;
	struct {
		uint64_t frame; /* In 3.11 and 3.12 it points to a cframe. */
		uint64_t thread_id, native_thread_id;
	} thread;
	struct {
		uint64_t current_frame, previous;
	} cframe;
	struct {
		uint64_t previous, code, instruction, owner, tlbc_index;
		uint64_t generator, locals; /* Up to 3.10. */
	} frame;
	struct {
		uint64_t filename, first_line, line_table, bytecode, tlbc;
		uint64_t name; /* Qualified from 3.11. */
	} code;
	struct {
		uint64_t code, qualname;
	} function, generator; /* Up to 3.10. */
};

/* The layout of Python 3.`minor`, given its `_PyRuntime` as first loaded. False if unknown. */
bool python_layout_read(const uint8_t *runtime, size_t size, unsigned minor,
			struct python_layout *layout);
