/* Where a V8 keeps its fields and how it numbers its types, by its `v8dbg_` symbols. */
#pragma once

#include "binary/binary.h"

/* The same in every known version. Offsets are in bytes. */
enum {
	V8_MAP_INSTANCE_TYPE = 12,
	V8_ARRAY_LENGTH = 8,
	V8_ARRAY_DATA = 16,
	V8_SHARED_DATA = 8, /* Its bytecode, or something that leads to it. */
	V8_FIRST_NONSTRING_TYPE = 128,
};

/* Members that a version lacks are V8_ABSENT. */
enum { V8_ABSENT = -1 };

struct v8_layout {
	int32_t major, minor;

	struct {
		int32_t bytecode, code, function, last_function, instructions, scope_info, script;
		int32_t shared, shared_wrapper, debug_info, oddball;
	} type;
	struct {
		int32_t regexp, wasm;
	} frame_type;

	int32_t function_shared;
	int32_t shared_name, shared_script;
	int32_t script_name, script_source;
	int32_t scope_first_variable; /* A slot's index, as are those of `deopt`. */
	int32_t code_deopt, code_positions, code_instructions, code_size, instructions_start;
	struct {
		int32_t shared, literals, inlinings;
	} deopt;
};

/* False if the version is not known, or its symbols are not enough. It sets the version anyway. */
bool v8_layout_read(struct binary *binary, struct v8_layout *layout);
