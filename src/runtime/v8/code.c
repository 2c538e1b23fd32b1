/*
 * Optimised code, and the functions that were inlined into it. Those have no frames, yet without
 * them a stack would show calls that the program never makes.
 */
#include "base/containers.h"
#include "tables.h"
#include "v8.h"

enum {
	INSTRUCTIONS_CODE = 8, /* An InstructionStream's pointer to its Code. */
	WRAPPER_SHARED = 8,
	CODE_ALIGNMENT = 32,
	/* V8 does not optimise more than 60 KB of bytecode, which stays well below these. */
	MAX_CODE_BYTES = 1 << 20,
	MAX_TABLE_BYTES = 1 << 20,
	/* An entry of the inlining table: the call's source position, then its callee. */
	INLINING_SIZE = 16,
	INLINING_FUNCTION = 8,
	/* Slots of the deoptimisation data. The last two count from the inlining table's. */
	DEOPT_TRANSLATIONS = 0,
	DEOPT_EXITS_START = 1,
	DEOPT_FIRST_ENTRY = 4,
	/* Each entry has three slots, and the second says where its translation starts. */
	ENTRY_SLOTS = 3,
	ENTRY_TRANSLATION = 1,
	/* The safepoints follow the instructions, and take far less room than those. */
	MIN_SAFEPOINT_BYTES = 256,
};

/* Instructions can look like pointers, but only a true header has a Code that points back to it. */
static uint64_t code_of_header(const struct v8 *v8, uint64_t header, const uint64_t words[2])
{
	const struct v8_layout *layout = &v8->layout;

	if (!v8_is_pointer(words[0]) || !v8_is_pointer(words[1]) ||
	    v8_type(v8, header) != layout->type.instructions)
		return 0;

	uint64_t code = v8_cast(v8, v8_field(v8, header, INSTRUCTIONS_CODE), layout->type.code);
	return v8_field(v8, code, layout->code_instructions) == header ? code : 0;
}

static uint64_t unwrap_shared(const struct v8 *v8, uint64_t object)
{
	if (v8_type(v8, object) == v8->layout.type.shared_wrapper)
		object = v8_field(v8, object, WRAPPER_SHARED);
	return v8_cast(v8, object, v8->layout.type.shared);
}

/* V8's own index of its code is not exported, so this searches back for the header. */
bool v8_find_code(const struct v8 *v8, uint64_t pc, bool is_call, struct v8_code *code)
{
	const struct v8_layout *layout = &v8->layout;
	uint64_t address = pc - is_call;

	if (layout->type.instructions == V8_ABSENT)
		return false;

	for (code->offset = address % CODE_ALIGNMENT;; code->offset += CODE_ALIGNMENT) {
		uint64_t header = address - code->offset - (uint64_t)layout->instructions_start;
		uint64_t words[2];

		if (code->offset > MAX_CODE_BYTES ||
		    !memory_read(v8->host->memory, header, words, sizeof(words)))
			return false;
		if ((code->object = code_of_header(v8, header, words)))
			break;
	}
	code->start = address - code->offset;
	code->is_call = is_call;
	/* Baseline code keeps its bytecode in that field, and other code an empty array or 0. */
	code->deopt_data = v8_field(v8, code->object, layout->code_deopt);
	if (v8_type(v8, code->deopt_data) == layout->type.bytecode)
		return false;
	code->shared = unwrap_shared(v8, v8_element(v8, code->deopt_data, layout->deopt.shared));
	return code->shared;
}

/* A copy of as much as can be read, for `free_table`. */
static struct bytes copy_bytes(const struct v8 *v8, uint64_t address, size_t size)
{
	uint8_t *bytes = xmalloc(size = MIN(size, MAX_TABLE_BYTES));

	return (struct bytes){ bytes,
			       v8->host->memory->read(v8->host->memory, address, bytes, size) };
}

static struct bytes copy_array(const struct v8 *v8, uint64_t array)
{
	return copy_bytes(v8, array + V8_ARRAY_DATA, (uint32_t)v8_smi(v8, array, V8_ARRAY_LENGTH));
}

static void free_table(const struct bytes *table)
{
	free((void *)table->data);
}

