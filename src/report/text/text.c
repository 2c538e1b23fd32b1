/* The text report: the heading, the findings and places, the caveats, and then the trees. */
#include "page.h"

#include "analysis/heading.h"
#include "analysis/words.h"
#include "base/containers.h"
#include "base/text.h"

#include <string.h>

enum {
	SCREEN_LINES = 30,  /* The answer is read without scrolling. */
	FINDING_LINES = 12, /* No further finding starts after so many, to leave room for places. */
};

/* As many facts to a line as fit. */
size_t write_heading(const struct page *page, const struct profile *profile)
{
	static const char joint[] = " | ";
	char **facts = profile_facts(profile);
	AUTO_FREE char *line = profile_title(profile);
	size_t lines = 0;

	array_for_each(fact, facts) {
		if (text_columns(line) + strlen(joint) + text_columns(*fact) <=
		    page_prose_width(page)) {
			line = reconcat(line, line, joint, *fact, NULL);
		} else {
			lines += page_prose(page, lines ? TONE_PLAIN : TONE_STRONG, "", "%s", line);
			line = reconcat(line, *fact, NULL);
		}
	}
	texts_destroy(facts);
	return lines + page_prose(page, TONE_PLAIN, "", "%s", line);
}

size_t write_finding(const struct page *page, struct paths *paths, const struct finding *finding)
{
	AUTO_FREE char *head = concat(finding_kind_name(finding->kind), "  ", NULL);
	AUTO_FREE char *sentence = finding_sentence(paths->profile, finding);
	char **details = finding_details(paths, finding, MAX(page_prose_width(page), 3) - 2);
	enum tone tone = finding_is_final(finding->kind) ? TONE_ALARM : TONE_WARNING;

	fputc('\n', page->out);

	size_t lines = 1 + page_prose(page, tone, head, "%s", sentence);
	array_for_each(detail, details)
		lines += page_prose(page, TONE_PLAIN, "  ", "%s", *detail);
	texts_destroy(details);
	return lines;
}

static size_t write_findings(const struct page *page, struct findings *findings)
{
	size_t lines = 0, shown = 0, count = arrlenu(findings->list);

	for (; shown < count && lines < FINDING_LINES; shown++)
		lines += write_finding(page, &findings->paths, &findings->list[shown]);
	if (shown < count)
		lines += page_prose(page, TONE_PLAIN, "",
				    "... and %zu more: -f json lists every finding", count - shown);
	return lines;
}

static void write_caveats(const struct page *page, const struct profile *profile)
{
	char **caveats = profile_caveats(profile);

	if (caveats)
		fputc('\n', page->out);
	array_for_each(caveat, caveats)
		page_prose(page, TONE_FAINT, "Note: ", "%s", *caveat);
	texts_destroy(caveats);
}

static void write_first_screen(const struct page *page, const struct profile *profile)
{
	struct findings findings;
	size_t lines = write_heading(page, profile);

	findings_init(&findings, profile, &page->options->filter);
	lines += write_findings(page, &findings);
	write_places(page, &findings, SCREEN_LINES - MIN(lines, SCREEN_LINES));
	findings_deinit(&findings);
	write_caveats(page, profile);
}

void report_write_text(const struct profile *profile, const struct report_options *options,
		       FILE *out)
{
	struct page page = { out, options };
	struct profile view;

	write_first_screen(&page, profile);
	filter_view_init(&view, profile, &options->filter);
	if (!view.shares_threads && !view.span_count)
		fputs("\nNo sample passes the filter.\n", out);
	write_groups(&page, &view);
	filter_view_deinit(&view);
}
