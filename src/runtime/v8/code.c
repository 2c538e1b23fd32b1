/*
 * Optimised code, and the functions that were inlined into it. Those have no frames, yet without
 * them a stack would show calls that the program never makes.
 */
#include "base/alloc.h"
#include "positions.h"
#include "v8.h"

enum {
	INSTRUCTIONS_CODE = 8, /* An InstructionStream's pointer to its Code. */
	WRAPPER_SHARED = 8,
	CODE_ALIGNMENT = 32,
	/* V8 does not optimise more than 60 KB of bytecode, which stays well below these. */
	MAX_CODE_BYTES = 1 << 20,
	MAX_TABLE_BYTES = 1 << 20,
	/* An entry of the inlining table: the call's source position, then which function it calls.
	 */
	INLINING_SIZE = 16,
	INLINING_FUNCTION = 8,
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
bool v8_find_code(const struct v8 *v8, uint64_t address, struct v8_code *code)
{
	const struct v8_layout *layout = &v8->layout;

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
	/* Baseline code keeps its bytecode in that field, and other code an empty array or 0. */
	code->deopt_data = v8_field(v8, code->object, layout->code_deopt);
	if (v8_type(v8, code->deopt_data) == layout->type.bytecode)
		return false;
	code->shared = unwrap_shared(v8, v8_element(v8, code->deopt_data, layout->deopt.shared));
	return code->shared;
}

static bool find_position(const struct v8 *v8, const struct v8_code *code, uint64_t *position)
{
	const struct v8_layout *layout = &v8->layout;
	uint64_t table = v8_field(v8, code->object, layout->code_positions);
	size_t size = (uint32_t)v8_smi(v8, table, V8_ARRAY_LENGTH);

	if (size > MAX_TABLE_BYTES)
		return false;

	AUTO_FREE uint8_t *bytes = xmalloc(size);
	return memory_read(v8->host->memory, table + V8_ARRAY_DATA, bytes, size) &&
	       positions_find(layout->major >= 14 ? POSITIONS_SHIFTED : POSITIONS_SIGNED, bytes,
			      size, code->offset, position);
}

size_t v8_inlined(const struct v8 *v8, const struct v8_code *code, uint64_t shared[V8_MAX_INLINED])
{
	uint64_t table = v8_element(v8, code->deopt_data, v8->layout.deopt.inlinings);
	int32_t entries = v8_smi(v8, table, V8_ARRAY_LENGTH) / INLINING_SIZE;
	uint64_t position;
	size_t count = 0;

	if (entries <= 0 || !find_position(v8, code, &position))
		return 0;

	uint64_t literals = v8_element(v8, code->deopt_data, v8->layout.deopt.literals);
	for (int32_t id; (id = position_inlining(position)) >= 0 && count < V8_MAX_INLINED;) {
		if (id >= entries) {
			shared[count++] = 0;
			break;
		}

		int64_t entry = V8_ARRAY_DATA + (int64_t)id * INLINING_SIZE;
		int32_t function = (int32_t)v8_word(v8, table, entry + INLINING_FUNCTION);

		/* A function that is inlined into itself is not among the literals. */
		shared[count++] = function == -1
					  ? code->shared
					  : unwrap_shared(v8, v8_element(v8, literals, function));
		position = v8_word(v8, table, entry);
	}
	return count;
}