static int32_t deopt_smi(const struct v8 *v8, const struct v8_code *code, int64_t slot)
{
	return v8_smi(v8, code->deopt_data, V8_ARRAY_DATA + 8 * slot);
}

static uint64_t literal_function(const struct v8 *v8, const struct v8_code *code, int64_t index)
{
	uint64_t literals = v8_element(v8, code->deopt_data, v8->layout.deopt.literals);

	return unwrap_shared(v8, v8_element(v8, literals, index));
}

static size_t inlined_by_position(const struct v8 *v8, const struct v8_code *code,
				  uint64_t inlinings, uint64_t position,
				  uint64_t shared[V8_MAX_INLINED])
{
	int32_t entries = v8_smi(v8, inlinings, V8_ARRAY_LENGTH) / INLINING_SIZE;
	size_t count = 0;

	for (int32_t id; (id = position_inlining(position)) >= 0 && count < V8_MAX_INLINED;) {
		if (id >= entries) {
			shared[count++] = 0;
			break;
		}

		int64_t entry = V8_ARRAY_DATA + (int64_t)id * INLINING_SIZE;
		int32_t function = (int32_t)v8_word(v8, inlinings, entry + INLINING_FUNCTION);

		/* A function that is inlined into itself is not among the literals. */
		shared[count++] =
			function == -1 ? code->shared : literal_function(v8, code, function);
		position = v8_word(v8, inlinings, entry);
	}
	return count;
}

static size_t unknown_inlined(uint64_t shared[V8_MAX_INLINED])
{
	shared[0] = 0;
	return 1;
}

static size_t inlined_by_translation(const struct v8 *v8, const struct v8_code *code,
				     uint64_t shared[V8_MAX_INLINED])
{
	const struct v8_layout *layout = &v8->layout;
	uint64_t size = v8_uint(v8, code->object + (uint64_t)layout->code_size, sizeof(int32_t));
	CLEANUP(free_table)
	struct bytes safepoints =
		copy_bytes(v8, code->start + size, MAX(size / 2, MIN_SAFEPOINT_BYTES));
	int64_t entry = safepoints_find(safepoints, code->offset + 1);

	/* A call without one, such as for more memory, never reaches JavaScript. */
	if (entry < 0)
		return 0;

	CLEANUP(free_table)
	struct bytes translations =
		copy_array(v8, v8_element(v8, code->deopt_data, DEOPT_TRANSLATIONS));
	int64_t slot = layout->deopt.inlinings + DEOPT_FIRST_ENTRY +
		       ENTRY_SLOTS * (int64_t)(uint32_t)entry;
	uint32_t literals[V8_MAX_INLINED];
	size_t count = translation_functions(
		translations, (uint32_t)deopt_smi(v8, code, slot + ENTRY_TRANSLATION), literals,
		V8_MAX_INLINED);

	if (!count || literal_function(v8, code, literals[0]) != code->shared)
		return unknown_inlined(shared);
	for (size_t i = 1; i < count; i++)
		shared[i - 1] = literal_function(v8, code, literals[count - i]);
	return count - 1;
}

size_t v8_inlined(const struct v8 *v8, const struct v8_code *code, uint64_t shared[V8_MAX_INLINED])
{
	const struct v8_layout *layout = &v8->layout;
	uint64_t inlinings = v8_element(v8, code->deopt_data, layout->deopt.inlinings), position;

	if (v8_smi(v8, inlinings, V8_ARRAY_LENGTH) < INLINING_SIZE)
		return 0;

	CLEANUP(free_table)
	struct bytes positions = copy_array(v8, v8_field(v8, code->object, layout->code_positions));
	if (!positions.size && code->is_call && layout->major == 13 && layout->minor == 6)
		return inlined_by_translation(v8, code, shared);

	/* When code is discarded, the calls in progress are made to return to exits at its end. */
	int64_t exits = deopt_smi(v8, code, layout->deopt.inlinings + DEOPT_EXITS_START);
	if (!positions.size || (exits > 0 && (int64_t)code->offset + code->is_call >= exits))
		return code->is_call ? unknown_inlined(shared) : 0;
	if (!positions_find(layout->major >= 14 ? POSITIONS_SHIFTED : POSITIONS_SIGNED, positions,
			    code->offset, &position))
		return 0;
	return inlined_by_position(v8, code, inlinings, position, shared);
}
