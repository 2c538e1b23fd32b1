/* Ranks places by the average number of threads at them. */
#include "inquiry.h"

#include "analysis/groups.h"
#include "analysis/words.h"
#include "base/containers.h"
#include "spots.h"

#include <string.h>

enum {
	WAIT_FRAMES = 5,    /* A wait is told by its call and four callers. */
	FILE_FRAMES = 3,    /* Those who wait for a disk share it, whoever called them. */
	MAX_CLIMB = 64,	    /* How far up a stack to look for those, or for frames in common. */
	MAX_HOLDERS = 64,   /* More places than any screen shows; finding a holder takes a pass. */
	MIN_IDLE_PEERS = 4, /* So many threads whose peers all stay silent are idle connections. */
};

enum { KIND_BUSY = WAIT_KIND_COUNT };

struct row_key {
	label_id labels[WAIT_FRAMES];
	uint32_t kind; /* enum wait_kind, or KIND_BUSY. */
	uint32_t rest; /* enum rest; REST_NONE unless the thread is idle here. */
	uint32_t title;
	path_id caller; /* In place of the labels, for CPU time that is summed up. */
};

struct row {
	struct row_key key;
	struct ranked_place place;
	path_id site; /* The first that was seen. */
	struct visit *visits;
	uint64_t top_samples; /* Of the thread that was here longest, */
	thread_id top_thread; /* which is this one. */
	uint32_t kinship;     /* With the top place. */
	size_t order;
};

struct title_entry {
	char *key;
};

struct site_row {
	path_id key;
	size_t value;
};

struct ranking {
	struct inquiry *inquiry;
	struct row *rows;
	struct title_entry *titles;
	/* The rows of transfers: CPU time inside an fsync belongs with the wait for it. */
	struct site_row *sites;
	struct spots spots;
};

static struct row_key key_of(struct inquiry *inquiry, thread_id thread, struct place place,
			     uint32_t title)
{
	struct paths *paths = inquiry->paths;
	bool busy = state_is_busy(place.state);
	struct row_key key = { .kind = busy ? KIND_BUSY
					    : profile_wait(inquiry->profile, place.wait)->kind };
	path_id at = paths_site_of(paths, place.stack);
	bool has_own_code = paths->entries[at].own != 0;
	size_t wanted = key.kind == WAIT_FILE ? FILE_FRAMES : WAIT_FRAMES;

	/* CPU time is told by the function that spends it, and any call into libc. */
	if (busy)
		wanted = paths->entries[at].own == at ? 1 : 2;

	for (size_t count = 0, climbed = 0; at && count < wanted && climbed < MAX_CLIMB;
	     climbed++) {
		if (!count || !has_own_code || !path_in_plumbing(paths, at))
			key.labels[count++] = paths->entries[at].key.label;
		at = path_caller(paths, at);
	}
	if (!busy && !inquiry->homes[thread].is_deep &&
	    home_covers(paths, &inquiry->homes[thread], place))
		key.rest = place_rest(paths, place);
	key.title = key.rest == REST_NONE ? 0 : title;
	return key;
}

/* Idle processes differ by title alone: "idle" and "idle in transaction". */
static uint32_t title_of(struct ranking *ranking, thread_id id)
{
	const struct profile *profile = ranking->inquiry->profile;
	const char *title = thread_title(profile, id);

	if (title == profile_string(profile, profile->threads[id].name))
		return 0;

	AUTO_FREE char *pool = pool_name(title);
	if (shgeti(ranking->titles, pool) < 0)
		shputs(ranking->titles, (struct title_entry){ pool });
	return (uint32_t)shgeti(ranking->titles, pool) + 1;
}

static uint32_t frames_in_common(const struct paths *paths, path_id a, path_id b)
{
	for (uint32_t count = 0; count < MAX_CLIMB; count++) {
		if (a == b)
			return UINT32_MAX;
		if (paths->entries[a].key.label != paths->entries[b].key.label)
			return count;
		a = path_caller(paths, a);
		b = path_caller(paths, b);
	}
	return MAX_CLIMB;
}

static struct row *row_for(struct ranking *ranking, struct row_key key, path_id site)
{
	if (hmgeti(ranking->rows, key) < 0) {
		struct row row = { key,
				   { .shared_frames = UINT32_MAX, .never_moved = true },
				   site,
				   .order = hmlenu(ranking->rows) };

		hmputs(ranking->rows, row);
	}
	return hmgetp(ranking->rows, key);
}

