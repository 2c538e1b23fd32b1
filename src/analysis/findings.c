#include "analysis/findings.h"

#include "base/containers.h"
#include "inquiry.h"

static void inquiry_init(struct inquiry *inquiry, struct paths *paths, const struct filter *filter)
{
	const struct profile *profile = paths->profile;
	size_t count = arrlenu(profile->threads);

	*inquiry = (struct inquiry){
		.profile = profile,
		.paths = paths,
		.homes = xcalloc(count, sizeof(*inquiry->homes)),
		.deadlocked = xcalloc(count, sizeof(*inquiry->deadlocked)),
	};
	filter_view_init(&inquiry->view, profile, filter ?: &(struct filter){ 0 });
	index_tasks(inquiry);
	for (thread_id thread = 0; thread < count; thread++)
		if (arrlen(inquiry->view.threads[thread].spans) && !profile->header.is_imported)
			inquiry->homes[thread] = home_find(paths, thread);
}

static void inquiry_deinit(struct inquiry *inquiry)
{
	filter_view_deinit(&inquiry->view);
	free(inquiry->homes);
	free(inquiry->deadlocked);
	hmfree(inquiry->tasks);
}

static void finding_deinit(struct finding *finding)
{
	arrfree(finding->threads);
	arrfree(finding->behind);
	arrfree(finding->stays);
}

static bool view_has_sample(const struct profile *view, thread_id thread, struct stay stay)
{
	array_for_each(span, view->threads[thread].spans)
		if (span->last_ns >= stay.start_ns &&
		    span->first_ns <= stay.start_ns + stay.length_ns)
			return true;
	return false;
}

/* Whether any sample of it passes the filter. */
static bool is_in_view(const struct inquiry *inquiry, const struct finding *finding)
{
	const struct profile *view = &inquiry->view;
	struct stay stay = { finding->start_ns, finding->length_ns };

	if (view->shares_threads)
		return true;
	if (finding->stays) {
		/* Its length takes in a round's interval, and so might reach the next sample. */
		stay = finding->stays[0];
		stay.length_ns /= 2;
	}
	array_for_each(sighting, finding->threads)
		if (view_has_sample(view, sighting->thread, stay))
			return true;
	array_for_each(thread, finding->behind)
		if (view_has_sample(view, *thread, stay))
			return true;
	return false;
}

/* The time lost, in all. */
static double gravity(const struct finding *finding)
{
	double total_ns = 0;

	if (!finding->stays)
		return (double)(arrlen(finding->threads) + arrlen(finding->behind));
	array_for_each(stay, finding->stays)
		total_ns += (double)stay->length_ns;
	return total_ns;
}

static int by_gravity(const void *a, const void *b)
{
	const struct finding *x = a, *y = b;

	return COMPARE(x->kind, y->kind)
		       ?: COMPARE(gravity(y), gravity(x))
			  ?: COMPARE(x->threads->thread, y->threads->thread)
			     ?: COMPARE(x->start_ns, y->start_ns);
}

static struct finding *take_list(struct inquiry *inquiry)
{
	struct finding *list = NULL;

	array_for_each(finding, inquiry->list) {
		if (finding->kind != FINDING_STALL)
			finding->holder.thread = NO_THREAD;
		if (is_in_view(inquiry, finding))
			arrput(list, *finding);
		else
			finding_deinit(finding);
	}
	arrfree(inquiry->list);
	array_sort(list, by_gravity);
	return list;
}

void findings_init(struct findings *findings, const struct profile *profile,
		   const struct filter *filter)
{
	struct inquiry inquiry;

	paths_init(&findings->paths, profile, false);
	inquiry_init(&inquiry, &findings->paths, filter);
	find_lasting_waits(&inquiry);
	find_stalls(&inquiry);
	findings->list = take_list(&inquiry);
	homes_compare(inquiry.paths, inquiry.homes, arrlenu(profile->threads));
	findings->places = profile->header.is_imported ? NULL : rank_places(&inquiry);
	findings->homes = TAKE(inquiry.homes);
	inquiry_deinit(&inquiry);
}

void findings_deinit(struct findings *findings)
{
	array_for_each(place, findings->places)
		arrfree(place->threads);
	arrfree(findings->places);
	free(findings->homes);
	finding_list_destroy(findings->list);
	paths_deinit(&findings->paths);
}

bool findings_is_idle(struct findings *findings, thread_id thread, struct place place)
{
	return !state_is_busy(place.state) && !findings->homes[thread].is_deep &&
	       place_rest(&findings->paths, place) > REST_INPUT &&
	       home_covers(&findings->paths, &findings->homes[thread], place);
}

struct finding *finding_list_recent(struct paths *paths, const struct filter *filter,
				    uint64_t since_ns)
{
	struct inquiry inquiry;

	inquiry_init(&inquiry, paths, filter);
	find_lasting_waits(&inquiry);
	find_recent_stalls(&inquiry, since_ns);

	struct finding *list = take_list(&inquiry);
	inquiry_deinit(&inquiry);
	return list;
}

void finding_list_destroy(struct finding *list)
{
	array_for_each(finding, list)
		finding_deinit(finding);
	arrfree(list);
}
