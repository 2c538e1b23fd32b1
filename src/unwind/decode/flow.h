/* Running every path through a function from its entry, until nothing more changes. */
#pragma once

#include "listing.h"

/*
 * The state at a position. The listing must hold just this function, and grows by any cold parts
 * that it leads to.
 */
bool flow_from_entry(struct listing *listing, ptrdiff_t entry, const struct position *position,
		     struct machine *machine);

/* The same in a listing of more than one function, and false unless `entry` behaves like one. */
bool flow_from_candidate(struct listing *listing, ptrdiff_t entry, const struct position *position,
			 struct machine *machine);
