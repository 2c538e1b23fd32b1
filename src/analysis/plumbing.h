/* What a function's name and binary say about its part in a program. */
#pragma once

#include "analysis/paths.h"

/* Whose code a function of `frame` is. */
enum layer layer_of(const struct profile *profile, const struct frame *frame,
		    struct frame_line line);

/* Whether a function's name says that it takes a lock: "LockAcquire", "lock_wait". */
bool name_takes_lock(const char *name);

/* Whether this is the libc call in which event loops wait. */
bool name_polls(const char *name);
