#include "idle.h"

#include "base/containers.h"
#include "base/text.h"
#include "plumbing.h"

#include <string.h>

enum {
	/* PostgreSQL waits for a row lock in epoll_wait, four frames below LockAcquireExtended. */
	LOCK_REACH = 5,
	/* More frames than a queue's wrappers take. Only this gives away MariaDB's row locks. */
	JOB_DEPTH = 6,
};

static bool is_reading(const struct profile *profile, const struct wait *wait)
{
	const char *call = profile_string(profile, wait->syscall);

	return strstr(call, "read") || strstr(call, "recv");
}

/* Python and Java wait in poll to give a read its timeout. */
static bool polls_one_peer(const struct profile *profile, const struct wait *wait)
{
	const char *object = profile_string(profile, wait->object);

	return !strstr(profile_string(profile, wait->syscall), "epoll") && !strstr(object, ", ") &&
	       !strstr(object, "listen") &&
	       (starts_with(object, "tcp") || starts_with(object, "unix"));
}

enum rest place_rest(struct paths *paths, struct place place)
{
	const struct profile *profile = paths->profile;
	const struct wait *wait = profile_wait(profile, place.wait);
	path_id path = paths_of_stack(paths, place.stack);

	if (paths->entries[path].since_lock <= LOCK_REACH)
		return REST_NONE;
	/* A saturated event loop never blocks, but it still passes through its wait. */
	if (state_is_busy(place.state))
		return name_polls(path_function(paths, path)) ? REST_EVENTS : REST_NONE;
	if (place.state != STATE_SLEEPING)
		return REST_NONE;

	switch (wait->kind) {
	case WAIT_POLL:
		return polls_one_peer(profile, wait) ? REST_INPUT : REST_EVENTS;
	case WAIT_ACCEPT:
		return REST_EVENTS;
	case WAIT_FILE:
	case WAIT_SOCKET:
	case WAIT_PIPE:
		return is_reading(profile, wait) ? REST_INPUT : REST_NONE;
	case WAIT_TIMER:
		return REST_TIMER;
	case WAIT_OTHER:
	case WAIT_CHILD:
	case WAIT_SIGNAL:
	case WAIT_FUTEX:
	case WAIT_CONDITION:
	case WAIT_SEMAPHORE:
	case WAIT_JOIN:
		return REST_QUEUE;
	default:
		return REST_NONE;
	}
}

static uint32_t own_depth(const struct paths *paths, path_id site)
{
	return paths->entries[paths->entries[site].own ?: site].depth;
}

struct candidate {
	path_id key;
	struct home value;
};

/* A new map of the sites at which a thread rests. */
static struct candidate *candidates_of(struct paths *paths, thread_id thread)
{
	const struct span *spans = paths->profile->threads[thread].spans;
	struct visit *visits = visits_of_thread(paths->profile, thread);
	struct candidate *candidates = NULL, *known;

	for (ptrdiff_t i = 0; i < hmlen(visits); i++) {
		struct place place = visits[i].key;
		path_id site = paths_site_of(paths, place.stack);
		enum rest rest = place_rest(paths, place);

		if (rest == REST_NONE)
			continue;
		if (hmgeti(candidates, site) < 0)
			hmput(candidates, site,
			      ((struct home){ rest, place, site,
					      .depth = own_depth(paths, site) }));

		struct home *home = &hmgetp(candidates, site)->value;
		if (state_is_busy(home->place.state))
			home->place = place;
		home->samples += visits[i].samples;
		home->departures += visits[i].moves;
	}
	hmfree(visits);

	/* Moves count arrivals. It never arrived at its first place, nor left its last. */
	if ((known = hmgetp_null(candidates, paths_site_of(paths, spans[0].place.stack))))
		known->value.departures++;
	known = hmgetp_null(candidates, paths_site_of(paths, arrlast(spans).place.stack));
	if (known && known->value.departures)
		known->value.departures--;
	return candidates;
}

/*
 * No one sign is enough. A stall can outlast the idle time, a retry loop wakes more often than an
 * idle thread, work may poll, and a queue can be wrapped in many layers. So the signs vote.
 */
static bool is_likelier_home(const struct home *a, const struct home *b)
{
	int departures = COMPARE(a->departures, b->departures);
	int kind = COMPARE(MAX(a->rest, REST_TIMER), MAX(b->rest, REST_TIMER));
	int depth = COMPARE(b->depth, a->depth);
	int votes = COMPARE(a->samples, b->samples) + departures + kind + depth;
	int tiebreak = depth ?: kind ?: departures;

	return (votes ?: tiebreak) > 0;
}

struct home home_find(struct paths *paths, thread_id thread)
{
	struct candidate *candidates = candidates_of(paths, thread);
	struct home best = { .rest = REST_NONE };

	for (ptrdiff_t i = 0; i < hmlen(candidates); i++)
		if (!i || is_likelier_home(&candidates[i].value, &best))
			best = candidates[i].value;
	hmfree(candidates);
	return best;
}

/* The path to a thread's second function of the program's own, which peers share. */
static path_id entry_of(const struct paths *paths, path_id site)
{
	path_id first = 0, second = 0;

	for (path_id at = paths->entries[site].own; at;
	     at = paths->entries[path_caller(paths, at)].own) {
		second = first;
		first = at;
	}
	return second;
}

void homes_compare(const struct paths *paths, struct home *homes, size_t count)
{
	struct {
		path_id key;
		uint32_t value;
	} *least_depths = NULL;

	hmdefault(least_depths, UINT32_MAX);
	for (int pass = 0; pass < 2; pass++) {
		for (struct home *home = homes; home < homes + count; home++) {
			path_id entry = entry_of(paths, home->site);
			uint32_t least = MIN(home->depth, hmget(least_depths, entry));

			hmput(least_depths, entry, least);
			home->is_deep = entry && home->depth >= least + JOB_DEPTH &&
					(home->rest == REST_QUEUE || home->rest == REST_TIMER);
		}
	}
	hmfree(least_depths);
}

bool home_covers(struct paths *paths, const struct home *home, struct place place)
{
	if (home->rest == REST_NONE)
		return false;

	path_id site = paths_site_of(paths, place.stack);
	if (site == home->site)
		return true;

	/* Work is called from the loop, so a wait within work lies deeper than the loop's own. */
	enum rest rest = state_is_busy(place.state) ? REST_NONE : place_rest(paths, place);
	return rest >= REST_QUEUE && own_depth(paths, site) <= home->depth + (rest > home->rest);
}
