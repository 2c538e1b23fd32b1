/* Objects and strings. */
#include "v8.h"

#include <sys/param.h>

enum {
	TAG_MASK = 3, /* 1 marks a pointer, and 3 a weak one. */
	NOT_AN_OBJECT = -2,
	/* A young object is copied at most twice before it settles in the old space. */
	MAX_MOVES = 2,
};

uint64_t v8_uint(const struct v8 *v8, uint64_t address, size_t size)
{
	return memory_uint(v8->host->memory, address, size);
}

/* The collector leaves an object's new address, untagged, in place of the old copy's map. */
uint64_t v8_object(const struct v8 *v8, uint64_t tagged)
{
	uint64_t object = tagged & 1 ? tagged & ~(uint64_t)TAG_MASK : 0;

	for (int moves = 0; object && moves <= MAX_MOVES; moves++) {
		uint64_t map = v8_word(v8, object, 0);

		if (map & 1)
			return object;
		object = map;
	}
	return 0;
}

uint64_t v8_element(const struct v8 *v8, uint64_t array, int64_t index)
{
	if (index < 0 || index >= v8_smi(v8, array, V8_ARRAY_LENGTH))
		return 0;
	return v8_field(v8, array, V8_ARRAY_DATA + 8 * index);
}

int32_t v8_type(const struct v8 *v8, uint64_t object)
{
	uint64_t map = v8_word(v8, object, 0), type;

	if ((map & TAG_MASK) != 1 ||
	    !memory_read_uint(v8->host->memory, map - 1 + V8_MAP_INSTANCE_TYPE, sizeof(uint16_t),
			      &type))
		return NOT_AN_OBJECT;
	return (int32_t)type;
}

/* The bits of a string's type, and its fields. */
enum {
	SEQUENTIAL = 0,
	CONCATENATED = 1,
	EXTERNAL = 2,
	SLICED = 3,
	REPRESENTATION_MASK = 7,
	ONE_BYTE = 8,
	UNCACHED_EXTERNAL = 16,

	STRING_LENGTH = 12,
	STRING_FIRST = 16,  /* The characters, the left part, the parent or the actual string. */
	STRING_SECOND = 24, /* The right part, the offset or the external characters. */

	/* Names are joined from a few parts, and sources are flattened to be parsed. */
	MAX_STRING_STEPS = 256,
};

bool v8_is_string(const struct v8 *v8, uint64_t object)
{
	int32_t type = v8_type(v8, object);

	return type >= 0 && type < V8_FIRST_NONSTRING_TYPE;
}

uint32_t v8_string_length(const struct v8 *v8, uint64_t string)
{
	if (!v8_is_string(v8, string))
		return 0;
	return (uint32_t)v8_uint(v8, string + STRING_LENGTH, sizeof(uint32_t));
}

static bool read_units(const struct v8 *v8, uint64_t chars, bool one_byte, uint32_t start,
		       uint32_t count, uint16_t *units)
{
	size_t width = one_byte ? 1 : 2;

	if (!memory_read(v8->host->memory, chars + start * width, units, count * width))
		return false;
	while (one_byte && count--)
		units[count] = ((const uint8_t *)units)[count];
	return true;
}

/* Reads from the flat piece that holds `start`. Returns how many units that gave, or 0. */
static uint32_t read_piece(const struct v8 *v8, uint64_t string, uint32_t start, uint32_t count,
			   uint16_t *units, int *steps)
{
	while (++*steps <= MAX_STRING_STEPS) {
		uint32_t length = v8_string_length(v8, string);
		int32_t type = v8_type(v8, string), representation = type & REPRESENTATION_MASK;

		if (start >= length)
			return 0;
		count = MIN(count, length - start);
		if (representation == SEQUENTIAL || representation == EXTERNAL) {
			uint64_t chars = representation == SEQUENTIAL ? string + STRING_FIRST
					 : type & UNCACHED_EXTERNAL
						 ? 0
						 : v8_word(v8, string, STRING_SECOND);

			return chars && read_units(v8, chars, type & ONE_BYTE, start, count, units)
				       ? count
				       : 0;
		}

		uint64_t inner = v8_field(v8, string, STRING_FIRST);
		if (representation == SLICED) {
			start += (uint32_t)v8_smi(v8, string, STRING_SECOND);
		} else if (representation == CONCATENATED && start >= v8_string_length(v8, inner)) {
			start -= v8_string_length(v8, inner);
			inner = v8_field(v8, string, STRING_SECOND);
		}
		string = inner;
	}
	return 0;
}

bool v8_string_read(const struct v8 *v8, uint64_t string, uint32_t start, uint32_t count,
		    uint16_t *units)
{
	int steps = 0;

	for (uint32_t done = 0, piece; done < count; done += piece)
		if (!(piece = read_piece(v8, string, start + done, count - done, units + done,
					 &steps)))
			return false;
	return true;
}
