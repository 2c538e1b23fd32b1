/* What `diff` shares with `report`. */
#pragma once

#include "options.h"

/* `recording_load`, and then the names that --debug-dir and --debuginfod give. */
bool report_load(struct profile *profile, const char *const *paths, size_t count,
		 const struct options *options, struct error *error);
