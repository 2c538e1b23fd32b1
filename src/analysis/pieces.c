/*
 * A loop calls its work, and then its wait:
 *
 *	main > loop > epoll_wait		home
 *	main > loop > on_read > parse		a piece of work, on the branch `on_read`
 *	main > loop > on_read > fsync		the same piece
 *	main > loop > flush > write		another
 *
 * A loop that is merely saturated keeps changing branch. One that has stalled stays on one.
 */
#include "pieces.h"

#include "base/clock.h"
#include "median.h"

#include <math.h>

#define BRANCH_HOME UINT32_MAX
#define BRANCH_NONE (UINT32_MAX - 1) /* Several, in unknown order; or no work at all. */

/* A loop's every client feels a pause this long. A worker holds up only its own job. */
#define LOOP_STALL_NS (100 * NS_PER_MS)
#define WORKER_STALL_NS (250 * NS_PER_MS)

/* For each sample. At a hang detector's rate, this is one false alarm in half a day at worst. */
#define MAX_CHANCE 1e-6

enum {
	/* Fewer samples on one branch may well be of different jobs. */
	MIN_MOVING_SAMPLES = 8,
	/* So many in one function are long jobs back to back, not a stream of short ones. */
	MIN_FOCUSED_SAMPLES = 16,
	/*
	 * How many times the thread's usual piece a stall must last. Samples of back-to-back jobs
	 * stay on one branch for ten times the mean by chance only once in 20,000 pieces.
	 */
	MOVING_FACTOR = 10,
	ASLEEP_FACTOR = 5,
	/* Pieces of no length that join the mean, so that one or two cannot set it. */
	UNSEEN_PIECES = 4,
	/* A saturated loop is caught in its wait for no more rounds than this at a time. */
	CROWDED_ROUNDS = 3,
	/* Work that outlasts this many of a timer thread's naps has made it late. */
	NAP_FACTOR = 5,
};

struct branch_entry {
	struct place key;
	path_id branch;
	uint64_t samples;
};

struct divider {
	struct paths *paths;
	const struct home *home;
	struct branch_entry *branches;
};

struct branch_samples {
	path_id key;
	uint64_t value;
};

static path_id find_branch(struct paths *paths, const struct home *home, struct place place)
{
	path_id site = paths_site_of(paths, place.stack);

	if (home->rest == REST_NONE)
		return state_is_busy(place.state) ? BRANCH_NONE : site;
	if (home_covers(paths, home, place))
		return BRANCH_HOME;

	path_id branch = paths->entries[site].own ?: site;
	path_id loop = paths_common(paths, branch, home->site);
	while (branch != loop && path_caller(paths, branch) != loop)
		branch = path_caller(paths, branch);
	return branch;
}

static path_id branch_of(struct divider *divider, const struct span *span)
{
	struct branch_entry *known = hmgetp_null(divider->branches, span->place);

	if (known) {
		known->samples += span->samples;
		return known->branch;
	}

	struct branch_entry entry = { span->place,
				      find_branch(divider->paths, divider->home, span->place),
				      span->samples };
	hmputs(divider->branches, entry);
	return entry.branch;
}

static void count_branches(const struct branch_entry *branches, struct piece *pieces)
{
	struct branch_samples *totals = NULL;
	uint64_t all = 0;

	for (ptrdiff_t i = 0; i < hmlen(branches); i++) {
		uint64_t total = hmget(totals, branches[i].branch) + branches[i].samples;

		hmput(totals, branches[i].branch, total);
		all += branches[i].samples;
	}
	array_for_each(piece, pieces) {
		piece->on_branch = hmget(totals, piece->branch);
		piece->off_branch = all - piece->on_branch;
	}
	hmfree(totals);
}

static void piece_extend(struct piece *piece, const struct span *spans, size_t end)
{
	for (; piece->end_span < end; piece->end_span++) {
		const struct span *span = &spans[piece->end_span];

		piece->samples += span->samples;
		if (span->place.state == STATE_RUNNABLE)
			piece->runnable += span->samples;
		else if (span->place.state != STATE_RUNNING)
			piece->still += span->samples - MIN(span->moves, span->samples);
	}
	piece->is_last = end == arrlenu(spans);
}

static struct piece *divide(struct paths *paths, thread_id thread, const struct home *home)
{
	const struct span *spans = paths->profile->threads[thread].spans;
	uint64_t interval_ns = mean_round_ns(profile_header_of(paths->profile, thread)), last_ns;
	struct divider divider = { paths, home, NULL };
	struct piece *pieces = NULL;
	path_id current = BRANCH_NONE;
	bool seen_home = false;

