/* The records and samples of our own recordings. */
#pragma once

#include "tables.h"

struct native_reader {
	struct pprof_tables *tables;
	/* The profile may hold other files, so this one's indices count from these. */
	uint32_t first_run;
	process_id first_process;
	thread_id first_thread;
	uint64_t spans_left;
};

/* Reads the records. It holds nothing to release. */
bool native_begin(struct native_reader *reader, struct pprof_tables *tables, struct error *error);
bool native_add(struct native_reader *reader, const Pprof__Sample *sample, struct error *error);
bool native_end(const struct native_reader *reader, struct error *error);
