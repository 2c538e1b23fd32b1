#include "visits.h"

#include "base/clock.h"
#include "base/containers.h"

void visits_add(struct visit **visits, struct place place, uint64_t samples, uint64_t moves)
{
	struct visit *known = hmgetp_null(*visits, place);

	if (known) {
		known->samples += samples;
		known->moves += moves;
	} else {
		hmputs(*visits, ((struct visit){ place, samples, moves }));
	}
}

struct visit *visits_of_thread(const struct profile *profile, thread_id thread)
{
	struct visit *visits = NULL;

	array_for_each(span, profile->threads[thread].spans)
		visits_add(&visits, span->place, span->samples, span->moves);
	return visits;
}

struct site_samples {
	path_id key;
	uint64_t value;
};

/* The commonest visit at the commonest site. */
static struct place commonest(struct paths *paths, const struct visit *visits)
{
	struct site_samples *sites = NULL;
	const struct visit *best = NULL;
	uint64_t best_site_samples = 0;

	for (ptrdiff_t i = 0; i < hmlen(visits); i++) {
		path_id site = paths_site_of(paths, visits[i].key.stack);
		uint64_t samples = hmget(sites, site) + visits[i].samples;

		hmput(sites, site, samples);
	}
	for (ptrdiff_t i = 0; i < hmlen(visits); i++) {
		uint64_t samples = hmget(sites, paths_site_of(paths, visits[i].key.stack));

		if (!best || (COMPARE(samples, best_site_samples)
				      ?: COMPARE(visits[i].samples, best->samples)) > 0) {
			best = &visits[i];
			best_site_samples = samples;
		}
	}
	hmfree(sites);
	return best ? best->key : (struct place){ 0 };
}

struct place visits_typical(struct paths *paths, const struct visit *visits)
{
	struct place place = commonest(paths, visits);
	path_id site = paths_site_of(paths, place.stack);
	uint32_t depth = paths->entries[site].depth;
	AUTO_FREE uint64_t *parting = xcalloc(depth + 1, sizeof(*parting));
	uint64_t total = 0, busy = 0;

	for (ptrdiff_t i = 0; i < hmlen(visits); i++) {
		path_id common =
			paths_common(paths, site, paths_site_of(paths, visits[i].key.stack));

		parting[paths->entries[common].depth] += visits[i].samples;
		total += visits[i].samples;
		busy += state_is_busy(visits[i].key.state) ? visits[i].samples : 0;
	}
	if (2 * parting[depth] > total || !depth)
		return place;

	for (uint64_t shared = parting[depth]; depth > 1 && 2 * shared <= total;)
		shared += parting[--depth];
	place.stack = paths_cut_stack(paths, place.stack, depth);
	return 2 * busy > total ? (struct place){ place.stack, 0, STATE_RUNNING } : place;
}

size_t cluster_end(const struct span *spans, size_t first, uint64_t *last_ns)
{
	size_t end = first;

	*last_ns = spans[first].last_ns;
	while (++end < arrlenu(spans) && spans[end].first_ns <= *last_ns)
		*last_ns = MAX(*last_ns, spans[end].last_ns);
	return end;
}

bool lasts_to_end(const struct profile_header *header, uint64_t last_ns)
{
	/* The last round comes up to two intervals before the end, and may be late. */
	return last_ns + 3 * mean_round_ns(header) + 50 * NS_PER_MS >= header->duration_ns;
}