	for (size_t first = 0, end; first < arrlenu(spans); first = end) {
		path_id previous = current;

		end = cluster_end(spans, first, &last_ns);
		for (size_t i = first; i < end; i++) {
			path_id branch = branch_of(&divider, &spans[i]);

			current = i == first || branch == current ? branch : BRANCH_NONE;
			seen_home = seen_home || branch == BRANCH_HOME;
		}
		if (current == BRANCH_HOME || current == BRANCH_NONE)
			continue;
		if (current != previous)
			arrput(pieces,
			       ((struct piece){ first, first, spans[first].first_ns,
						.branch = current, .follows_home = seen_home }));
		piece_extend(&arrlast(pieces), spans, end);
		/* It began and ended half an interval beyond its samples, on average. */
		arrlast(pieces).length_ns = last_ns - arrlast(pieces).start_ns + interval_ns;
	}
	count_branches(divider.branches, pieces);
	hmfree(divider.branches);
	return pieces;
}

void piece_visits(const struct profile *profile, thread_id thread, const struct piece *piece,
		  struct visit **visits)
{
	const struct span *spans = profile->threads[thread].spans;

	for (size_t i = piece->first_span; i < piece->end_span; i++)
		visits_add(visits, spans[i].place, spans[i].samples, spans[i].moves);
}

struct judge {
	struct paths *paths;
	thread_id thread;
	const struct profile_header *header;
	const struct home *home;
	/* Pieces counted by the binary logarithm of their samples, and those samples. */
	uint64_t counts[64], samples[64];
	uint64_t crowded_samples; /* Of the median crowded piece. */
};

static int magnitude(uint64_t number)
{
	return 63 - __builtin_clzll(number | 1);
}

static void survey(struct judge *judge, struct piece *pieces)
{
	AUTO_ARRAY uint64_t *crowded = NULL;

	for (size_t i = 1; i < arrlenu(pieces); i++)
		if (pieces[i].start_ns < pieces[i - 1].start_ns + pieces[i - 1].length_ns +
						 CROWDED_ROUNDS * mean_round_ns(judge->header))
			pieces[i - 1].is_crowded = pieces[i].is_crowded = true;
	arrput(crowded, 0); /* So that a stall and the backlog after it do not set the median. */
	array_for_each(piece, pieces) {
		judge->counts[magnitude(piece->samples)]++;
		judge->samples[magnitude(piece->samples)] += piece->samples;
		if (piece->is_crowded)
			arrput(crowded, piece->samples);
	}
	judge->crowded_samples = median(crowded);
}

/*
 * Against the mean of the pieces that are clearly shorter, since stalls may be many. That mean is
 * too low for a saturated thread, whose pieces come in every length, back to back.
 */
static bool stands_out(const struct judge *judge, const struct piece *piece, unsigned factor)
{
	uint64_t count = UNSEEN_PIECES, samples = 0;

	for (int i = 0; i < magnitude(piece->samples * 2 / 3); i++) {
		count += judge->counts[i];
		samples += judge->samples[i];
	}
	if (!piece->is_crowded)
		return piece->samples * count >= factor * samples;
	/* Few pieces give a poor estimate, so this asks for half as much again. */
	return 2 * piece->samples >=
	       UINT64_C(3) * factor * MAX(samples / count, judge->crowded_samples);
}

/*
 * Whether short jobs could well have put so many samples in a row on one branch, going by how often
 * the thread is on it outside such pieces. Compaction loses short pieces, but not these counts.
 */
static bool may_be_chance(const struct judge *judge, const struct piece *piece)
{
	uint64_t on_branch = piece->on_branch;

	for (int i = magnitude(piece->samples * 2 / 3); i < 64; i++)
		on_branch -= MIN(on_branch, judge->samples[i]);

	double share = (double)on_branch / (double)MAX(on_branch + piece->off_branch, 1);
	return pow(share, (double)piece->samples) > MAX_CHANCE;
}

static bool is_asleep(const struct piece *piece)
{
	return piece->still && 3 * piece->still >= 2 * (piece->samples - 1);
}

struct work {
	enum rest rest;	 /* Of its typical place. */
	bool is_focused; /* Most of its samples are in one function. */
};

static struct work work_of(const struct judge *judge, const struct piece *piece)
{
	struct paths *paths = judge->paths;
	struct visit *visits = NULL;
	uint64_t there = 0;

	piece_visits(paths->profile, judge->thread, piece, &visits);

	struct place typical = visits_typical(paths, visits);
	path_id site = paths_site_of(paths, typical.stack), own = paths->entries[site].own;
	for (ptrdiff_t i = 0; i < hmlen(visits); i++) {
		site = paths_site_of(paths, visits[i].key.stack);
		there += paths->entries[site].own == own ? visits[i].samples : 0;
	}
	hmfree(visits);
	return (struct work){ place_rest(paths, typical), 3 * there >= 2 * piece->samples };
}

static bool outlasts_naps(const struct judge *judge, const struct piece *piece)
{
	const struct home *home = judge->home;

	return home->rest != REST_TIMER ||
	       piece->samples * home->departures >= NAP_FACTOR * home->samples;
}

