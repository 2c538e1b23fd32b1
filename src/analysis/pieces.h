/* A thread's time away from its idle place, divided into pieces of work, and which are stalls. */
#pragma once

#include "idle.h"

/* Consecutive samples under one call that the thread's loop made. */
struct piece {
	size_t first_span, end_span;
	uint64_t start_ns, length_ns;
	path_id branch;
	uint64_t on_branch, off_branch; /* All the samples of the thread. */
	uint64_t samples;
	uint64_t still;	   /* Samples that found it blocked, not having run since the one before. */
	uint64_t runnable; /* Samples that found it waiting for a CPU. */
	bool follows_home; /* The thread had been seen idle, so this is not its start-up. */
	bool is_crowded; /* The thread was hardly idle between it and the piece before or after. */
	bool is_last;	 /* No sample follows it. */
	bool is_stall;
};

/*
 * A new stb_ds vector of a thread's stalls in order, and of its last piece, which may become one. A
 * stall is longer than the header's `stall_ns`; or, without that, it is long for this thread.
 */
struct piece *pieces_find(struct paths *paths, thread_id thread, const struct home *home);

/* Adds a piece's samples to a map of visits. */
void piece_visits(const struct profile *profile, thread_id thread, const struct piece *piece,
		  struct visit **visits);