static bool is_transfer(const struct row *row)
{
	return row->key.kind == WAIT_FILE || row->key.kind == WAIT_SOCKET ||
	       row->key.kind == WAIT_PIPE;
}

static bool has_moved(const struct profile *profile, thread_id thread)
{
	array_for_each(span, profile->threads[thread].spans)
		if (span->moves || state_is_busy(span->place.state))
			return true;
	return profile_header_of(profile, thread)->rounds < 2;
}

static void row_add(struct row *row, struct inquiry *inquiry, thread_id thread,
		    const struct visit *visit)
{
	const struct profile_header *header = profile_header_of(inquiry->profile, thread);
	double average = (double)visit->samples / (double)MAX(header->rounds, 1);
	path_id site = paths_site_of(inquiry->paths, visit->key.stack);
	struct ranked_place *place = &row->place;

	place->average_threads += average;
	place->running_threads += visit->key.state == STATE_RUNNING ? average : 0;
	place->runnable_threads += visit->key.state == STATE_RUNNABLE ? average : 0;
	place->shared_frames =
		MIN(place->shared_frames, frames_in_common(inquiry->paths, site, row->site));
	if (!place->threads || arrlast(place->threads) != thread)
		arrput(place->threads, thread);
	if (state_is_busy(visit->key.state) && row->key.kind != KIND_BUSY)
		return;
	if (visit->samples > row->top_samples) {
		row->top_samples = visit->samples;
		row->top_thread = thread;
		place->place = visit->key;
	}
	if (visit->key.wait)
		visits_add(&row->visits, (struct place){ .wait = visit->key.wait }, visit->samples,
			   0);
}

static void add_blocked_samples(struct ranking *ranking, thread_id thread,
				const struct visit *visits)
{
	struct inquiry *inquiry = ranking->inquiry;
	uint32_t title = title_of(ranking, thread);
	bool moved = has_moved(inquiry->profile, thread);

	for (const struct visit *visit = visits; visit < visits + hmlen(visits); visit++) {
		path_id site = paths_site_of(inquiry->paths, visit->key.stack);
		struct row *row =
			row_for(ranking, key_of(inquiry, thread, visit->key, title), site);

		if (is_transfer(row))
			hmput(ranking->sites, site, row->order);
		row->place.never_moved = row->place.never_moved && !moved;
		row_add(row, inquiry, thread, visit);
	}
}

static void add_busy_samples(struct ranking *ranking, thread_id thread, const struct visit *visits)
{
	struct inquiry *inquiry = ranking->inquiry;
	struct paths *paths = inquiry->paths;

	for (ptrdiff_t i = 0; i < hmlen(visits); i++) {
		struct visit visit = visits[i];
		path_id site = paths_site_of(paths, visit.key.stack);
		const struct site_row *transfer = hmgetp_null(ranking->sites, site);
		path_id caller = ranking->spots.callers[site];
		struct row *row;

		if (transfer) {
			row = &ranking->rows[transfer->value];
		} else if (caller) {
			row = row_for(ranking,
				      (struct row_key){ .kind = KIND_BUSY, .caller = caller },
				      caller);
			row->place.in_callees = row->place.in_callees || caller != site;
			visit.key.stack = row->top_samples
						  ? row->place.place.stack
						  : paths_cut_stack(paths, visit.key.stack,
								    paths->entries[caller].depth);
		} else {
			row = row_for(ranking, key_of(inquiry, thread, visit.key, 0), site);
		}
		row->place.never_moved = false;
		row_add(row, inquiry, thread, &visit);
	}
}

static void add_samples(struct ranking *ranking, bool busy)
{
	const struct profile *view = &ranking->inquiry->view;

	for (thread_id thread = 0; thread < arrlenu(view->threads); thread++) {
		struct visit *visits = NULL;

		array_for_each(span, view->threads[thread].spans)
			if (state_is_busy(span->place.state) == busy)
				visits_add(&visits, span->place, span->samples, 0);
		if (visits && !profile_header_of(view, thread)->is_imported)
			(busy ? add_busy_samples : add_blocked_samples)(ranking, thread, visits);
		hmfree(visits);
	}
}

