/* Reading saved profiles: our recordings, other tools' pprof files and folded text. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/*
 * Reads the files, gzipped or not, merged, into a profile that has just been initialised. "-" is
 * standard input. Every frame comes out named. An error names the file, and leaves a profile that
 * is fit only to be released.
 */
bool recording_load(struct profile *profile, const char *const *paths, size_t count,
		    struct error *error);

/* The same for one file's bytes. */
bool recording_parse(struct profile *profile, const void *bytes, size_t size, struct error *error);
