/* Profiles on their way to and from bytes. */
#pragma once

#include "findings/made_up.h"
#include "report/formats.h"

/* Free the bytes. */
struct bytes {
	char *data;
	size_t size;
};

/* A name with all that a format could trip on. */
#define HOSTILE_NAME "a;b \"q\" \\ </script>\t\n\x1b[2J\xff größe 7"

/* Initialises a profile that uses every field, with tables that are numbered in no order. */
void random_profile(struct profile *profile, uint64_t seed);

struct bytes drawn(report_writer *write, const struct profile *profile,
		   struct report_options options);

/* Saves a recording in the scratch folder, and releases the profile. */
void save_as(struct profile *profile, const char *path);

/* The message of a command that must fail with status 1, and print nothing else. */
char *refusal(const char *command);
