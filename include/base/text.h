/* Text: its prefixes, UTF-8, and making untrusted bytes safe to show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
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
