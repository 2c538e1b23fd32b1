/*
 * Steps through V8's frames. All of its code keeps a frame pointer:
 *
 *     fp + 8    the return address
 *     fp        the caller's fp
 *     fp - 8    a context; or, in a frame that runs no function, its type times 2
 *     fp - 16   the function
 *     fp - 32   its bytecode, unless the code is optimised
 *
 * So a copy of the stack holds all that a walk needs, and no thread has to be stopped. The function
 * may have been moved since the copy, and its place reused: the bytecode or the code vouches for
 * it.
 */
#include "base/containers.h"
#include "v8.h"

enum {
	FP_RETURN = 8,
	FP_CALLER_SP = 16,
	FP_MARKER = -8,
	FP_FUNCTION = -16,
	FP_BYTECODE = -32,
	MAX_FRAME_TYPE = 63,
	/* Baseline code and interpreter data may lie between a function and its bytecode. */
	MAX_DATA_HOPS = 3,
	INTERPRETER_DATA_BYTECODE = 8,
};

enum code_space { SPACE_NATIVE, SPACE_BUILTIN, SPACE_GENERATED };

struct v8_frame {
	struct v8 *v8;
	const struct snapshot *snapshot;
	struct backtrace *trace;
	uint64_t pc, sp, fp;
	enum code_space space;
	bool is_leaf;
};

/* Builtins lie among V8's native code, and are the only part of it without unwind tables. */
static bool is_builtin(struct v8 *v8, uint64_t file_vaddr)
{
	const struct builtin_entry *known = hmgetp_null(v8->builtins, file_vaddr);
	if (known)
		return known->value;

	Dwarf_CFI *cfi = binary_eh_frame(v8->binary, file_vaddr);
	AUTO_FREE Dwarf_Frame *rules = NULL;
	bool lacks_rules = cfi && dwarf_cfi_addrframe(cfi, file_vaddr, &rules) != 0;

	hmput(v8->builtins, file_vaddr, lacks_rules);
	return lacks_rules;
}

static enum code_space space_of(struct v8 *v8, uint64_t address)
{
	struct location location;

	if (!address_space_locate(v8->host->target->space, address, &location))
		return SPACE_NATIVE;
	if (!location.binary)
		return SPACE_GENERATED;
	return location.binary == v8->binary && is_builtin(v8, location.file_vaddr) ? SPACE_BUILTIN
										    : SPACE_NATIVE;
}

/* False for a slot that is not yet pushed, or is popped already: it holds what was there before. */
static bool read_slot(const struct v8_frame *frame, int64_t offset, uint64_t *value)
{
	uint64_t address = frame->fp + (uint64_t)offset;

	return address >= frame->sp &&
	       memory_read_uint(frame->snapshot->memory, address, sizeof(*value), value);
}

static void add_frame(const struct v8_frame *frame, frame_id name)
{
	arrput(frame->trace->frames,
	       ((struct backtrace_frame){ .pc = frame->pc, .sp = frame->sp, .named = name }));
}

static void add_function(const struct v8_frame *frame, uint64_t shared)
{
	add_frame(frame, shared ? v8_function_frame(frame->v8, shared)
				: runtime_unknown_frame(frame->v8->host, FRAME_JS));
}

static void add_label(const struct v8_frame *frame, const char *label)
{
	const struct runtime_host *host = frame->v8->host;
	struct frame_line line = { .function = profile_intern(host->profile, label) };

	add_frame(frame, runtime_frame(host, FRAME_JS, line));
}

static void add_optimised(const struct v8_frame *frame, const struct v8_code *code)
{
	uint64_t inlined[V8_MAX_INLINED];
	size_t count = v8_inlined(frame->v8, code, inlined);

	for (size_t i = 0; i < count; i++)
		add_function(frame, inlined[i]);
	add_function(frame, code->shared);
}

static uint64_t bytecode_of(const struct v8 *v8, uint64_t shared)
{
	const struct v8_layout *layout = &v8->layout;
	uint64_t data = v8_field(v8, shared, V8_SHARED_DATA);

	for (int i = 0; i < MAX_DATA_HOPS && v8_type(v8, data) != layout->type.bytecode; i++)
		data = v8_field(v8, data,
				v8_type(v8, data) == layout->type.code ? layout->code_deopt
								       : INTERPRETER_DATA_BYTECODE);
	return v8_cast(v8, data, layout->type.bytecode);
}

/* The bytecode that an interpreted or baseline frame runs; 0 for any other. */
static uint64_t frame_bytecode(const struct v8_frame *frame)
{
	uint64_t tagged;

	if (!read_slot(frame, FP_BYTECODE, &tagged))
		return 0;
	return v8_cast(frame->v8, v8_object(frame->v8, tagged), frame->v8->layout.type.bytecode);
}

