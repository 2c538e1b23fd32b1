/* speedscope's file: one sampled profile for each thread or group, in the order of time. */
#include "report/formats.h"

#include "../words.h"
#include "analysis/heading.h"
#include "analysis/words.h"
#include "base/containers.h"
#include "frames.h"

static bool has_times(const struct profile *profile, const thread_id *threads)
{
	array_for_each(thread, threads)
		if (sample_length_ns(profile_header_of(profile, *thread)) == 0)
			return false;
	return true;
}

/* Frames are numbered as the labels are, less the empty one. */
static void write_samples(struct json *json, struct paths *paths, const thread_id *threads)
{
	AUTO_ARRAY label_id *labels = NULL;

	json_begin_array(json, "samples");
	array_for_each(thread, threads) {
		array_for_each(span, paths->profile->threads[*thread].spans) {
			path_labels(paths, paths_of_stack(paths, span->place.stack), &labels);
			json_begin_array(json, NULL);
			array_for_each(label, labels)
				json_count(json, NULL, *label - 1);
			json_end_array(json);
		}
	}
	json_end_array(json);
}

static void write_weights(struct json *json, const struct profile *profile,
			  const thread_id *threads)
{
	bool timed = has_times(profile, threads);
	uint64_t total = 0;

	json_string(json, "unit", timed ? "nanoseconds" : "none");
	json_begin_array(json, "weights");
	array_for_each(thread, threads) {
		uint64_t each = timed ? sample_length_ns(profile_header_of(profile, *thread)) : 1;

		array_for_each(span, profile->threads[*thread].spans) {
			json_count(json, NULL, span->samples * each);
			total += span->samples * each;
		}
	}
	json_end_array(json);
	json_count(json, "startValue", 0);
	json_count(json, "endValue", total);
}

static void write_profiles(struct json *json, struct paths *paths, enum report_group grouping)
{
	struct thread_group *groups =
		thread_groups_create(paths, grouping == GROUP_IDENTICAL ? GROUP_THREAD : grouping);

	json_begin_array(json, "profiles");
	array_for_each(group, groups) {
		AUTO_FREE char *name = threads_text(paths->profile, group->threads);

		json_begin_object(json, NULL);
		json_string(json, "type", "sampled");
		json_string(json, "name", name);
		write_weights(json, paths->profile, group->threads);
		write_samples(json, paths, group->threads);
		json_end_object(json);
	}
	json_end_array(json);
	thread_groups_destroy(groups);
}

static void write_frames(struct json *json, const struct paths *paths)
{
	json_begin_object(json, "shared");
	json_begin_array(json, "frames");
	for (ptrdiff_t i = 1; i < hmlen(paths->labels); i++) {
		json_begin_object(json, NULL);
		json_frame_line(json, "name", paths->profile, paths->labels[i].key);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void report_write_speedscope(const struct profile *profile, const struct report_options *options,
			     FILE *out)
{
	AUTO_FREE char *title = profile_title(profile);
	struct profile view;
	struct paths paths;
	struct json json;

	filter_view_init(&view, profile, &options->filter);
	paths_init(&paths, &view, options->lines);
	json_init(&json, out, JSON_COMPACT);
	json_begin_object(&json, NULL);
	json_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_string(&json, "exporter", "wallprof@" WALLPROF_VERSION);
	json_string(&json, "name", title);
	write_profiles(&json, &paths, options->group);
	write_frames(&json, &paths);
	json_end_object(&json);
	json_deinit(&json);
	paths_deinit(&paths);
	filter_view_deinit(&view);
}
