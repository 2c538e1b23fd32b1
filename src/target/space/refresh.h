/*
 * When to read a process's mappings again. With 50,000 of them that takes tens of milliseconds,
 * and holds up the target's own calls to mmap.
 */
#pragma once

#include "maps.h"

struct refresh {
	uint64_t read_ns;   /* When the last reading ended. */
	uint64_t debt_ns;   /* Time spent on readings that found the same code, as of then. */
	uint64_t code_kb;   /* The size of the libraries' code, at that time. */
	uint64_t looked_ns; /* When that size was last looked at; 0 makes it due. */
};

/* Reads the mappings, empty if the process is gone. `older` is NULL if it is known to be void. */
struct maps refresh_read(struct refresh *refresh, int proc_fd, const struct maps *older);

/*
 * Whether to read them for an address in no known binary. Unless there is a sign of a new library,
 * a reading is trusted for `trust_ns`.
 */
bool refresh_is_due(struct refresh *refresh, int proc_fd, uint64_t trust_ns);
