/* Gathers the stalls of all threads into one finding for each place. */
#include "inquiry.h"

#include "median.h"
#include "pieces.h"

struct stall {
	thread_id thread;
	struct piece piece;
	struct stall_key {
		uint32_t recording;
		path_id site;
		uint32_t busy;
	} key;
};

struct gathering {
	struct stall_key key;
	struct stall *value;
};

static void add_thread_stalls(struct inquiry *inquiry, thread_id thread, uint64_t since_ns,
			      struct stall **stalls)
{
	struct paths *paths = inquiry->paths;
	AUTO_ARRAY struct piece *pieces = pieces_find(paths, thread, &inquiry->homes[thread]);

	array_for_each(piece, pieces) {
		if (!piece->is_stall || piece->start_ns + piece->length_ns < since_ns ||
		    (piece->is_last && inquiry->deadlocked[thread]))
			continue;

		struct visit *visits = NULL;
		piece_visits(inquiry->profile, thread, piece, &visits);

		struct place place = visits_typical(paths, visits);
		struct stall_key key = { recording_of(inquiry->profile, thread),
					 paths_site_of(paths, place.stack),
					 state_is_busy(place.state) };
		if (key.busy && paths->entries[key.site].own)
			key.site = paths->entries[key.site].own;
		arrput(*stalls, ((struct stall){ thread, *piece, key }));
		hmfree(visits);
	}
}

/* Samples of the same busy work agree to a different depth each time: take the shallowest. */
static struct gathering *gather(const struct paths *paths, const struct stall *stalls)
{
	struct gathering *keys = NULL, *gatherings = NULL;

	array_for_each(stall, stalls)
		hmput(keys, stall->key, NULL);
	array_for_each(stall, stalls) {
		struct stall_key key = stall->key;

		for (struct stall_key above = key; above.busy && above.site;
		     above.site = path_caller(paths, above.site))
			if (hmgeti(keys, above) >= 0)
				key = above;

		struct stall *members = hmget(gatherings, key);
		arrput(members, *stall);
		hmput(gatherings, key, members);
	}
	hmfree(keys);
	return gatherings;
}

static int by_start(const void *a, const void *b)
{
	const struct stay *x = a, *y = b;

	return COMPARE(x->start_ns, y->start_ns) ?: COMPARE(x->length_ns, y->length_ns);
}

/* The usual gap, if three in four are within a fifth of it. */
static uint64_t period_of(const struct stay *stays)
{
	AUTO_ARRAY uint64_t *gaps = NULL;
	size_t regular = 0;

	for (size_t i = 1; i < arrlenu(stays); i++)
		arrput(gaps, stays[i].start_ns - stays[i - 1].start_ns);
	if (!gaps)
		return 0;

	uint64_t usual_ns = median(gaps);
	array_for_each(gap, gaps)
		regular += MAX(*gap, usual_ns) - MIN(*gap, usual_ns) <= usual_ns / 5;
	return 4 * regular >= 3 * arrlenu(gaps) ? usual_ns : 0;
}

static void measure(struct finding *finding, const struct stall *stalls,
		    const struct profile_header *header)
{
	AUTO_ARRAY uint64_t *lengths = NULL;

	array_for_each(stall, stalls) {
		struct stay stay = { stall->piece.start_ns, stall->piece.length_ns };
		bool ongoing = stall->piece.is_last &&
			       lasts_to_end(header, stay.start_ns + stay.length_ns);

		arrput(finding->stays, stay);
		finding->longest_ns = MAX(finding->longest_ns, stay.length_ns);
		finding->ongoing = finding->ongoing || ongoing;
		if (!ongoing)
			arrput(lengths, stay.length_ns);
	}
	array_sort(finding->stays, by_start);
	finding->start_ns = finding->stays[0].start_ns;
	finding->length_ns = lengths ? median(lengths) : finding->longest_ns;
	finding->period_ns = period_of(finding->stays);
}

/* The stalls are in the order of their threads. */
static struct finding finding_of(struct inquiry *inquiry, const struct stall *stalls)
{
	struct finding finding = { FINDING_STALL, .idle = inquiry->homes[stalls->thread].place };
	struct visit *visits = NULL;

	for (size_t i = 0; i < arrlenu(stalls); i++) {
		thread_id thread = stalls[i].thread;

		piece_visits(inquiry->profile, thread, &stalls[i].piece, &visits);
		if (i + 1 == arrlenu(stalls) || stalls[i + 1].thread != thread) {
			struct sighting sighting = { thread,
						     visits_typical(inquiry->paths, visits) };

			arrput(finding.threads, sighting);
			hmfree(visits);
		}
	}
	measure(&finding, stalls, profile_header_of(inquiry->profile, stalls->thread));
	finding.holder = holder_meanwhile(inquiry, stalls->thread, finding.threads->place.wait);
	return finding;
}

static struct stall *stalls_since(struct inquiry *inquiry, uint64_t since_ns)
{
	struct stall *stalls = NULL;

	for (thread_id thread = 0; thread < arrlenu(inquiry->profile->threads); thread++)
		if (arrlen(inquiry->view.threads[thread].spans))
			add_thread_stalls(inquiry, thread, since_ns, &stalls);
	return stalls;
}

void find_recent_stalls(struct inquiry *inquiry, uint64_t since_ns)
{
	AUTO_ARRAY struct stall *stalls = stalls_since(inquiry, since_ns);
	AUTO_ARRAY struct stall *one = NULL;

	array_for_each(stall, stalls) {
		array_clear(one);
		arrput(one, *stall);
		arrput(inquiry->list, finding_of(inquiry, one));
	}
}

void find_stalls(struct inquiry *inquiry)
{
	AUTO_ARRAY struct stall *stalls = stalls_since(inquiry, 0);
	struct gathering *gatherings = gather(inquiry->paths, stalls);
	for (ptrdiff_t i = 0; i < hmlen(gatherings); i++) {
		arrput(inquiry->list, finding_of(inquiry, gatherings[i].value));
		arrfree(gatherings[i].value);
	}
	hmfree(gatherings);
}
