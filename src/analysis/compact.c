#include "analysis/compact.h"

#include "base/clock.h"
#include "base/containers.h"
#include "pieces.h"

#include <string.h>

/* Longer than the pieces of work that are not stalls, so that those blur into their neighbours. */
#define FIRST_WINDOW_NS NS_PER_S
#define LONG_STAY_NS NS_PER_S

enum {
	EXACT_TAIL = 8,	    /* A thread's newest spans tell whether its last wait has lasted. */
	SPANS_A_MARK = 16,  /* Of the budget; a mark costs a window's places again. */
	TAILS_A_BUDGET = 8, /* All the tails together take about this part of it. */
	MIN_MARKS = 16,	    /* The longest stalls are kept whatever they cost. */
};

/* A stretch of one thread's time that keeps its ends: no window reaches into it. */
struct mark {
	thread_id thread;
	enum { MARK_LONG_STAY, MARK_STALL, MARK_UNFINISHED } rank;
	uint64_t first_ns, last_ns;
};

static struct mark mark_of_piece(const struct span *spans, thread_id thread,
				 const struct piece *piece)
{
	struct mark mark = { thread, piece->is_last ? MARK_UNFINISHED : MARK_STALL, piece->start_ns,
			     0 };

	for (size_t i = piece->first_span; i < piece->end_span; i++)
		mark.last_ns = MAX(mark.last_ns, spans[i].last_ns);
	return mark;
}

static void add_marks(struct paths *paths, thread_id thread, struct mark **marks)
{
	const struct span *spans = paths->profile->threads[thread].spans;
	struct home home = home_find(paths, thread);
	AUTO_ARRAY struct piece *pieces = pieces_find(paths, thread, &home);
	size_t unfinished = pieces && arrlast(pieces).is_last ? arrlast(pieces).first_span : 0;
	uint64_t last_ns;

	array_for_each(piece, pieces)
		if (piece->is_stall || piece->is_last)
			arrput(*marks, mark_of_piece(spans, thread, piece));
	for (size_t first = 0, end; first < arrlenu(spans); first = end) {
		end = cluster_end(spans, first, &last_ns);

		struct mark mark = { thread, MARK_LONG_STAY, spans[first].first_ns, last_ns };
		bool is_long = spans[first].moves <= 1 && last_ns - mark.first_ns >= LONG_STAY_NS;
		/* The hang detector shows what led up to a piece that turns into a stall. */
		if (first < unfinished && first + EXACT_TAIL >= unfinished)
			mark.rank = MARK_UNFINISHED;
		if (end == first + 1 && (is_long || mark.rank == MARK_UNFINISHED))
			arrput(*marks, mark);
	}
}

static int by_time(const void *a, const void *b)
{
	const struct mark *x = a, *y = b;

	return COMPARE(x->thread, y->thread)
		       ?: COMPARE(x->first_ns, y->first_ns) ?: COMPARE(y->last_ns, x->last_ns);
}

static int by_worth(const void *a, const void *b)
{
	const struct mark *x = a, *y = b;

	return COMPARE(y->rank, x->rank)
		       ?: COMPARE(y->last_ns - y->first_ns, x->last_ns - x->first_ns) ?: by_time(a, b);
}

/* Keeps the unfinished pieces, and the best `count` of the rest. */
static void trim_marks(struct mark *marks, size_t count)
{
	array_sort(marks, by_worth);
	array_for_each(mark, marks)
		count += mark->rank == MARK_UNFINISHED;
	if (count < arrlenu(marks))
		arrsetlen(marks, count);
	array_sort(marks, by_time);
}

struct merged_entry {
	struct place key;
	size_t value;
};

/* Appends `count` spans to `*out` with one for each place, which together form one cluster. */
static void merge(struct span **out, const struct span *spans, size_t count)
{
	struct merged_entry *index = NULL;
	size_t first = arrlenu(*out);
	uint64_t last_ns = 0;

	for (const struct span *span = spans; span < spans + count; span++) {
		struct merged_entry *known = hmgetp_null(index, span->place);
		struct span *into = known ? &(*out)[known->value] : NULL;

		last_ns = MAX(last_ns, span->last_ns);
		if (into && into->samples <= UINT32_MAX - span->samples) {
			into->last_ns = MAX(into->last_ns, span->last_ns);
			into->samples += span->samples;
			into->moves += span->moves;
		} else {
			hmput(index, span->place, arrlenu(*out));
			arrput(*out, *span);
		}
	}
	/* Else a piece at the window's edge would stand alone, without those that made it usual. */
	(*out)[first].last_ns = last_ns;
	hmfree(index);
}

