/* What the scripting languages share: their strings, and how their frames are labelled. */
#pragma once

#include "interface.h"

/* Longer than any path or name. A string that claims more is taken for garbage. */
enum { SCRIPT_MAX_CHARS = 4096 };

/* Interns `count` characters of Latin-1, UTF-16 or UCS-4, for a `width` of 1, 2 or 4 bytes. */
string_id script_intern_chars(struct profile *profile, const void *units, size_t count,
			      size_t width);

/*
 * The frame "function (file.py)", since function names alone repeat from script to script. With
 * --lines the file is shown in full beside the name, so it is left out of it. An `anonymous`
 * function is told from its neighbours by its line: "<anonymous> (file.js:12)".
 */
frame_id script_frame(const struct runtime_host *host, enum frame_kind kind, struct frame_line line,
		      bool anonymous);
