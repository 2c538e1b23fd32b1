#include "lines.h"

#include "base/containers.h"
#include "base/text.h"
#include "bounds.h"

#include <string.h>

enum { END_OF_TEXT = -1 };

enum encoding text_encoding(struct input *input)
{
	if (input_peek(input, 2) < 2)
		return ENCODING_UTF8;
	if (!memcmp(input_bytes(input), "\xff\xfe", 2))
		return ENCODING_UTF16_LITTLE;
	return memcmp(input_bytes(input), "\xfe\xff", 2) != 0 ? ENCODING_UTF8 : ENCODING_UTF16_BIG;
}

static int peek_unit(struct input *input, enum encoding encoding)
{
	size_t size = encoding == ENCODING_UTF8 ? 1 : 2;

	if (input_peek(input, size) < size)
		return END_OF_TEXT;

	const uint8_t *bytes = input_bytes(input);
	if (encoding == ENCODING_UTF8)
		return bytes[0];
	return encoding == ENCODING_UTF16_BIG ? bytes[0] << 8 | bytes[1] : bytes[1] << 8 | bytes[0];
}

static int take_unit(struct input *input, enum encoding encoding)
{
	int unit = peek_unit(input, encoding);

	input_consume(input, unit == END_OF_TEXT ? input_peek(input, 1)
						 : 1U + (encoding != ENCODING_UTF8));
	return unit;
}

static void put_utf16(struct input *input, enum encoding encoding, int unit, char **line)
{
	uint32_t pair = utf16_join((uint32_t)unit, (uint32_t)peek_unit(input, encoding));
	char bytes[UTF8_MAX_SIZE];
	size_t size = (size_t)(utf8_put(bytes, pair ?: (uint32_t)unit) - bytes);

	if (pair)
		take_unit(input, encoding);
	memcpy(arraddnptr(*line, size), bytes, size);
}

/* Copies at once what needs no decoding. */
static void put_plain_bytes(struct input *input, char **line)
{
	size_t held = input_peek(input, 1), length = 0;
	const uint8_t *bytes = input_bytes(input);

	while (length < held && bytes[length] > '\r')
		length++;
	memcpy(arraddnptr(*line, length), bytes, length);
	input_consume(input, length);
}

bool text_take_line(struct input *input, enum encoding encoding, char **line, struct error *error)
{
	int unit;

	array_clear(*line);
	while ((unit = take_unit(input, encoding)) != END_OF_TEXT && unit != '\n' && unit != '\r') {
		if (!unit)
			return error_set(error, "the text holds a NUL byte");
		if (arrlenu(*line) > MAX_ENTRY_BYTES)
			return error_set(error, "too long: the limit is %u MiB",
					 MAX_ENTRY_BYTES >> 20);
		if (encoding == ENCODING_UTF8) {
			arrput(*line, (char)unit);
			put_plain_bytes(input, line);
		} else {
			put_utf16(input, encoding, unit, line);
		}
	}
	if (unit == '\r' && peek_unit(input, encoding) == '\n')
		take_unit(input, encoding);
	arrput(*line, '\0');
	return true;
}
