/* The first screen's two tables: where threads work or are held up, and where they idle. */
#include "page.h"

#include "analysis/words.h"
#include "base/containers.h"
#include "base/text.h"

#include <string.h>

enum {
	INDENT = sizeof("threads  ") - 1,
	MIN_ROWS = 4,	 /* Of each table, however many findings there are. */
	IDLE_LINES = 10, /* What the first table leaves for the second. */
};

#define MIN_AVERAGE 0.005     /* Less would print as 0.00. */
#define MIN_PART_OF_TOP 0.002 /* Small enough that one thread shows beside 500. */
#define MIN_IDLE_AVERAGE 0.05 /* A thread that is idle for less is hardly idle. */

static const char under_row[] = "           ";

struct table {
	const struct page *page;
	struct paths *paths;
	const struct ranked_place *top; /* Its functions may take a second line. */
	bool *explained; /* Of each thread: whether the screen has said where it is. */
	size_t room;	 /* The columns beside the averages. */
};

static char *average_head(double average)
{
	return xasprintf("%7.*f  ", average < 0.995 ? 2 : 1, average);
}

static size_t write_row(const struct table *table, const struct ranked_place *place)
{
	const struct profile *profile = table->paths->profile;
	AUTO_FREE char *head = average_head(place->average_threads);
	AUTO_FREE char *where = ranked_place_where(
		table->paths, place, place == table->top ? table->room * 7 / 4 : table->room);
	AUTO_FREE char *who = threads_text(profile, place->threads);
	AUTO_FREE char *what = ranked_place_sentence(profile, place);
	size_t lines = page_prose(table->page, TONE_STRONG, head, "%s", where);

	lines += page_prose(table->page, TONE_PLAIN, under_row, "%s: %s%s", who, what,
			    place->never_moved ? "; never moved" : "");
	if (place->holder.thread != NO_THREAD && !table->explained[place->holder.thread]) {
		AUTO_FREE char *holder =
			holder_sentence(table->paths, place->holder, table->room - 2);

		lines += page_prose(table->page, TONE_PLAIN, under_row, "%s", holder);
		table->explained[place->holder.thread] = true;
	}
	return lines;
}

/* A socket, file or child tells something of an idle thread. Its queue or wake-up pipe does not. */
static bool is_worth_a_line(const struct profile *profile, const struct wait *wait)
{
	const char *object = profile_string(profile, wait->object);

	if (wait->kind == WAIT_POLL)
		return strstr(object, "tcp") || strstr(object, "udp") || strchr(object, '/');
	return *object && wait->kind >= WAIT_FILE && wait->kind <= WAIT_CHILD;
}

static size_t write_idle_row(const struct table *table, const struct ranked_place *place)
{
	const struct profile *profile = table->paths->profile;
	const char *still = place->never_moved ? "; never moved" : "";
	AUTO_FREE char *head = average_head(place->average_threads);
	AUTO_FREE char *who = threads_text(profile, place->threads);
	size_t used = MIN(text_columns(who) + strlen(" in ") + strlen(still), table->room * 2 / 3);
	AUTO_FREE char *where = ranked_place_where(table->paths, place, table->room - used);
	size_t lines = page_prose(table->page, TONE_PLAIN, head, "%s in %s%s", who, where, still);

	if (!is_worth_a_line(profile, profile_wait(profile, place->place.wait)))
		return lines;

	/* The thread's tree has the whole list. */
	AUTO_FREE char *what = ranked_place_sentence(profile, place);
	bool fits = text_columns(what) <= table->room - 2;
	int size = (int)text_prefix_size(what, table->room - (fits ? 2 : 5));
	return lines + page_prose(table->page, TONE_FAINT, under_row, "%.*s%s", size, what,
				  fits ? "" : "...");
}

/* Takes about `limit` lines. What does not fit is summed in the last one. */
static size_t write_table(const struct table *table, const struct ranked_place *places,
			  size_t count, size_t limit)
{
	size_t lines = 1, shown = 0;
	double rest = 0;

	if (!count)
		return 0;

	double least = places->idle ? MIN_IDLE_AVERAGE
				    : MAX(MIN_AVERAGE, places->average_threads * MIN_PART_OF_TOP);
	fputc('\n', table->page->out);
	lines += page_prose(table->page, TONE_FAINT, "threads  ", "%s",
			    places->idle ? "idle, or waiting for other threads"
					 : "where, and waiting for what");
	for (size_t i = 0; i < count; i++) {
		if ((shown < MIN_ROWS || lines + 2 < limit || shown + 1 == count) &&
		    places[i].average_threads >= least) {
			lines += (places->idle ? write_idle_row : write_row)(table, &places[i]);
			shown++;
		} else {
			rest += places[i].average_threads;
		}
	}
	if (rest >= MIN_AVERAGE) {
		AUTO_FREE char *head = average_head(rest);

		lines += page_prose(table->page, TONE_FAINT, head,
				    "at %zu %splace%s, in the trees below", count - shown,
				    shown ? "more " : "", plural(count - shown, "s"));
	}
	return lines;
}

void write_places(const struct page *page, struct findings *findings, size_t lines)
{
	const struct ranked_place *places = findings->places;
	AUTO_FREE bool *explained =
		xcalloc(arrlenu(findings->paths.profile->threads), sizeof(*explained));
	/* On a narrower page the rows wrap, rather than lose their functions. */
	struct table table = { page, &findings->paths, places, explained,
			       MAX(page_prose_width(page), 60) - INDENT };
	size_t count = arrlenu(places), active = 0;

	/* The first finding is always on the screen. */
	if (findings->list && findings->list->kind != FINDING_STALL)
		array_for_each(sighting, findings->list->threads)
			explained[sighting->thread] = true;
	while (active < count && !places[active].idle)
		active++;

	size_t reserved = MIN(IDLE_LINES, 2 * (count - active + 1));
	size_t used = write_table(&table, places, active, lines - MIN(reserved, lines));
	if (active < count)
		write_table(&table, places + active, count - active, lines - MIN(used, lines));
}
