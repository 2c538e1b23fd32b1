#include "spots.h"

#include "base/containers.h"

/* A spot has at least this part of the time, so they all fit a screen. */
enum { PARTS = 10 };

struct function_samples {
	struct function_key {
		label_id function, call;
	} key;
	uint64_t value;
};

void spots_init(struct spots *spots, const struct paths *paths)
{
	size_t count = hmlenu(paths->entries);

	*spots = (struct spots){ xcalloc(count, sizeof(*spots->samples)),
				 xcalloc(count, sizeof(*spots->callers)), 0 };
}

void spots_deinit(struct spots *spots)
{
	free(spots->samples);
	free(spots->callers);
}

static struct function_key function_of(const struct paths *paths, path_id site)
{
	const struct path *path = &paths->entries[site];

	return (struct function_key){ paths->entries[path->own].key.label, path->key.label };
}

/* Takes the samples of hot functions out of the sums, and marks their sites. */
static void set_hot_aside(struct spots *spots, const struct paths *paths, bool *is_hot)
{
	struct function_samples *functions = NULL;

	for (path_id site = 1; site < hmlenu(paths->entries); site++) {
		if (spots->samples[site]) {
			struct function_key key = function_of(paths, site);
			uint64_t samples = hmget(functions, key) + spots->samples[site];

			hmput(functions, key, samples);
		}
	}
	for (path_id site = 1; site < hmlenu(paths->entries); site++) {
		is_hot[site] = spots->samples[site] &&
			       hmget(functions, function_of(paths, site)) * PARTS >= spots->total;
		spots->samples[site] = is_hot[site] ? 0 : spots->samples[site];
	}
	hmfree(functions);
}

void spots_settle(struct spots *spots, const struct paths *paths)
{
	path_id count = (path_id)hmlen(paths->entries);
	AUTO_FREE bool *is_hot = xcalloc(count, sizeof(*is_hot));

	set_hot_aside(spots, paths, is_hot);
	for (path_id path = count; path-- > 1;) {
		path_id caller = path_caller(paths, path);
		/* Above a thread's first function there is nothing more to say. */
		bool is_top = !paths->entries[caller].own;

		if (is_top || (!path_in_plumbing(paths, path) &&
			       spots->samples[path] * PARTS >= spots->total))
			spots->callers[path] = path;
		else
			spots->samples[caller] += spots->samples[path];
	}
	for (path_id path = 1; path < count; path++)
		spots->callers[path] =
			spots->callers[path] ?: spots->callers[path_caller(paths, path)];
	for (path_id path = 1; path < count; path++)
		spots->callers[path] = is_hot[path] ? 0 : spots->callers[path];
}
