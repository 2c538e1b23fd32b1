#include "line_table.h"

#include <stdbool.h>

/* A signed byte, to be added with wrapping. */
static uint32_t line_step(uint8_t byte)
{
	return byte <= INT8_MAX ? byte : byte - 256U;
}

/* 3.9: each pair of bytes says how much later, and how many lines on, the next line starts. */
static uint32_t find_by_starts(const uint8_t *table, size_t size, uint32_t line, int64_t index)
{
	int64_t offset = 0;

	for (size_t i = 0; i + 1 < size && (offset += table[i]) / 2 <= index; i += 2)
		line += line_step(table[i + 1]);
	return line;
}

/* 3.10: each pair gives a range's length and its step in lines. */
static uint32_t find_by_ranges(const uint8_t *table, size_t size, uint32_t line, int64_t index)
{
	int64_t end = 0;

	for (size_t i = 0; i + 1 < size; i += 2) {
		bool has_line = (int8_t)table[i + 1] != INT8_MIN;

		if (has_line)
			line += line_step(table[i + 1]);
		end += table[i];
		if (end / 2 > index)
			return has_line ? line : 0;
	}
	return 0;
}

/* Six bits a byte, low ones first, with the sign in the lowest. The result wraps like an int. */
static uint32_t signed_varint(const uint8_t *bytes, size_t size)
{
	uint32_t value = 0;

	for (size_t i = 0; i < size && 6 * i < 32; i++) {
		value |= (bytes[i] & 63U) << (6 * i);
		if (!(bytes[i] & 64))
			break;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11: entries of varying size. Only their first byte has its top bit set. */
static uint32_t find_by_locations(const uint8_t *table, size_t size, uint32_t line, int64_t index)
{
	enum { ONE_LINE_0 = 10, ONE_LINE_2 = 12, NO_COLUMNS = 13, LONG = 14, NO_LOCATION = 15 };
	int64_t end = 0;

	for (size_t i = 0; i < size; i++) {
		unsigned kind = table[i] >> 3 & 15;

		if (!(table[i] & 0x80))
			continue;
		if (kind >= ONE_LINE_0 && kind <= ONE_LINE_2)
			line += kind - ONE_LINE_0;
		else if (kind == NO_COLUMNS || kind == LONG)
			line += signed_varint(table + i + 1, size - i - 1);
		end += (table[i] & 7) + 1;
		if (end > index)
			return kind == NO_LOCATION ? 0 : line;
	}
	return 0;
}

uint32_t line_table_find(unsigned minor, const uint8_t *table, size_t size, uint32_t first_line,
			 int64_t index)
{
	if (index < 0)
		return first_line;
	if (minor == 9)
		return find_by_starts(table, size, first_line, index);
	if (minor == 10)
		return find_by_ranges(table, size, first_line, index);
	return find_by_locations(table, size, first_line, index);
}
