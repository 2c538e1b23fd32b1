#include "tables.h"

/* Each entry is a step through the code, then a zigzag step through the source. */
bool positions_find(enum position_format format, struct bytes table, uint64_t offset,
		    uint64_t *position)
{
	uint64_t code = 0, code_step, source_step;
	bool found = false;

	*position = 0;
	while (bytes_take_varint(&table, &code_step) && bytes_take_varint(&table, &source_step)) {
		code += code_step >> (format == POSITIONS_SIGNED ? 1 : 2);
		if (code > offset)
			break;
		*position += zigzag_decode(source_step);
		found = true;
	}
	return found;
}

/*
 * The header has four words, of which the second counts the entries and the third gives the widths
 * of their fields. An entry's index and its stand-in for the return address are stored plus 1.
 */
int64_t safepoints_find(struct bytes table, uint64_t offset)
{
	uint64_t count, widths, pc, index, stand_in, unused;

	if (!bytes_take_uint(&table, 4, &unused) || !bytes_take_uint(&table, 4, &count) ||
	    !bytes_take_uint(&table, 4, &widths) || !bytes_take_uint(&table, 4, &unused) ||
	    !(widths & 1))
		return -1;

	size_t registers_width = widths >> 1 & 7, pc_width = widths >> 4 & 7;
	size_t index_width = widths >> 7 & 7;
	while (count-- && bytes_take_uint(&table, pc_width, &pc) &&
	       bytes_take_uint(&table, index_width, &index) &&
	       bytes_take_uint(&table, pc_width, &stand_in) &&
	       bytes_take_uint(&table, 1 + registers_width, &unused))
		if (pc == offset || stand_in == offset + 1)
			return (int64_t)index - 1;
	return -1;
}

enum {
	LAST_INTERPRETED_FRAME = 1, /* Its second operand is the function. */
	BEGIN = 14,		    /* Its first is how far back the basis is. */
	BEGIN_WITH_FEEDBACK = 15,
	REPEAT = 44,  /* Its first is how many instructions are as in the basis. */
	OPCODE_COUNT, /* Anything higher is a short REPEAT. */
};

struct instruction {
	uint64_t opcode, operands[6];
};

static bool take_instruction(struct bytes *table, struct instruction *instruction)
{
	static const uint8_t operand_counts[OPCODE_COUNT] = {
		6, 4, 3, 3, 2, 1, 3, 4, 3, 3, 3, 1, 0, 0, 3, 3, 1, 1, 1, 0, 1, 1, 1,
		1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 2, 1,
	};

	*instruction = (struct instruction){ 0 };
	if (!bytes_take_uint(table, 1, &instruction->opcode))
		return false;
	if (instruction->opcode >= OPCODE_COUNT) {
		*instruction =
			(struct instruction){ REPEAT, { instruction->opcode - OPCODE_COUNT } };
		return true;
	}
	for (size_t i = 0; i < operand_counts[instruction->opcode]; i++)
		if (!bytes_take_varint(table, &instruction->operands[i]))
			return false;
	return true;
}

static bool is_begin(const struct instruction *instruction)
{
	return instruction->opcode == BEGIN || instruction->opcode == BEGIN_WITH_FEEDBACK;
}

/* Moves to just past the BEGIN at `start`. */
static bool enter_translation(struct bytes *table, size_t start, struct instruction *begin)
{
	*table = bytes_from(*table, start);
	return take_instruction(table, begin) && is_begin(begin);
}

/* A translation is stored as its differences from an earlier one, which is read in step with it. */
size_t translation_functions(struct bytes table, size_t start, uint32_t *literals, size_t capacity)
{
	struct bytes basis = table;
	struct instruction own, old;
	size_t count = 0;

	if (!enter_translation(&table, start, &own) ||
	    !enter_translation(&basis, start - own.operands[0], &old))
		return 0;
	while (take_instruction(&table, &own) && !is_begin(&own)) {
		bool repeats = own.opcode == REPEAT;
		const struct instruction *taken = repeats ? &old : &own;

		for (uint64_t left = repeats ? own.operands[0] : 1; left; left--) {
			if (!take_instruction(&basis, &old) && repeats)
				return 0;
			if (taken->opcode > LAST_INTERPRETED_FRAME)
				continue;
			if (count == capacity)
				return 0;
			/* Its low bit is the sign. */
			literals[count++] = (uint32_t)(taken->operands[1] >> 1);
		}
	}
	return count;
}
