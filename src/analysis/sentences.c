/* Findings in words. */
#include "analysis/findings.h"

#include "analysis/words.h"
#include "base/containers.h"
#include "base/text.h"

#include <string.h>

const char *finding_kind_name(enum finding_kind kind)
{
	static const char *const names[] = {
		[FINDING_DEADLOCK] = "DEADLOCK",
		[FINDING_ABANDONED] = "ABANDONED",
		[FINDING_BLOCKED] = "BLOCKED",
		[FINDING_STALL] = "STALL",
	};

	return names[kind];
}

/* " for 1.5 s", or nothing in a dump. */
static char *lasting_text(const struct finding *finding)
{
	AUTO_FREE char *length = duration_text(finding->length_ns);

	return finding->length_ns ? xasprintf(" for %s", length) : xstrdup("");
}

static char *deadlock_sentence(const struct finding *finding)
{
	AUTO_FREE char *lasting = lasting_text(finding);
	ptrdiff_t count = arrlen(finding->threads), behind = arrlen(finding->behind);
	AUTO_FREE char *cycle = count == 1 ? xasprintf("1 thread waiting for itself%s", lasting)
					   : xasprintf("%td threads in a cycle%s", count, lasting);

	if (!behind)
		return TAKE(cycle);
	return xasprintf("%s, %td more behind %s", cycle, behind, count == 1 ? "it" : "them");
}

static char *lock_sentence(const struct profile *profile, const struct finding *finding)
{
	AUTO_FREE char *lasting = lasting_text(finding);
	AUTO_FREE char *wait = wait_text(profile, finding->threads->place.wait);
	ptrdiff_t count = 1 + arrlen(finding->behind);

	return xasprintf("%td thread%s stuck%s behind %s", count, plural((size_t)count, "s"),
			 lasting, wait);
}

/* "once, for 300 ms", "3 times, for 300 ms each, every 1.5 s". */
static char *frequency_text(const struct finding *finding)
{
	AUTO_FREE char *usual = duration_text(finding->length_ns);
	AUTO_FREE char *longest = duration_text(finding->longest_ns);
	AUTO_FREE char *period = duration_text(finding->period_ns);
	ptrdiff_t count = arrlen(finding->stays);
	bool alike = finding->longest_ns - finding->length_ns <= finding->length_ns / 4;

	if (count == 1)
		return xasprintf("%s %s", finding->ongoing ? "and has been away for" : "once, for",
				 usual);
	return xasprintf("%td times, for %s each%s%s%s%s%s", count, usual, alike ? "" : ", up to ",
			 alike ? "" : longest,
			 !finding->period_ns ? ""
			 : count == 2	     ? ", the second after "
					     : ", every ",
			 finding->period_ns ? period : "", finding->ongoing ? "; still away" : "");
}

static char *stall_sentence(const struct profile *profile, const struct finding *finding)
{
	AUTO_ARRAY thread_id *threads = NULL;

	array_for_each(sighting, finding->threads)
		arrput(threads, sighting->thread);

	AUTO_FREE char *who = threads_text(profile, threads);
	if (!finding->idle.stack) {
		AUTO_FREE char *longest = duration_text(finding->longest_ns);

		return xasprintf("%s %s for %s", who, finding->ongoing ? "stuck" : "was stuck",
				 longest);
	}

	AUTO_FREE char *frequency = frequency_text(finding);
	bool in_loop = profile_wait(profile, finding->idle.wait)->kind == WAIT_POLL ||
		       state_is_busy(finding->idle.state);
	return xasprintf("%s left %s %s %s", who, arrlen(threads) == 1 ? "its" : "their",
			 in_loop ? "event loop" : "idle place", frequency);
}

char *finding_sentence(const struct profile *profile, const struct finding *finding)
{
	switch (finding->kind) {
	case FINDING_DEADLOCK:
		return deadlock_sentence(finding);
	case FINDING_STALL:
		return stall_sentence(profile, finding);
	default:
		return lock_sentence(profile, finding);
	}
}

/* The columns left for a path beside `used` others: never so few as to lose its last names. */
static size_t room_for_path(size_t columns, size_t used)
{
	return MAX(columns - MIN(used, columns), columns / 2);
}

char *place_sentence(struct paths *paths, const char *lead, struct place place, size_t columns)
{
	AUTO_FREE char *doing = place_text(paths->profile, place);
	path_id site = paths_site_of(paths, place.stack);
	const char *call = path_function(paths, site);
	size_t length = strlen(call);
	bool repeats_call = length && !strncmp(doing, call, length) && strchr(" ,", doing[length]);
	AUTO_FREE char *tail = repeats_call ? xstrdup(doing + length) : concat(": ", doing, NULL);
	/* A long tail goes on in another line, rather than crowd out the functions. */
	size_t used =
		text_columns(lead) + (text_columns(tail) <= columns / 5 ? text_columns(tail) : 1);
	AUTO_FREE char *where = path_text(paths, site, room_for_path(columns, used));

	return concat(lead, where, tail, NULL);
}

