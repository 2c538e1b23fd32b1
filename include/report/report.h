/* How a profile is to be drawn. */
#pragma once

#include "analysis/filter.h"
#include "analysis/groups.h"

#include <stdio.h>

struct report_options {
	struct filter filter;
	enum report_group group;
	double threshold_percent;
	unsigned max_width; /* 0 is unlimited. */
	bool invert;
	bool truncate;
	bool lines;
	bool full_names; /* Do not shorten C++ names. */
	bool colour;
};

/*
 * Draws a profile whose frames are all named, and applies the filter itself. The caller checks
 * `out` for write errors.
 */
typedef void report_writer(const struct profile *profile, const struct report_options *options,
			   FILE *out);

/* The first screen and the trees; for a dump, the first screen and the grouped stacks. */
report_writer report_write_text;
report_writer report_write_html;
