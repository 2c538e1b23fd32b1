/* Which processes have a pipe, a socket or a file open. The kernel keeps no such index. */
#pragma once

#include "budget.h"

#include <sys/types.h>

/* The descriptors of the processes that were searched lately. */
struct listings {
	uint64_t now_ns;
	struct listing *by_pid;
	pid_t *processes; /* All on the machine, in order, as of `processes_ns`. */
	uint64_t processes_ns, emptied_ns;
};

void listings_begin_round(struct listings *listings, uint64_t now_ns);
void listings_deinit(struct listings *listings);

struct search {
	const char *link; /* As /proc/PID/fd shows it. Folders do not count: mounts differ. */
	struct budget *budget;
	/* Is shown each descriptor that has, or lately had, such a link. True ends the search. */
	bool (*visit)(struct search *search, pid_t pid, int fd);
};

/* Both return whether `visit` ended the search. They read nothing new once the budget is spent. */
bool listings_search_process(struct listings *listings, pid_t pid, struct search *search);

/* Starts with the PIDs closest to `near`, as relatives' tend to be, and leaves `near` out. */
bool listings_search_others(struct listings *listings, pid_t near, struct search *search);