char *holder_sentence(struct paths *paths, struct sighting holder, size_t columns)
{
	AUTO_FREE char *who = thread_text(paths->profile, holder.thread);
	AUTO_FREE char *lead = xasprintf("holder %s is in ", who);

	return place_sentence(paths, lead, holder.place, columns);
}

static char *waiter_line(struct paths *paths, struct sighting waiter, size_t columns)
{
	AUTO_FREE char *who = thread_text(paths->profile, waiter.thread);
	AUTO_FREE char *where = path_text(paths, paths_of_stack(paths, waiter.place.stack),
					  room_for_path(columns, text_columns(who) + 4));

	return xasprintf("%s in %s", who, where);
}

static void add_cycle(char ***lines, struct paths *paths, const struct sighting *cycle,
		      size_t columns)
{
	enum { MAX_MEMBERS = 6 }; /* Half a screen. */

	for (size_t i = 0; i < MIN(arrlenu(cycle), MAX_MEMBERS); i++) {
		AUTO_FREE char *wait = wait_text(paths->profile, cycle[i].place.wait);

		arrput(*lines, waiter_line(paths, cycle[i], columns));
		arrput(*lines, xasprintf("  wants %s", wait));
	}
	if (arrlen(cycle) > MAX_MEMBERS)
		arrput(*lines,
		       xasprintf("and so on, through %td more", arrlen(cycle) - MAX_MEMBERS));
}

static char *stall_line(struct paths *paths, const struct finding *finding, size_t columns)
{
	const struct sighting *first = finding->threads;
	AUTO_FREE char *moment =
		moment_text(profile_header_of(paths->profile, first->thread), finding->start_ns);
	AUTO_FREE char *lead =
		xasprintf("%s %s in ", arrlen(finding->stays) > 1 ? "first at" : "from", moment);

	return place_sentence(paths, lead, first->place, columns);
}

char **finding_details(struct paths *paths, const struct finding *finding, size_t columns)
{
	struct sighting holder = finding->holder;
	char **lines = NULL;

	if (finding->kind == FINDING_DEADLOCK) {
		add_cycle(&lines, paths, finding->threads, columns);
	} else if (finding->kind == FINDING_STALL) {
		arrput(lines, stall_line(paths, finding, columns));
	} else {
		arrput(lines, waiter_line(paths, finding->threads[0], columns));
		if (arrlen(finding->threads) > 1)
			holder = finding->threads[1];
	}
	if (finding->behind) {
		AUTO_FREE char *who = threads_text(paths->profile, finding->behind);

		arrput(lines,
		       xasprintf("%s: %s",
				 finding->kind == FINDING_DEADLOCK ? "behind" : "also waiting",
				 who));
	}
	if (holder.thread != NO_THREAD)
		arrput(lines, holder_sentence(paths, holder, columns));
	return lines;
}

char *ranked_place_where(struct paths *paths, const struct ranked_place *place, size_t columns)
{
	return path_text_within(paths, paths_of_stack(paths, place->place.stack),
				place->shared_frames, columns);
}

char *ranked_place_sentence(const struct profile *profile, const struct ranked_place *place)
{
	enum { MIN_PERCENT = 20 }; /* Of a place's samples, to be worth a word. */
	double runnable = 100 * place->runnable_threads / place->average_threads;
	double busy = 100 * place->running_threads / place->average_threads + runnable;
	const char *reach = place->in_callees ? ", with its callees" : "";

	if (state_is_busy(place->place.state))
		return runnable < MIN_PERCENT ? xasprintf("on CPU%s", reach)
					      : xasprintf("busy%s, %.0f%% of it waiting for a CPU",
							  reach, runnable);

	AUTO_FREE char *text = place_text(profile, place->place);
	/* After a holder's name, "others" would read as other holders. */
	const struct wait *wait = profile_wait(profile, place->place.wait);
	const char *noun = wait_has_holder(wait) && wait->kind != WAIT_JOIN ? " lock" : "";
	AUTO_FREE char *more =
		place->objects > 1   ? xasprintf(" (or %u other%s%s)", place->objects - 1, noun,
						 plural(place->objects - 1, "s"))
		: place->holders > 1 ? xasprintf(" and %u more in turn", place->holders - 1)
				     : xstrdup("");
	return busy < MIN_PERCENT ? concat(text, more, NULL)
				  : xasprintf("%s%s; busy for %.0f%% of it", text, more, busy);
}
