/* Making untrusted bytes safe to show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the bytes are valid UTF-8 free of control characters, line breaks and bidi controls. */
bool text_is_safe(const char *bytes, size_t size);

/*
 * A new string with each byte that is not safe spelled `\xNN`. Safe text comes back unchanged, so
 * escaping twice is harmless.
 */
char *text_escape(const char *bytes, size_t size);