static bool exceeds_limit(const struct judge *judge, const struct piece *piece, uint64_t stall_ns)
{
	const struct home *home = judge->home;

	if (piece->length_ns <= stall_ns || piece->samples < 2)
		return false;
	if (!is_asleep(piece))
		return piece->follows_home && !may_be_chance(judge, piece) &&
		       (stands_out(judge, piece,
				   piece->is_crowded ? MOVING_FACTOR : ASLEEP_FACTOR) ||
			(piece->samples >= MIN_FOCUSED_SAMPLES &&
			 work_of(judge, piece).is_focused));

	switch (work_of(judge, piece).rest) {
	case REST_NONE:
		return true;
	case REST_INPUT:
		return piece->follows_home;
	case REST_TIMER:
		return piece->follows_home && outlasts_naps(judge, piece);
	default:
		/* A thread that leaves one wait for good may only have finished starting. */
		return piece->follows_home && (home->rest == REST_EVENTS || home->departures > 2);
	}
}

static bool is_unusually_long(const struct judge *judge, const struct piece *piece)
{
	const struct home *home = judge->home;
	bool in_loop = home->rest == REST_EVENTS, asleep = is_asleep(piece);
	/* A machine that is short of CPUs stretches every piece, and the heading says so. */
	uint64_t own_ns =
		piece->length_ns / MAX(piece->samples, 1) * (piece->samples - piece->runnable / 2);

	if (!piece->follows_home ||
	    (!asleep && (piece->samples < MIN_MOVING_SAMPLES || may_be_chance(judge, piece))) ||
	    own_ns < (in_loop || home->rest == REST_TIMER ? LOOP_STALL_NS : WORKER_STALL_NS))
		return false;
	/* A thread's last piece of work before it exits is its shutdown. */
	if (piece->is_last && !lasts_to_end(judge->header, piece->start_ns + piece->length_ns))
		return false;
	/* One long sleep is no run of short jobs, and in a loop it is never in order. */
	if (!(asleep && in_loop) &&
	    !stands_out(judge, piece, asleep ? ASLEEP_FACTOR : MOVING_FACTOR))
		return false;
	/* A worker with a backlog stays on one branch too, but is found all over it. */
	return in_loop || (home->departures >= 2 && outlasts_naps(judge, piece) &&
			   (asleep || work_of(judge, piece).is_focused));
}

static bool is_stall(const struct judge *judge, const struct piece *piece)
{
	uint64_t stall_ns = judge->header->stall_ns;

	return stall_ns ? exceeds_limit(judge, piece, stall_ns) : is_unusually_long(judge, piece);
}

/* On a loaded thread, the jobs before and after a long sleep may be on its branch, and hide it. */
static void add_long_sleeps(const struct judge *judge, const struct piece *whole,
			    struct piece **out)
{
	const struct span *spans = judge->paths->profile->threads[judge->thread].spans;
	uint64_t last_ns;

	for (size_t first = whole->first_span, end; first < whole->end_span; first = end) {
		struct piece part = { first, first, spans[first].first_ns,
				      .follows_home = whole->follows_home };

		end = cluster_end(spans, first, &last_ns);
		piece_extend(&part, spans, end);
		part.length_ns = last_ns - part.start_ns + mean_round_ns(judge->header);
		part.is_stall = is_asleep(&part) && is_stall(judge, &part);
		if (part.is_stall)
			arrput(*out, part);
	}
}

/* A worker whose every job is long, and which is seldom idle, is just doing its job. */
static void excuse_long_jobs(struct piece *pieces, const struct home *home)
{
	uint64_t count = 0, samples = 0;

	array_for_each(piece, pieces) {
		count += piece->is_stall;
		samples += piece->is_stall ? piece->samples : 0;
	}
	if (home->rest == REST_EVENTS || home->departures >= 2 * count ||
	    home->samples >= 2 * samples)
		return;
	array_for_each(piece, pieces)
		piece->is_stall = false;
}

struct piece *pieces_find(struct paths *paths, thread_id thread, const struct home *home)
{
	struct judge judge = { paths, thread, profile_header_of(paths->profile, thread),
			       .home = home };

	if (paths->profile->threads[thread].folded || judge.header->is_imported)
		return NULL;

	AUTO_ARRAY struct piece *pieces = divide(paths, thread, home);
	struct piece *kept = NULL;
	survey(&judge, pieces);
	array_for_each(piece, pieces) {
		size_t count = arrlenu(kept);

		piece->is_stall = is_stall(&judge, piece);
		if (!piece->is_stall && piece->still)
			add_long_sleeps(&judge, piece, &kept);
		if (piece->is_stall || (piece->is_last && count == arrlenu(kept)))
			arrput(kept, *piece);
	}
	if (!judge.header->stall_ns)
		excuse_long_jobs(kept, home);
	return kept;
}
