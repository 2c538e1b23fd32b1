/*
 * Debug files from the servers in DEBUGINFOD_URLS, through elfutils' debuginfod-find. Its library
 * would bring curl and TLS into every start of wallprof, and into a process that often runs as
 * root.
 */
#pragma once

#include "image.h"
#include "profile/profile.h"

struct debuginfod {
	struct profile *profile; /* Gets a note when fetching cannot work. */
	bool enabled;		 /* Cleared then, so that a dead server is waited for only once. */
};

/* NULL if there is no such file, or fetching is not enabled. */
struct image *debuginfod_fetch(struct debuginfod *client, const char *build_id);
