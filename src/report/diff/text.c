/* A diff for people: the places that changed most, then the tree. */
#include "report/diff.h"

#include "../text/page.h"
#include "analysis/words.h"
#include "base/containers.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

enum { LISTED_PLACES = 5 }; /* Each way, so that both lists fit the first screen. */

#define SMALLEST_SHOWN 0.005 /* Less would read 0.00. */
#define FIGURES_SIZE 64

static void format_figures(char figures[static FIGURES_SIZE], const double weights[DIFF_SIDES])
{
	double change = diff_change(weights);

	snprintf(figures, FIGURES_SIZE,
		 fabs(change) < SMALLEST_SHOWN ? "%8.2f %8.2f %8.2f  " : "%+8.2f %8.2f %8.2f  ",
		 fabs(change) < SMALLEST_SHOWN ? 0 : change, weights[DIFF_OLD], weights[DIFF_NEW]);
}

static void write_caption(const struct page *page, const char *caption)
{
	fputc('\n', page->out);
	page_line(page, 0, TONE_STRONG, "  change      old      new  ", caption);
}

/* `direction` is 1 for those that grew, and -1 for those that shrank. */
static void write_movers(const struct page *page, const struct diff *diff, int direction)
{
	size_t count = arrlenu(diff->places);

	for (size_t i = 0; i < MIN(count, LISTED_PLACES); i++) {
		const struct diff_place *place = &diff->places[direction > 0 ? i : count - 1 - i];
		char figures[FIGURES_SIZE];

		if (diff_change(place->weight) * direction < SMALLEST_SHOWN)
			break;
		if (!i)
			write_caption(page, direction > 0 ? "grew most" : "shrank most");
		format_figures(figures, place->weight);
		page_line(page, page->options->max_width, TONE_PLAIN, figures, place->where);
	}
}

static void write_node(const struct page *page, const struct diff_node *node, const char *bars)
{
	const struct report_options *options = page->options;
	char figures[FIGURES_SIZE];

	format_figures(figures, node->total);

	AUTO_FREE char *head = xasprintf("%s%.*s+ ", figures, (int)node->depth, bars);
	bool fits = !options->max_width || options->full_names ||
		    strlen(head) + text_columns(node->name) <= options->max_width;
	AUTO_FREE char *name = fits ? xstrdup(node->name) : name_shorten(node->name);
	page_line(page, options->max_width, node->churn < SMALLEST_SHOWN ? TONE_FAINT : TONE_PLAIN,
		  head, name);
}

/* The threshold is a share of all the change, which a crowd of idle threads does not dilute. */
static void write_tree(const struct page *page, const struct diff *diff)
{
	double least = diff->nodes[0].churn * page->options->threshold_percent / 100;
	AUTO_FREE char *bars = xmalloc(arrlenu(diff->nodes));
	uint32_t deepest = UINT32_MAX;

	write_caption(page, "call tree, the most changed first");
	array_for_each(node, diff->nodes) {
		if (node->depth > deepest)
			continue;
		write_node(page, node, bars);
		bars[node->depth] = node->has_later_sibling ? '|' : ' ';
		deepest = node->churn < least ? node->depth : UINT32_MAX;
	}
}

void diff_write_text(const struct diff *diff, const struct report_options *options, FILE *out)
{
	const struct page page = { out, options };

	for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
		AUTO_FREE char *text = diff_side_text(diff, side);

		page_prose(&page, TONE_PLAIN, "", "%s", text);
	}
	page_prose(&page, TONE_PLAIN, "", "%s%s",
		   diff->in_percent ? "Figures are percentages of each side's samples."
				    : "Figures are average threads.",
		   diff->nodes[0].churn < SMALLEST_SHOWN ? " Nothing changed." : "");
	write_movers(&page, diff, 1);
	write_movers(&page, diff, -1);
	write_tree(&page, diff);
}