static void find_spots(struct ranking *ranking)
{
	struct paths *paths = ranking->inquiry->paths;

	/* Finding the threads' homes has made every path. */
	spots_init(&ranking->spots, paths);
	array_for_each(thread, ranking->inquiry->view.threads) {
		array_for_each(span, thread->spans) {
			path_id site = paths_site_of(paths, span->place.stack);

			if (state_is_busy(span->place.state) && hmgeti(ranking->sites, site) < 0)
				spots_add(&ranking->spots, site, span->samples);
		}
	}
	spots_settle(&ranking->spots, paths);
}

/* A thread is listed again for its busy samples. */
static void sort_threads_once(const struct profile *profile, thread_id *threads)
{
	size_t count = 1;

	threads_sort(profile, threads);
	for (size_t i = 1; i < arrlenu(threads); i++)
		if (threads[i] != threads[count - 1])
			threads[count++] = threads[i];
	stbds_header(threads)->length = count;
}

struct count_entry {
	struct count_key {
		uint64_t number;
		uint64_t object;
	} key;
};

static void count_waits(const struct profile *profile, struct row *row)
{
	struct count_entry *objects = NULL, *holders = NULL;

	for (ptrdiff_t i = 0; i < hmlen(row->visits); i++) {
		const struct wait *wait = profile_wait(profile, row->visits[i].key.wait);
		struct count_entry object = { { wait->address, wait->object } };
		struct count_entry holder = { { (uint32_t)wait->owner_tid,
						(uint32_t)wait->owner_pid } };

		hmputs(objects, object);
		if (wait_has_holder(wait))
			hmputs(holders, holder);
	}
	row->place.objects = (uint32_t)hmlen(objects);
	row->place.holders = (uint32_t)hmlen(holders);
	hmfree(objects);
	hmfree(holders);
}

static int by_rank(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	if (x->place.idle != y->place.idle)
		return COMPARE(x->place.idle, y->place.idle);
	if (x->kinship != y->kinship)
		return COMPARE(y->kinship, x->kinship);
	return COMPARE(y->place.average_threads, x->place.average_threads)
		       ?: COMPARE(x->order, y->order);
}

static bool is_idle(const struct row *row)
{
	if (row->key.rest != REST_INPUT)
		return row->key.rest != REST_NONE;
	/* A file that can be slept on is a terminal or a source of events. */
	return row->key.kind == WAIT_FILE ||
	       (row->place.never_moved && arrlen(row->place.threads) >= MIN_IDLE_PEERS);
}

/*
 * When threads wait for a lock whose holder is not known, the culprit is often a peer that looks
 * idle. So the idle places that share the most code with the top place come first.
 */
static void promote_peers(struct paths *paths, struct row *rows)
{
	uint32_t closest = 0;

	if (!rows || rows->place.idle || rows->key.kind == KIND_BUSY || is_transfer(rows) ||
	    rows->place.holders)
		return;
	array_for_each(row, rows) {
		if (row->place.idle)
			row->kinship =
				paths->entries[paths_common(paths, rows->site, row->site)].depth;
		closest = MAX(closest, row->kinship);
	}
	array_for_each(row, rows)
		row->kinship = row->kinship == closest;
	array_sort(rows, by_rank);
}

struct ranked_place *rank_places(struct inquiry *inquiry)
{
	struct ranking ranking = { .inquiry = inquiry };
	AUTO_ARRAY struct row *rows = NULL;
	struct ranked_place *places = NULL;

	sh_new_arena(ranking.titles);
	add_samples(&ranking, false);
	find_spots(&ranking);
	add_samples(&ranking, true);
	for (ptrdiff_t i = 0; i < hmlen(ranking.rows); i++) {
		struct row *row = &ranking.rows[i];

		count_waits(inquiry->profile, row);
		hmfree(row->visits);
		sort_threads_once(inquiry->profile, row->place.threads);
		row->place.idle = is_idle(row);
		arrput(rows, *row);
	}
	array_sort(rows, by_rank);
	promote_peers(inquiry->paths, rows);
	array_for_each(row, rows) {
		row->place.holder.thread = NO_THREAD;
		if (!row->place.idle && arrlen(places) < MAX_HOLDERS)
			row->place.holder =
				holder_meanwhile(inquiry, row->top_thread, row->place.place.wait);
		arrput(places, row->place);
	}
	hmfree(ranking.rows);
	hmfree(ranking.sites);
	spots_deinit(&ranking.spots);
	shfree(ranking.titles);
	return places;
}
