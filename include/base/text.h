/* Text: its prefixes and suffixes, UTF-8, and making untrusted bytes safe to show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* `prefixes` ends with NULL. */
static inline bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (**prefixes == *text && starts_with(text, *prefixes))
			return true;
	return false;
}

/* What follows `prefix` in `text`; NULL if it does not start so. */
static inline const char *after_prefix(const char *text, const char *prefix)
{
	return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

/* `text`, less `prefix` if it starts so. */
static inline const char *without_prefix(const char *text, const char *prefix)
{
	return after_prefix(text, prefix) ?: text;
}

/* The length of `text` less `suffix`, if it ends so and has more to it; else its whole length. */
static inline size_t length_without_suffix(const char *text, const char *suffix)
{
	size_t length = strlen(text), cut = strlen(suffix);

	return length > cut && !strcmp(text + length - cut, suffix) ? length - cut : length;
}

/* Whether the bytes are valid UTF-8 free of control characters, line breaks and bidi controls. */
bool text_is_safe(const char *bytes, size_t size);

/*
 * A new string with each byte that is not safe spelled `\xNN`. Safe text comes back unchanged, so
 * escaping twice is harmless.
 */
char *text_escape(const char *bytes, size_t size);

/* The columns that UTF-8 takes, at one for each character. */
size_t text_columns(const char *text);

/* The bytes in its first `columns` columns. */
size_t text_prefix_size(const char *text, size_t columns);

enum { UTF8_MAX_SIZE = 4 };

/* Writes one character, and returns the end of what it wrote. */
char *utf8_put(char *out, uint32_t code);

static inline bool utf8_continues(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* The character that two units of UTF-16 stand for; 0 unless they are a surrogate pair. */
static inline uint32_t utf16_join(uint32_t high, uint32_t low)
{
	bool is_pair = high >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10;

	return is_pair ? 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)) : 0;
}
