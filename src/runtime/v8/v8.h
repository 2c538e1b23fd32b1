/*
 * One V8 inside a target. A tagged word is a small integer if its low bit is clear, and else points
 * one byte into an object. Here an object is its plain address. A read that fails gives 0, so
 * pointers can be followed first and the object at their end checked by its type.
 */
#pragma once

#include "../script.h"
#include "layout.h"

/* Where a script's lines start. Its name, id and length tell it from others wherever it moves. */
struct script_entry {
	struct {
		string_id name;
		uint32_t id, length;
	} key;
	uint32_t *newlines;
};

struct builtin_entry {
	uint64_t key; /* A file_vaddr. */
	bool value;
};

struct v8 {
	struct runtime base;
	const struct runtime_host *host;
	struct binary *binary;
	struct v8_layout layout;

	struct builtin_entry *builtins; /* walk.c */
	struct script_entry *scripts;	/* function.c */
	size_t newline_count;
};

/* heap.c */

uint64_t v8_uint(const struct v8 *v8, uint64_t address, size_t size);

static inline uint64_t v8_word(const struct v8 *v8, uint64_t object, int64_t offset)
{
	return object ? v8_uint(v8, object + (uint64_t)offset, sizeof(uint64_t)) : 0;
}

/* A field that holds a small integer. */
static inline int32_t v8_smi(const struct v8 *v8, uint64_t object, int64_t offset)
{
	return (int32_t)(v8_word(v8, object, offset) >> 32);
}

/* Whether a word could be a tagged pointer. */
static inline bool v8_is_pointer(uint64_t word)
{
	return word % 8 == 1 && word >> 48 == 0 && word >> 16;
}

/* The object that a tagged word points to, wherever the collector has just moved it; or 0. */
uint64_t v8_object(const struct v8 *v8, uint64_t tagged);

static inline uint64_t v8_field(const struct v8 *v8, uint64_t object, int64_t offset)
{
	return v8_object(v8, v8_word(v8, object, offset));
}

/* The object at an index of an array; 0 beyond its end. */
uint64_t v8_element(const struct v8 *v8, uint64_t array, int64_t index);

/* Its instance type; negative, but never V8_ABSENT, if it is no object. */
int32_t v8_type(const struct v8 *v8, uint64_t object);

/* `object` if it has that type, else 0. */
static inline uint64_t v8_cast(const struct v8 *v8, uint64_t object, int32_t type)
{
	return v8_type(v8, object) == type ? object : 0;
}

bool v8_is_string(const struct v8 *v8, uint64_t object);

/* A string's length; 0 if it is not a string. */
uint32_t v8_string_length(const struct v8 *v8, uint64_t string);

/* Reads `count` UTF-16 units of a string, from the one at `start`. */
bool v8_string_read(const struct v8 *v8, uint64_t string, uint32_t start, uint32_t count,
		    uint16_t *units);

/* function.c */

/* A JSFunction's SharedFunctionInfo, which all closures of one function share; 0 if none. */
uint64_t v8_function_shared(const struct v8 *v8, uint64_t function);

/* The frame for a SharedFunctionInfo; "[js]" if it cannot be named. */
frame_id v8_function_frame(struct v8 *v8, uint64_t shared);

void v8_forget_scripts(struct v8 *v8);

/* code.c */

/* Optimised code, and a place in it. */
struct v8_code {
	uint64_t object, deopt_data;
	uint64_t shared;	/* Of the function that it was compiled for. */
	uint64_t start, offset; /* Of its instructions; and inside the one in question. */
	bool is_call;
};

/* Finds the code at a pc, or at a return address if `is_call`. False unless it is optimised. */
bool v8_find_code(const struct v8 *v8, uint64_t pc, bool is_call, struct v8_code *code);

/* More than the compilers inline, which is 50 levels at most. */
enum { V8_MAX_INLINED = 64 };

/* The SharedFunctionInfos inlined at that place, innermost first; 0 for any that is unreadable. */
size_t v8_inlined(const struct v8 *v8, const struct v8_code *code, uint64_t shared[V8_MAX_INLINED]);

/* walk.c */

enum foreign_step v8_step(struct runtime *runtime, const struct snapshot *snapshot,
			  struct unwind_cursor *cursor, struct backtrace *trace);
