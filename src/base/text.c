#include "base/text.h"

#include "base/alloc.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static bool is_safe_above_ascii(uint32_t code)
{
	bool control = code < 0xa0;
	bool surrogate = code >= 0xd800 && code <= 0xdfff;
	bool reorders_or_breaks = code == 0x061c || code == 0x200e || code == 0x200f ||
				  (code >= 0x2028 && code <= 0x202e) ||
				  (code >= 0x2066 && code <= 0x2069);

	return !control && !surrogate && !reorders_or_breaks && code <= 0x10ffff;
}

/* The length of the safe character at `bytes`, or 0. mbrtowc would depend on the locale. */
static size_t safe_length(const uint8_t *bytes, size_t size)
{
	static const uint32_t smallest_code[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t lead = bytes[0];

	if (lead < 0x80)
		return lead >= 0x20 && lead != 0x7f;

	size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	if (lead < 0xc0 || lead >= 0xf8 || length > size)
		return 0;

	uint32_t code = lead & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	return code >= smallest_code[length] && is_safe_above_ascii(code) ? length : 0;
}

static size_t safe_prefix(const char *bytes, size_t size)
{
	size_t at = 0, length;

	while (at < size && (length = safe_length((const uint8_t *)bytes + at, size - at)))
		at += length;
	return at;
}

bool text_is_safe(const char *bytes, size_t size)
{
	return safe_prefix(bytes, size) == size;
}

char *text_escape(const char *bytes, size_t size)
{
	char *text = xmalloc(4 * size + 1), *out = text;

	for (size_t at = 0; at < size;) {
		size_t length = safe_prefix(bytes + at, size - at);

		out = mempcpy(out, bytes + at, length);
		at += length;
		if (at < size)
			out += sprintf(out, "\\x%02x", (uint8_t)bytes[at++]);
	}
	*out = '\0';
	return text;
}

/* A static program has no iconv, and c32rtomb follows the locale. */
char *utf8_put(char *out, uint32_t code)
{
	static const uint8_t lead[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*out++ = (char)(lead[following] | code >> (6 * following));
	while (following--)
		*out++ = (char)(0x80 | (code >> (6 * following) & 0x3f));
	return out;
}

size_t text_columns(const char *text)
{
	size_t columns = 0;

	for (; *text; text++)
		columns += !utf8_continues(*text);
	return columns;
}

size_t text_prefix_size(const char *text, size_t columns)
{
	size_t size = 0;

	while (text[size] && (utf8_continues(text[size]) || columns--))
		size++;
	return size;
}
