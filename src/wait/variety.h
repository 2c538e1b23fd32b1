/*
 * Keeps the number of distinct waits small. Each is interned for the whole run, and a target may go
 * through millions of temporary files, connections, threads and locks on its heap.
 *
 * A thread may bring a few new things to each place in its code. Past that, a thing is admitted
 * only once it has been waited for long enough to matter.
 */
#pragma once

#include "profile/profile.h"

#define UNNAMED UINT32_MAX

struct variety {
	struct admitted *admitted;
	struct site_count *sites;
	size_t quick_count, lasting_count;
};

struct applicant {
	uint64_t thing; /* A hash, as is the next. */
	uint64_t site;	/* The thread, its place in the code, and which of its quotas this is. */
	unsigned quota;
	uint64_t waited_ns;
	bool in_first_round;
};

/* Where to keep the thing's name, UNNAMED at first, until the next call; NULL if it is refused. */
string_id *variety_admit(struct variety *variety, struct applicant applicant);
void variety_deinit(struct variety *variety);
