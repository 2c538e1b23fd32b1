/* The second backend: libunwind-ptrace finds and interprets the CFI, reading our snapshots. */
#pragma once

#include "unwind/unwind.h"

struct libunwind;

/* NULL if libunwind fails to start. */
struct libunwind *libunwind_create(void);
void libunwind_destroy(struct libunwind *backend);

/*
 * Moves the cursor from a frame in a binary to its caller. False, with the cursor as it was, where
 * libunwind cannot: it knows only our own CPU, and files that it can open by their paths.
 */
bool libunwind_leave(struct libunwind *backend, const struct snapshot *snapshot,
		     const struct location *location, struct unwind_cursor *cursor);
