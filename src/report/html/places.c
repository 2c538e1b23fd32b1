#include "places.h"

#include "analysis/words.h"
#include "base/containers.h"
#include "document.h"

static const char *const channel_names[CHANNEL_COUNT] = {
	[CHANNEL_RUNNING] = "running", [CHANNEL_RUNNABLE] = "runnable",
	[CHANNEL_LOCK] = "on a lock",  [CHANNEL_UNINTERRUPTIBLE] = "uninterruptible",
	[CHANNEL_STOPPED] = "stopped", [CHANNEL_SLEEPING] = "sleeping",
	[CHANNEL_IDLE] = "idle",       [CHANNEL_STATELESS] = "sampled",
};

static enum channel channel_of(struct findings *findings, thread_id thread, struct place place)
{
	const struct profile *profile = findings->paths.profile;
	static const enum channel by_state[STATE_COUNT] = {
		[STATE_RUNNING] = CHANNEL_RUNNING,
		[STATE_RUNNABLE] = CHANNEL_RUNNABLE,
		[STATE_SLEEPING] = CHANNEL_SLEEPING,
		[STATE_UNINTERRUPTIBLE] = CHANNEL_UNINTERRUPTIBLE,
		[STATE_STOPPED] = CHANNEL_STOPPED,
	};

	if (profile_header_of(profile, thread)->is_imported)
		return CHANNEL_STATELESS;
	if (findings_is_idle(findings, thread, place))
		return CHANNEL_IDLE;
	if (place.state != STATE_SLEEPING)
		return by_state[place.state];
	return profile_wait(profile, place.wait)->owner == OWNER_NONE ? CHANNEL_SLEEPING
								      : CHANNEL_LOCK;
}

/* A new array with each path's position in preorder. A caller's id is less than its callees'. */
static uint32_t *number_paths(const struct paths *paths)
{
	uint32_t count = (uint32_t)hmlen(paths->entries);
	AUTO_FREE uint32_t *descendants = XCNEWVEC(uint32_t, count);
	AUTO_FREE uint32_t *last_taken = XCNEWVEC(uint32_t, count);
	uint32_t *numbers = XCNEWVEC(uint32_t, count);

	for (path_id path = count - 1; path; path--)
		descendants[path_caller(paths, path)] += descendants[path] + 1;
	for (path_id path = 1; path < count; path++) {
		uint32_t *taken = &last_taken[path_caller(paths, path)];

		numbers[path] = last_taken[path] = *taken + 1;
		*taken += descendants[path] + 1;
	}
	return numbers;
}

static int compare_by_node(const void *a, const void *b, void *context)
{
	const struct page_places *places = context;
	uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;

	return COMPARE(places->node_of_path[places->map[i].path],
		       places->node_of_path[places->map[j].path])
		       ?: COMPARE(i, j);
}

static void number_places(struct page_places *places)
{
	uint32_t count = (uint32_t)hmlen(places->map);

	places->node_of_path = number_paths(&places->paths);
	for (uint32_t i = 0; i < count; i++)
		arrput(places->by_number, i);
	array_sort_with(places->by_number, compare_by_node, places);
	for (uint32_t i = 0; i < count; i++)
		places->map[places->by_number[i]].number = i;
}

void page_places_init(struct page_places *places, const struct profile *view,
		      struct findings *findings, bool lines)
{
	*places = (struct page_places){ .findings = findings };
	paths_init(&places->paths, view, lines);
	for (thread_id thread = 0; thread < arrlenu(view->threads); thread++) {
		array_for_each(span, view->threads[thread].spans) {
			struct page_place place = {
				.key = { span->place, channel_of(findings, thread, span->place) }
			};

			if (hmgeti(places->map, place.key) >= 0)
				continue;
			place.path = paths_of_stack(&places->paths, span->place.stack);
			hmputs(places->map, place);
		}
	}
	number_places(places);
}

void page_places_deinit(struct page_places *places)
{
	paths_deinit(&places->paths);
	hmfree(places->map);
	free(places->node_of_path);
	arrfree(places->by_number);
}

uint32_t page_places_number(struct page_places *places, thread_id thread, struct place place)
{
	struct page_place_key key = { place, channel_of(places->findings, thread, place) };

	return hmgetp(places->map, key)->number;
}

static void write_names(const struct paths *paths, struct json *json,
			const struct report_options *options)
{
	char **names = NULL;

	for (ptrdiff_t i = 0; i < hmlen(paths->labels); i++)
		arrput(names, frame_line_text(paths->profile, paths->labels[i].key, paths->lines));
	document_names(json, names, options);
	texts_destroy(names);
}

static void write_nodes(const struct page_places *places, struct json *json)
{
	const struct path *entries = places->paths.entries;
	AUTO_ARRAY path_id *nodes = NULL;

	arrsetlen(nodes, hmlenu(entries));
	for (path_id path = 0; path < hmlenu(entries); path++)
		nodes[places->node_of_path[path]] = path;
	JSON_COLUMN(json, "nodeDepths", path, nodes, entries[*path].depth);
	JSON_COLUMN(json, "nodeNames", path, nodes, entries[*path].key.label);
}

static void write_waits(const struct page_places *places, struct json *json)
{
	const struct profile *view = places->paths.profile;
	AUTO_FREE uint32_t *numbers = XCNEWVEC(uint32_t, hmlenu(view->waits));
	uint32_t count = 0;

	json_begin_array(json, "waits");
	json_string(json, NULL, "");
	array_for_each(i, places->by_number) {
		wait_id wait = places->map[*i].key.place.wait;

		if (!wait || numbers[wait])
			continue;
		numbers[wait] = ++count;
		json_string_take(json, NULL, wait_text(view, wait));
	}
	json_end_array(json);
	JSON_COLUMN(json, "placeWaits", i, places->by_number,
		    numbers[places->map[*i].key.place.wait]);
}

void page_places_write(const struct page_places *places, struct json *json,
		       const struct report_options *options)
{
	const struct page_place *map = places->map;

	write_names(&places->paths, json, options);
	write_nodes(places, json);
	json_begin_array(json, "channels");
	for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
		json_string(json, NULL, channel_names[channel]);
	json_end_array(json);
	JSON_COLUMN(json, "placeNodes", i, places->by_number, places->node_of_path[map[*i].path]);
	JSON_COLUMN(json, "placeChannels", i, places->by_number, map[*i].key.channel);
	write_waits(places, json);
}
