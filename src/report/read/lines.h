/* Lines of text, however they were saved. */
#pragma once

#include "input.h"

/* PowerShell saves a command's output as UTF-16. */
enum encoding { ENCODING_UTF8, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG };

/* By the byte order mark, which stays in the input. */
enum encoding text_encoding(struct input *input);

/* Replaces the vector `*line` with the next line, in UTF-8, with a NUL for its LF, CR or CRLF. */
bool text_take_line(struct input *input, enum encoding encoding, char **line, struct error *error);
