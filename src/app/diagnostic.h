/* Lines for standard error. */
#pragma once

/* Prints "wallprof: " and the message, escaped, on one line. */
void diagnostic(const char *format, ...) __attribute__((format(printf, 1, 2)));