/* The time before which spans are merged with one that starts at `ns`. Moves on through marks. */
static uint64_t window_end(uint64_t ns, uint64_t window_ns, thread_id thread,
			   const struct mark **next, const struct mark *end)
{
	uint64_t limit_ns = (ns / window_ns + 1) * window_ns;
	const struct mark *mark = *next;

	while (mark < end &&
	       (mark->thread < thread || (mark->thread == thread && mark->last_ns < ns)))
		mark++;
	*next = mark;
	if (mark == end || mark->thread != thread)
		return limit_ns;
	return MIN(limit_ns, mark->first_ns <= ns ? mark->last_ns + 1 : mark->first_ns);
}

static void merge_windows(struct profile *profile, const struct mark *marks, const size_t *tails,
			  uint64_t window_ns)
{
	const struct mark *next = marks, *marks_end = marks ? marks + arrlen(marks) : NULL;

	for (thread_id thread = 0; thread < arrlenu(profile->threads); thread++) {
		struct span *spans = profile->threads[thread].spans, *out = NULL;
		size_t count = arrlenu(spans), tail = tails[thread], first = 0;

		if (count <= tail)
			continue;
		for (size_t end = 0; first < count - tail; first = end) {
			uint64_t limit_ns = window_end(spans[first].first_ns, window_ns, thread,
						       &next, marks_end);
			uint64_t last_ns;

			do
				end = cluster_end(spans, end, &last_ns);
			while (end < count - tail && spans[end].first_ns < limit_ns);
			merge(&out, spans + first, end - first);
		}
		for (; first < count; first++)
			arrput(out, spans[first]);
		profile->span_count -= count - arrlenu(out);
		profile->threads[thread].spans = out;
		arrfree(spans);
	}
	profile->header.resolution_ns = window_ns;
}

/* How many of each thread's newest spans stay as they are. A busy thread's show what is usual. */
static size_t *exact_tails(const struct profile *profile, size_t budget)
{
	size_t *tails = xcalloc(arrlenu(profile->threads), sizeof(*tails));

	for (thread_id thread = 0; thread < arrlenu(profile->threads); thread++)
		tails[thread] = MAX(EXACT_TAIL, budget / TAILS_A_BUDGET *
							arrlenu(profile->threads[thread].spans) /
							MAX(profile->span_count, 1));
	return tails;
}

/* How many spans no merging can do without. */
static size_t least_spans(const struct profile *profile)
{
	size_t count = 0;

	for (thread_id thread = 0; thread < arrlenu(profile->threads); thread++) {
		struct visit *visits = visits_of_thread(profile, thread);

		count += hmlenu(visits) + MIN(arrlenu(profile->threads[thread].spans), EXACT_TAIL);
		hmfree(visits);
	}
	return count;
}

static struct mark *find_marks(const struct profile *profile)
{
	struct mark *marks = NULL;
	struct paths paths;

	paths_init(&paths, profile, false);
	for (thread_id thread = 0; thread < arrlenu(profile->threads); thread++)
		if (arrlen(profile->threads[thread].spans) > EXACT_TAIL)
			add_marks(&paths, thread, &marks);
	paths_deinit(&paths);
	return marks;
}

void profile_compact(struct profile *profile, size_t budget)
{
	size_t goal = budget / 2 + least_spans(profile) * 3 / 2;
	AUTO_FREE size_t *tails = exact_tails(profile, budget);
	size_t mark_count = MAX(budget / SPANS_A_MARK, MIN_MARKS);
	uint64_t window_ns = profile->header.resolution_ns ?: FIRST_WINDOW_NS;
	AUTO_ARRAY struct mark *marks = profile->span_count > goal ? find_marks(profile) : NULL;

	while (profile->span_count > goal) {
		trim_marks(marks, mark_count);
		merge_windows(profile, marks, tails, window_ns);
		if (window_ns <= profile->header.duration_ns)
			window_ns *= 2;
		else if (mark_count > MIN_MARKS)
			mark_count /= 2;
		else
			break;
	}
	profile->upkeep.compacted_spans = profile->span_count;
}
