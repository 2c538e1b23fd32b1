#include "tables.h"

#include <string.h>

/* Little-endian, of up to 8 bytes. */
static bool take_uint(struct table *table, size_t size, uint64_t *value)
{
	*value = 0;
	if (size > table->size)
		return false;
	memcpy(value, table->bytes, size);
	table->bytes += size;
	table->size -= size;
	return true;
}

/* Seven bits a byte, low ones first. */
static bool take_varint(struct table *table, uint64_t *value)
{
	uint64_t byte;

	*value = 0;
	for (unsigned shift = 0; shift < 64 && take_uint(table, 1, &byte); shift += 7) {
		*value |= (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

/* Each entry is a step through the code, then a zigzag step through the source. */
bool positions_find(enum position_format format, struct table table, uint64_t offset,
		    uint64_t *position)
{
	uint64_t code = 0, code_step, source_step;
	bool found = false;

	*position = 0;
	while (take_varint(&table, &code_step) && take_varint(&table, &source_step)) {
		code += code_step >> (format == POSITIONS_SIGNED ? 1 : 2);
		if (code > offset)
			break;
		*position += source_step >> 1 ^ -(source_step & 1);
		found = true;
	}
	return found;
}

/*
 * The header has four words, of which the second counts the entries and the third gives the widths
 * of their fields. An entry's index and its stand-in for the return address are stored plus 1.
 */
int64_t safepoints_find(struct table table, uint64_t offset)
{
	uint64_t count, widths, pc, index, stand_in, unused;

	if (!take_uint(&table, 4, &unused) || !take_uint(&table, 4, &count) ||
	    !take_uint(&table, 4, &widths) || !take_uint(&table, 4, &unused) || !(widths & 1))
		return -1;

	size_t registers_width = widths >> 1 & 7, pc_width = widths >> 4 & 7;
	size_t index_width = widths >> 7 & 7;
	while (count-- && take_uint(&table, pc_width, &pc) &&
	       take_uint(&table, index_width, &index) && take_uint(&table, pc_width, &stand_in) &&
	       take_uint(&table, 1 + registers_width, &unused))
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

static bool take_instruction(struct table *table, struct instruction *instruction)
{
	static const uint8_t operand_counts[OPCODE_COUNT] = {
		6, 4, 3, 3, 2, 1, 3, 4, 3, 3, 3, 1, 0, 0, 3, 3, 1, 1, 1, 0, 1, 1, 1,
		1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 2, 1,
	};

	*instruction = (struct instruction){ 0 };
	if (!take_uint(table, 1, &instruction->opcode))
		return false;
	if (instruction->opcode >= OPCODE_COUNT) {
		*instruction =
			(struct instruction){ REPEAT, { instruction->opcode - OPCODE_COUNT } };
		return true;
	}
	for (size_t i = 0; i < operand_counts[instruction->opcode]; i++)
		if (!take_varint(table, &instruction->operands[i]))
			return false;
	return true;
}

static bool is_begin(const struct instruction *instruction)
{
	return instruction->opcode == BEGIN || instruction->opcode == BEGIN_WITH_FEEDBACK;
}

/* Moves to just past the BEGIN at `start`. */
static bool enter_translation(struct table *table, size_t start, struct instruction *begin)
{
	if (start > table->size)
		return false;
	*table = (struct table){ table->bytes + start, table->size - start };
	return take_instruction(table, begin) && is_begin(begin);
}

/* A translation is stored as its differences from an earlier one, which is read in step with it. */
size_t translation_functions(struct table table, size_t start, uint32_t *literals, size_t capacity)
{
	struct table basis = table;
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
