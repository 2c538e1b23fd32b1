/*
 * Allocation that exits when memory runs out (libiberty's xmalloc, xcalloc, xrealloc, xstrdup,
 * xstrndup, xmemdup, xasprintf and XCNEW), and release at the end of a scope.
 */
#pragma once

#define HAVE_DECL_BASENAME 1
#define HAVE_DECL_ASPRINTF 1
#define HAVE_DECL_VASPRINTF 1
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <unistd.h>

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
	free(*(void **)pointer);
}

static inline void close_pointee(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
