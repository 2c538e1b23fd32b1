/*
 * When to read a process's mappings again. With 50,000 of them that takes tens of milliseconds,
 * and holds up the target's own calls to mmap.
 */
#pragma once

#include "maps.h"

struct refresh {
	uint64_t read_ns;   /* When the last reading ended. */
	uint64_t debt_ns;   /* Time spent on readings that found no new code, as of then. */
	uint64_t code_kb;   /* The size of the libraries' code, just before it. */
	uint64_t looked_ns; /* When that size was last looked at; 0 makes it due. */
};

/* Reads the mappings. They are empty if the process is gone. */
struct maps refresh_read(struct refresh *refresh, int proc_fd, const struct maps *older);

/* Whether to read them for an address in no known binary. `is_stale` if they are sure to differ. */
bool refresh_is_due(struct refresh *refresh, int proc_fd, bool is_stale);
