/*
 * What a recording adds to pprof: labels on its samples, and records among its comments. The writer
 * and the reader both follow these tables, and docs/formats.md describes them.
 *
 * Keys and words that a release has written never change their meaning. A new key, record or word
 * needs no new version if a reader that ignores it is still right; anything else does.
 */
#pragma once

#include "profile/profile.h"

/* String 1, and the first comment, is this followed by the version. */
#define RECORDING_MARK "#wallprof recording, format version "
#define RECORDING_VERSION 1

/* The system name of a function that stands for an address with no symbol. */
#define ANONYMOUS_MARK "[no symbol]"

enum field_type { FIELD_NUMBER, FIELD_NANOSECONDS, FIELD_TEXT, FIELD_WORD };

/* A member of a struct. One that is absent from a file is zero. */
struct field {
	const char *key;
	size_t offset, size;
	enum field_type type;
	const char *(*word)(uint64_t value); /* NULL past the last. */
};

struct record_type {
	const char *name;
	const struct field *fields;
	size_t count;
};

/* A sample's labels. */
struct sample_record {
	struct span span;
	uint64_t length_ns; /* From its first sample to its last. */
	struct wait wait;
	thread_id thread;
	/* For other tools: we take these from the thread's record. */
	pid_t pid, tid;
	string_id process_name, thread_name;
};

struct contents_record {
	uint64_t spans; /* So that a file that is cut between two samples does not pass. */
};

struct mapping_record {
	uint64_t id;
	uint32_t kind;	  /* enum frame_kind */
	bool has_no_file; /* It only gathers the frames of one kind. */
	bool lacks_symbols;
};

struct note_record {
	string_id text;
};

enum { MAX_LABELS = 24 };

extern const struct record_type sample_labels, contents_type, mapping_type, note_type;
extern const struct record_type run_type;     /* Of struct profile_header. */
extern const struct record_type process_type; /* Of struct profile_process. */
extern const struct record_type thread_type;  /* Of struct profile_thread. */

/* The field with this key, or NULL. */
const struct field *field_find(const struct record_type *type, const char *key);

uint64_t field_get(const struct field *field, const void *record);

/* Fails if the value does not fit. */
bool field_set(const struct field *field, void *record, uint64_t value);

/* What a word stands for; 0 if this release does not know it. */
uint64_t field_value_of_word(const struct field *field, const char *word);

/* A new string: the type's name, then a tab and KEY=VALUE for each field that is not zero. */
char *record_format(const struct record_type *type, const void *record,
		    const struct profile *profile);

/* Fills a zeroed record from what follows the name in such a string, which it cuts up. */
bool record_parse(const struct record_type *type, char *fields, void *record,
		  struct profile *profile);
