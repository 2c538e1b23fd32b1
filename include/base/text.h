/* Text: its prefixes, UTF-8, and making untrusted bytes safe to show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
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

/* Whether the bytes are valid UTF-8 free of control characters, line breaks and bidi controls. */
bool text_is_safe(const char *bytes, size_t size);

/*
 * A new string with each byte that is not safe spelled `\xNN`. Safe text comes back unchanged, so
 * escaping twice is harmless.
 */
char *text_escape(const char *bytes, size_t size);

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