/* Locating a wild word would read the mappings again. */
static bool is_generated(const struct v8 *v8, uint64_t address)
{
	const struct mapping *mapping = address_space_mapping_at(v8->host->target->space, address);

	return mapping && mapping->executable && !mapping_has_file(mapping);
}

/* Small builtins make no frame, and then the top of the stack says where the frame's code is. */
static bool find_code_of_caller(const struct v8_frame *frame, struct v8_code *code)
{
	uint64_t pc;

	return memory_read_uint(frame->snapshot->memory, frame->sp, sizeof(pc), &pc) &&
	       is_generated(frame->v8, pc) && v8_find_code(frame->v8, pc, true, code);
}

/* Whether the function that a copied frame points to is no longer the one that it ran. */
static bool was_replaced(const struct v8_frame *frame, uint64_t shared)
{
	uint64_t bytecode = frame->snapshot->source == SNAPSHOT_COPIED ? frame_bytecode(frame) : 0;
	/* A built-in has none, and what lies in that slot of its frame means nothing. */
	uint64_t own = bytecode ? bytecode_of(frame->v8, shared) : 0;

	return own && own != bytecode;
}

static void add_js_frame(const struct v8_frame *frame, uint64_t function)
{
	struct v8 *v8 = frame->v8;
	uint64_t shared = v8_function_shared(v8, v8_object(v8, function));
	struct v8_code code;
	bool optimised = frame->space == SPACE_GENERATED &&
			 v8_find_code(v8, frame->pc, !frame->is_leaf, &code);

	/* A leaf that is entering or leaving its code has its caller's frame pointer. */
	if (frame->is_leaf && !(optimised && code.shared == shared))
		optimised = find_code_of_caller(frame, &code) && code.shared == shared;

	if (optimised && (!shared || code.shared == shared))
		add_optimised(frame, &code);
	else
		add_function(frame, optimised || was_replaced(frame, shared) ? 0 : shared);
}

/* Adds what the frame runs, if anything. */
static void add_frames(const struct v8_frame *frame)
{
	const struct v8_layout *layout = &frame->v8->layout;
	uint64_t marker, function;

	if (!read_slot(frame, FP_MARKER, &marker))
		return;
	if (v8_is_pointer(marker)) {
		if (read_slot(frame, FP_FUNCTION, &function))
			add_js_frame(frame, function);
		return;
	}

	/* It is no type either in the collector's one routine in assembly, which is left out. */
	int32_t type = (int32_t)MIN(marker / 2, MAX_FRAME_TYPE);
	if (type == layout->frame_type.regexp)
		add_label(frame, "[regexp]");
	else if (type == layout->frame_type.wasm)
		add_label(frame, "[wasm]");
}

static enum foreign_step end_walk(const struct v8_frame *frame, enum unwind_end end)
{
	add_function(frame, 0);
	frame->trace->end = end;
	return FOREIGN_ENDED;
}

enum foreign_step v8_step(struct runtime *runtime, const struct snapshot *snapshot,
			  struct unwind_cursor *cursor, struct backtrace *trace)
{
	const struct arch *arch = snapshot->arch;
	struct registers *registers = &cursor->registers;
	struct v8_frame frame = {
		.v8 = (struct v8 *)runtime,
		.snapshot = snapshot,
		.trace = trace,
		.pc = registers->pc,
		.sp = registers->value[arch->sp_register],
		.fp = registers->value[arch->fp_register],
		.is_leaf = !cursor->is_return_address,
	};
	uint64_t caller_fp, return_address;

	frame.space = space_of(frame.v8, frame.pc - !frame.is_leaf);
	if (frame.space == SPACE_NATIVE)
		return FOREIGN_DECLINED;
	if (!registers_has(registers, arch->fp_register))
		return end_walk(&frame, UNWIND_NEEDS_REGISTER);
	if (frame.fp < frame.sp || frame.fp % sizeof(uint64_t))
		return end_walk(&frame, UNWIND_BAD_FRAME);
	if (!read_slot(&frame, 0, &caller_fp) || !read_slot(&frame, FP_RETURN, &return_address))
		return end_walk(&frame, UNWIND_UNREADABLE);

	add_frames(&frame);

	*cursor =
		(struct unwind_cursor){ .registers.pc = return_address, .is_return_address = true };
	registers_set(registers, arch->sp_register, frame.fp + FP_CALLER_SP);
	registers_set(registers, arch->fp_register, caller_fp);
	return FOREIGN_STEPPED;
}
