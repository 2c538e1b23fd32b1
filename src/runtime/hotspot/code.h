/* The code cache, where all that a JVM generates lies: which piece holds an address. */
#pragma once

#include "decoder.h"
#include "vm.h"

enum blob_kind {
	BLOB_INTERPRETER,
	BLOB_COMPILED,
	BLOB_NATIVE_WRAPPER, /* It calls a native method. */
	BLOB_ADAPTER,	  /* It rearranges arguments, and jumps on with the caller's sp in r13. */
	BLOB_DEOPTIMISER, /* It turns a compiled frame into interpreted ones. */
	BLOB_STUB,
};

/* A PcDesc: a place in compiled code at which the Java frames are recorded. */
struct point {
	int32_t pc_offset;
	int32_t scope; /* Where its innermost scope lies in the scope data; 0 if it has none. */
	int32_t unused[2];
};

/* The frames at one address, innermost first. */
struct site {
	uint64_t key;
	frame_id *frames; /* An stb_ds vector. */
};

struct blob {
	uint64_t address;
	enum blob_kind kind;
	uint64_t code_start, code_end;
	uint32_t frame_bytes; /* With the return address; 0 if it varies. */
	uint64_t checked_ns;  /* When it was last seen to be still there. */
	struct decoded *instructions;

	/* For a compiled method or a wrapper. */
	uint64_t method, compile_id;
	uint64_t deopt_handlers[2];
	uint32_t original_pc_offset; /* From sp, in a frame that awaits deoptimisation. */
	uint64_t scopes, metadata;
	struct point *points; /* An stb_ds vector, by address. */
	struct site *sites;   /* An stb_ds map. */
};

struct blob_entry {
	uint64_t key;
	struct blob *value;
};

struct code_cache {
	const struct vm *vm;
	uint64_t low, high;
	struct blob_entry *by_pc, *by_address;
	struct blob **blobs; /* It owns these, the stale ones too. */
	size_t weight;	     /* Roughly how many bytes they take. */
};

void code_cache_deinit(struct code_cache *code);

/* Comes before each walk. Blobs last until the next call. */
void code_cache_begin(struct code_cache *code);

static inline bool code_cache_contains(const struct code_cache *code, uint64_t pc)
{
	return pc >= code->low && pc < code->high;
}

/* NULL if no code is there. */
struct blob *code_cache_find(struct code_cache *code, uint64_t pc);

static inline bool blob_contains(const struct blob *blob, uint64_t pc)
{
	return pc >= blob->code_start && pc < blob->code_end;
}

static inline uint64_t blob_point_pc(const struct blob *blob, size_t index)
{
	return blob->code_start + (uint32_t)blob->points[index].pc_offset;
}

/* The index of the first point at or after `pc`; the number of points if there is none. */
size_t blob_next_point(const struct blob *blob, uint64_t pc);

/* Whether the JVM can stop at `pc`, which means that the frame has its full size there. */
bool blob_has_safepoint(const struct blob *blob, uint64_t pc);
