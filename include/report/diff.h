/* What grew and what shrank between two profiles. */
#pragma once

#include "report/report.h"

enum diff_side { DIFF_OLD, DIFF_NEW, DIFF_SIDES };

struct diff_node {
	const char *name;
	uint32_t depth;		  /* 0 at the root, which stands for everything. */
	double total[DIFF_SIDES]; /* Here and below. */
	double self[DIFF_SIDES];  /* Here alone. */
	/* Growth plus shrinkage, here and below: a thread that only moved leaves `total` alone. */
	double churn;
	bool has_later_sibling;
};

/* The stacks that the first screen of a report would call by one name. */
struct diff_place {
	const char *where;
	double weight[DIFF_SIDES];
};

/* The call trees of both sides, merged by name. */
struct diff {
	const struct profile *sides[DIFF_SIDES];
	/* An stb_ds vector. Each node is followed by its subtrees, the most changed first. */
	struct diff_node *nodes;
	struct diff_place *places; /* An stb_ds vector, from the most grown to the most shrunk. */
	/*
	 * Weights are average threads; but if a side does not say how many rounds it took, as
	 * folded text does not, they are percentages of each side's samples.
	 */
	bool in_percent;
	struct string_entry *names; /* Holds the text of nodes and places. */
};

/* Applies the options' filter, grouping, inversion and lines. Borrows the profiles. */
void diff_init(struct diff *diff, const struct profile *old, const struct profile *new,
	       const struct report_options *options);
void diff_deinit(struct diff *diff);

/* A new string: "old: svc, pid 7 | 2027-01-02 09:26:46 UTC | 5.0 s, 500 rounds | ...". */
char *diff_side_text(const struct diff *diff, enum diff_side side);

/* How much a pair of weights grew. */
static inline double diff_change(const double weights[DIFF_SIDES])
{
	return weights[DIFF_NEW] - weights[DIFF_OLD];
}

/* The caller checks `out` for write errors. */
typedef void diff_writer(const struct diff *diff, const struct report_options *options, FILE *out);

diff_writer diff_write_text;
diff_writer diff_write_folded;
diff_writer diff_write_json;
diff_writer diff_write_html;
