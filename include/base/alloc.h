/*
 * Allocation that exits when memory runs out (libiberty's xmalloc, xcalloc, xrealloc, xstrdup,
 * xstrndup, xmemdup, xasprintf and XCNEW), and release at the end of a scope.
 */
#pragma once

#define HAVE_DECL_BASENAME 1
#define HAVE_DECL_ASPRINTF 1
#define HAVE_DECL_VASPRINTF 1
#include <libiberty/libiberty.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* libiberty's own pair guesses the size, and loses its place in the arguments at %zu or %td. */
#define xvasprintf checked_vasprintf
#define xasprintf checked_asprintf

static inline __attribute__((format(printf, 1, 0), returns_nonnull)) char *
xvasprintf(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		xmalloc_failed(strlen(format));
	return text;
}

static inline __attribute__((format(printf, 1, 2))) char *xasprintf(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

#define CLEANUP(function) __attribute__((cleanup(function)))

/* `AUTO_FREE char *text = ...;` frees the pointer when it leaves scope. */
#define AUTO_FREE CLEANUP(free_pointee)

/* `AUTO_CLOSE int fd = ...;` closes the descriptor, unless negative, when it leaves scope. */
#define AUTO_CLOSE CLEANUP(close_pointee)

/* The value of an AUTO_FREE variable, which no longer owns it. */
#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline void free_pointee(void *pointer)
{
	void *pointee;

	memcpy(&pointee, pointer, sizeof(pointee));
	free(pointee);
}

static inline void close_pointee(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
