#include "recent.h"

#include "analysis/words.h"
#include "base/containers.h"

#include <string.h>

/* A running thread's samples can be settled a few rounds late, so it takes more to have ended. */
enum { ENDED_AFTER_ROUNDS = 20 };

static uint64_t portion(uint64_t count, uint64_t part, uint64_t whole)
{
	return (uint64_t)((double)count * (double)part / (double)whole + 0.5);
}

/* A span's part from `from_ns` on, with times that count from there. */
static struct span cut_span(struct span span, uint64_t from_ns)
{
	if (span.first_ns < from_ns) {
		uint64_t kept_ns = span.last_ns - from_ns, whole_ns = span.last_ns - span.first_ns;

		span.samples = (uint32_t)MAX(portion(span.samples, kept_ns, whole_ns), 1);
		/* A move at its start alone is how the thread came to be here. */
		span.moves = span.moves > 1 ? (uint32_t)portion(span.moves, kept_ns, whole_ns) : 0;
		span.first_ns = from_ns;
	}
	span.first_ns -= from_ns;
	span.last_ns -= from_ns;
	return span;
}

static struct span *spans_since(const struct span *spans, uint64_t from_ns, uint64_t resolution_ns)
{
	struct span *kept = NULL;
	size_t first = arrlenu(spans);

	while (first && spans[first - 1].last_ns + resolution_ns >= from_ns)
		first--;
	for (size_t i = first; i < arrlenu(spans); i++)
		if (spans[i].last_ns >= from_ns)
			arrput(kept, cut_span(spans[i], from_ns));
	return kept;
}

static void take_window(struct profile *window, const struct profile *profile, uint64_t length_ns)
{
	struct profile_header *header = &window->header;
	uint64_t whole_ns = profile->header.duration_ns;
	uint64_t from_ns = whole_ns - MIN(length_ns, whole_ns);

	*window = *profile;
	window->threads = NULL;
	window->span_count = 0;
	if (from_ns) {
		header->start_unix_ns += from_ns;
		header->duration_ns = length_ns;
		header->rounds = MAX(portion(header->rounds, length_ns, whole_ns), 1);
	}
	array_for_each(thread, profile->threads) {
		arrput(window->threads, *thread);
		arrlast(window->threads).spans =
			spans_since(thread->spans, from_ns, header->resolution_ns);
		window->span_count += arrlenu(arrlast(window->threads).spans);
	}
}

static struct thread_row sum_up(const struct profile *view, thread_id thread)
{
	const struct profile_header *header = &view->header;
	struct thread_row row = { .thread = thread, .tid = view->threads[thread].tid };
	uint64_t last_ns = 0;

	array_for_each(span, view->threads[thread].spans) {
		row.samples += span->samples;
		row.states[span->place.state] += span->samples;
		row.moves += span->moves;
		if (span->last_ns >= last_ns) {
			last_ns = span->last_ns;
			row.place = span->place;
		}
	}
	row.ended = last_ns + ENDED_AFTER_ROUNDS * header->duration_ns / MAX(header->rounds, 1) <
		    header->duration_ns;
	return row;
}

static void make_rows(struct recent *recent)
{
	const struct profile *view = &recent->view;
	AUTO_FREE uint32_t *urgency = XCNEWVEC(uint32_t, arrlenu(view->threads));

	array_for_each(finding, recent->findings.list) {
		array_for_each(thread, finding->behind)
			urgency[*thread] = MAX(urgency[*thread], 1);
		array_for_each(sighting, finding->threads)
			urgency[sighting->thread] = 2;
	}
	for (thread_id thread = 0; thread < arrlenu(view->threads); thread++) {
		if (!arrlen(view->threads[thread].spans))
			continue;
		arrput(recent->rows, sum_up(view, thread));
		arrlast(recent->rows).urgency = urgency[thread];
	}
}

void recent_init(struct recent *recent, const struct profile *profile, uint64_t length_ns,
		 const struct filter *filter)
{
	*recent = (struct recent){ 0 };
	take_window(&recent->window, profile, length_ns);
	filter_view_init(&recent->view, &recent->window, filter);
	findings_init(&recent->findings, &recent->window, filter);
	make_rows(recent);
}

void recent_deinit(struct recent *recent)
{
	arrfree(recent->rows);
	findings_deinit(&recent->findings);
	filter_view_deinit(&recent->view);
	array_for_each(thread, recent->window.threads)
		arrfree(thread->spans);
	arrfree(recent->window.threads);
}

static void borrow_tables(struct profile *view, const struct profile *profile)
{
	struct profile own = *view;

	*view = *profile;
	view->header = own.header;
	view->threads = own.threads;
	view->span_count = own.span_count;
	view->shares_threads = own.shares_threads;
}

void recent_follow(struct recent *recent, const struct profile *profile)
{
	borrow_tables(&recent->window, profile);
	borrow_tables(&recent->view, profile);
}

static int compare_by_tid(const void *a, const void *b, void *view __attribute__((unused)))
{
	const struct thread_row *x = a, *y = b;

	return COMPARE(x->tid, y->tid) ?: COMPARE(x->thread, y->thread);
}

static int compare_by_name(const void *a, const void *b, void *view)
{
	const struct thread_row *x = a, *y = b;

	return strverscmp(thread_title(view, x->thread), thread_title(view, y->thread))
		       ?: compare_by_tid(a, b, view);
}

static int compare_by_cpu(const void *a, const void *b, void *view)
{
	const struct thread_row *x = a, *y = b;

	return COMPARE(y->states[STATE_RUNNING], x->states[STATE_RUNNING])
		       ?: compare_by_tid(a, b, view);
}

static int compare_by_activity(const void *a, const void *b, void *view)
{
	const struct thread_row *x = a, *y = b;

	if (x->urgency != y->urgency)
		return COMPARE(y->urgency, x->urgency);
	return COMPARE(y->samples - y->states[STATE_SLEEPING],
		       x->samples - x->states[STATE_SLEEPING])
		       ?: COMPARE(y->moves > 1, x->moves > 1)
				  ?: compare_by_tid(a, b, view);
}

static const struct {
	const char *name;
	int (*compare)(const void *, const void *, void *);
} orders[ORDER_COUNT] = {
	[ORDER_ACTIVITY] = { "activity", compare_by_activity },
	[ORDER_CPU] = { "CPU", compare_by_cpu },
	[ORDER_NAME] = { "name", compare_by_name },
	[ORDER_TID] = { "TID", compare_by_tid },
};

void recent_sort(struct recent *recent, enum thread_order order)
{
	array_sort_with(recent->rows, orders[order].compare, &recent->view);
}

const char *thread_order_name(enum thread_order order)
{
	return orders[order].name;
}
