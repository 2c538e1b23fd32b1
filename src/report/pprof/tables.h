/* All of a pprof file but its samples, as it turns into a profile's tables. */
#pragma once

#include "base/error.h"
#include "profile.pb-c.h"
#include "schema.h"

struct pprof_tables {
	struct profile *profile;
	const Pprof__Profile *message;
	bool is_recording;	     /* Ours, with its records, rather than another tool's. */
	string_id *strings;	     /* The profile's id for each of the file's. */
	const struct field **labels; /* Ours that each string is the key of, or NULL. */

	struct pprof_mapping *mappings; /* Maps, by id. */
	struct pprof_function *functions;
	struct pprof_location *locations;
	frame_id *frames; /* Each location's, outermost first. */

	struct pprof_step *previous; /* The last stack, of which the next shares much. */
};

/* Borrows the message, and interns its strings. */
void pprof_tables_init(struct pprof_tables *tables, struct profile *profile,
		       const Pprof__Profile *message, bool is_recording);
void pprof_tables_deinit(struct pprof_tables *tables);

/* Tells what a recording's record says of a mapping, before the frames are added. */
void pprof_tables_describe_mapping(struct pprof_tables *tables, struct mapping_record record);

/* Adds the binaries and frames to the profile. */
bool pprof_tables_add_frames(struct pprof_tables *tables, struct error *error);

/* Fills a zeroed record with a sample's stack, and with those of its labels that we know. */
bool pprof_tables_sample(struct pprof_tables *tables, const Pprof__Sample *sample,
			 struct sample_record *record, struct error *error);

/* Sets the error for a file that breaks the format's rules. Returns false. */
bool pprof_corrupt(struct error *error, const char *how);
