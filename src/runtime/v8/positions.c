#include "positions.h"

/* Seven bits a byte, low ones first. */
static bool read_varint(const uint8_t *table, size_t size, size_t *at, uint64_t *value)
{
	*value = 0;
	for (unsigned shift = 0; *at < size && shift < 64; shift += 7) {
		uint8_t byte = table[(*at)++];

		*value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

/* Each entry is a step through the code, then a zigzag step through the source. */
bool positions_find(enum position_format format, const uint8_t *table, size_t size, uint64_t offset,
		    uint64_t *position)
{
	uint64_t code = 0, code_step, source_step;
	bool found = false;
	size_t at = 0;

	*position = 0;
	while (read_varint(table, size, &at, &code_step) &&
	       read_varint(table, size, &at, &source_step)) {
		code += code_step >> (format == POSITIONS_SIGNED ? 1 : 2);
		if (code > offset)
			break;
		*position += source_step >> 1 ^ -(source_step & 1);
		found = true;
	}
	return found;
}
