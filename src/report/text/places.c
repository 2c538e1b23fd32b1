/* The first screen's two tables: where threads work or are held up, and where they idle. */
#include "page.h"

#include "analysis/words.h"
#include "base/containers.h"

#include <string.h>

enum {
	INDENT = sizeof("threads  ") - 1,
	MIN_ROWS = 4,	 /* Of each table, however many findings there are. */
	IDLE_LINES = 10, /* What the first table leaves for the second. */
};

#define MIN_AVERAGE 0.005 /* Less would print as 0.00. */

struct table {
	const struct page *page;
	struct paths *paths;
	size_t room; /* The columns beside the averages. */
};

static char *average_head(double average)
{
	return xasprintf("%7.*f  ", average < 0.995 ? 2 : 1, average);
}

static size_t write_row(const struct table *table, const struct ranked_place *place)
{
	const struct profile *profile = table->paths->profile;
	AUTO_FREE char *head = average_head(place->average_threads);
	AUTO_FREE char *blank = xasprintf("%*s", INDENT + 2, "");
	AUTO_FREE char *where = ranked_place_where(table->paths, place, table->room);
	AUTO_FREE char *who = threads_text(profile, place->threads);
	AUTO_FREE char *what = ranked_place_sentence(profile, place);
	size_t lines = page_prose(table->page, TONE_STRONG, head, "%s", where);

	lines += page_prose(table->page, TONE_PLAIN, blank, "%s: %s%s", who, what,
			    place->never_moved ? "; never moved" : "");
	if (place->holder.thread != NO_THREAD) {
		AUTO_FREE char *holder =
			holder_sentence(table->paths, place->holder, table->room - 2);

		lines += page_prose(table->page, TONE_PLAIN, blank, "%s", holder);
	}
	return lines;
}

/* Descriptors tell something of an idle thread. The address of its queue does not. */
static bool names_descriptors(const struct wait *wait)
{
	return wait->object && wait->kind >= WAIT_FILE && wait->kind <= WAIT_CHILD;
}

static size_t write_idle_row(const struct table *table, const struct ranked_place *place)
{
	const struct profile *profile = table->paths->profile;
	const char *still = place->never_moved ? "; never moved" : "";
	AUTO_FREE char *head = average_head(place->average_threads);
	AUTO_FREE char *who = threads_text(profile, place->threads);
	size_t used = MIN(text_columns(who) + strlen(" in ") + strlen(still), table->room * 2 / 3);
	AUTO_FREE char *where = ranked_place_where(table->paths, place, table->room - used);

	if (!names_descriptors(profile_wait(profile, place->place.wait)))
		return page_prose(table->page, TONE_PLAIN, head, "%s in %s%s", who, where, still);

	AUTO_FREE char *blank = xasprintf("%*s", INDENT + 2, "");
	AUTO_FREE char *what = ranked_place_sentence(profile, place);
	size_t lines = page_prose(table->page, TONE_PLAIN, head, "%s in %s%s", who, where, still);
	return lines + page_prose(table->page, TONE_FAINT, blank, "%s", what);
}

/* Takes about `limit` lines. What does not fit is summed in the last one. */
static size_t write_table(const struct table *table, const struct ranked_place *places,
			  size_t count, size_t limit)
{
	size_t lines = 1, shown = 0;
	double rest = 0;

	if (!count)
		return 0;
	fputc('\n', table->page->out);
	lines += page_prose(table->page, TONE_FAINT, "threads  ", "%s",
			    places->idle ? "idle, or waiting for other threads"
					 : "where, and waiting for what");
	for (size_t i = 0; i < count; i++) {
		if ((shown < MIN_ROWS || lines + 2 < limit || shown + 1 == count) &&
		    places[i].average_threads >= MIN_AVERAGE) {
			lines += (places->idle ? write_idle_row : write_row)(table, &places[i]);
			shown++;
		} else {
			rest += places[i].average_threads;
		}
	}
	if (shown < count) {
		AUTO_FREE char *head = average_head(rest);

		lines += page_prose(table->page, TONE_FAINT, head,
				    "at %zu %splace%s, in the trees below", count - shown,
				    shown ? "more " : "", count - shown == 1 ? "" : "s");
	}
	return lines;
}

void write_places(const struct page *page, struct findings *findings, size_t lines)
{
	/* On a narrower page the rows wrap, rather than lose their functions. */
	struct table table = { page, &findings->paths, MAX(page_prose_width(page), 60) - INDENT };
	const struct ranked_place *places = findings->places;
	size_t count = arrlenu(places), active = 0;

	while (active < count && !places[active].idle)
		active++;

	size_t reserved = MIN(IDLE_LINES, 2 * (count - active + 1));
	size_t used = write_table(&table, places, active, lines - MIN(reserved, lines));
	if (active < count)
		write_table(&table, places + active, count - active, lines - MIN(used, lines));
}
