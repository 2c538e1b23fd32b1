/* Failures travel up as one line of text, which only app/ prints. */
#pragma once

#include <stdbool.h>

struct error {
	char message[1024];
};

/* Sets the message, in lower case and with no full stop. Returns false, for `return`. */
bool error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
