/* What grew and what shrank between two profiles. */
#pragma once

#include "report/report.h"

enum diff_side { DIFF_OLD, DIFF_NEW, DIFF_SIDES };

struct diff_node {
	const char *name;
	uint32_t depth;		  /* 0 at the root, which stands for everything. */
	double total[DIFF_SIDES]; /* Here and below. */
	double self[DIFF_SIDES];  /* Here alone. */
};

/* The call trees of both sides, merged by name. */
struct diff {
	const struct profile *sides[DIFF_SIDES];
	/* An stb_ds vector. Each node is followed by its subtrees, the most changed first. */
	struct diff_node *nodes;
	/*
	 * Weights are average threads; but if a side does not say how many rounds it took, as
	 * folded text does not, they are percentages of each side's samples.
	 */
	bool in_percent;
	struct string_entry *names; /* Holds the nodes' names. */
};

/* Applies the options' filter, grouping, inversion and lines. Borrows the profiles. */
void diff_init(struct diff *diff, const struct profile *old, const struct profile *new,
	       const struct report_options *options);
void diff_deinit(struct diff *diff);

/* The caller checks `out` for write errors. */
typedef void diff_writer(const struct diff *diff, const struct report_options *options, FILE *out);

diff_writer diff_write_text;
diff_writer diff_write_folded;
diff_writer diff_write_json;
diff_writer diff_write_html;
