/*
 * Chrome's trace events, for Perfetto. Each thread has a track, on which a function is a slice for
 * as long as consecutive samples hold it. Under the innermost lies what the thread waited for.
 */
#include "report/formats.h"

#include "../words.h"
#include "analysis/words.h"
#include "base/clock.h"
#include "base/containers.h"
#include "frames.h"

/* Above any id that Linux gives, for tracks whose own would not tell them apart. */
#define FIRST_MADE_UP_ID (UINT64_C(1) << 22)

/* How long to draw a sample that has no length, as in a dump. */
#define NOMINAL_SAMPLE_US 1000

struct track {
	struct json *json;
	struct paths *paths;
	uint64_t pid, tid;
	uint64_t now_us; /* Where the last slice ends. */
	path_id open;	 /* Its functions have begun and not ended. */
	label_id *labels;
};

struct interval {
	uint64_t start_us, end_us;
};

/* Leaves the event's object open. */
static void begin_event(const struct track *track, const char *phase, const char *name)
{
	json_begin_object(track->json, NULL);
	json_string(track->json, "ph", phase);
	json_string(track->json, "name", name);
	json_count(track->json, "pid", track->pid);
	json_count(track->json, "tid", track->tid);
}

static void write_name(const struct track *track, const char *what, const char *name)
{
	begin_event(track, "M", what);
	json_begin_object(track->json, "args");
	json_string(track->json, "name", name);
	json_end_object(track->json);
	json_end_object(track->json);
}

static void write_edge(const struct track *track, const char *phase, const char *category,
		       const char *name)
{
	begin_event(track, phase, name);
	json_string(track->json, "cat", category);
	json_count(track->json, "ts", track->now_us);
	json_end_object(track->json);
}

static void write_frame_edge(const struct track *track, const char *phase,
			     const struct label *label)
{
	AUTO_FREE char *name =
		frame_line_text(track->paths->profile, label->key, track->paths->lines);

	write_edge(track, phase, frame_kind_word(label->kind), name);
}

static void move_to(struct track *track, path_id path)
{
	const struct paths *paths = track->paths;
	path_id common = paths_common(paths, track->open, path);

	for (; track->open != common; track->open = path_caller(paths, track->open))
		write_frame_edge(track, "E", path_label(paths, track->open));
	path_labels(paths, path, &track->labels);
	for (size_t i = paths->entries[common].depth; i < arrlenu(track->labels); i++)
		write_frame_edge(track, "B", &paths->labels[track->labels[i]]);
	track->open = path;
}

static void write_span(struct track *track, struct place place, struct interval interval)
{
	AUTO_FREE char *waiting =
		place.state == STATE_RUNNING ? NULL : place_text(track->paths->profile, place);

	if (interval.start_us > track->now_us) {
		move_to(track, 0);
		track->now_us = interval.start_us;
	}
	move_to(track, paths_of_stack(track->paths, place.stack));
	if (waiting)
		write_edge(track, "B", state_word(place.state), waiting);
	track->now_us = MAX(interval.end_us, track->now_us + 1);
	if (waiting)
		write_edge(track, "E", state_word(place.state), waiting);
}

/* Merged recordings share the axis of wall-clock time. */
static uint64_t origin_us(const struct profile *profile, const struct profile_header *header)
{
	return header->start_unix_ns
		       ? (header->start_unix_ns - profile->header.start_unix_ns) / NS_PER_US
		       : 0;
}

/* `span` is among the thread's own, so that a filter does not stretch it over those it drops. */
static struct interval interval_of(const struct profile *profile, thread_id id,
				   const struct span *span, uint64_t now_us)
{
	const struct profile_thread *thread = &profile->threads[id];
	const struct profile_header *header = profile_header_of(profile, id);
	uint64_t sample_us = sample_length_ns(header) / NS_PER_US ?: NOMINAL_SAMPLE_US;
	uint64_t origin = origin_us(profile, header);
	uint64_t start_us = origin + span->first_ns / NS_PER_US;
	uint64_t last_us = origin + span->last_ns / NS_PER_US;

	/* Where order is not known, spans lie end to end, at their true lengths. */
	if (thread->folded || header->resolution_ns || header->is_imported) {
		start_us = MAX(start_us, now_us);
		return (struct interval){ start_us, start_us + span->samples * sample_us };
	}

	/* Rounds are jittered; but a longer silence than this is a gap, and is drawn as one. */
	uint64_t next_us = span == &arrlast(thread->spans) ? UINT64_MAX
							   : origin + span[1].first_ns / NS_PER_US;
	return (struct interval){ start_us, next_us <= last_us + 3 * sample_us
						    ? next_us
						    : last_us + sample_us };
}

static void write_spans(struct track *track, const struct profile *whole, thread_id id)
{
	const struct span *own = whole->threads[id].spans;

	track->now_us = 0;
	array_for_each(kept, track->paths->profile->threads[id].spans) {
		while (own->first_ns != kept->first_ns || !place_equal(own->place, kept->place))
			own++;
		write_span(track, kept->place, interval_of(whole, id, own++, track->now_us));
	}
	move_to(track, 0);
}

struct taken_id {
	uint64_t key;
};

/* The real id, the first time that it is asked for. Ids recur across hosts, and in a long run. */
static uint64_t unique_id(struct taken_id **taken, pid_t id, uint32_t index)
{
	struct taken_id real = { (uint32_t)id };

	if (!id || real.key >= FIRST_MADE_UP_ID || hmgeti(*taken, real.key) >= 0)
		return FIRST_MADE_UP_ID + index;
	hmputs(*taken, real);
	return real.key;
}

static void write_tracks(struct track *track, const struct profile *whole)
{
	const struct profile *view = track->paths->profile;
	AUTO_FREE uint64_t *pids = XCNEWVEC(uint64_t, arrlenu(view->processes));
	struct taken_id *taken_pids = NULL, *taken_tids = NULL;

	for (thread_id id = 0; id < arrlenu(view->threads); id++) {
		const struct profile_thread *thread = &view->threads[id];
		const struct profile_process *process = &view->processes[thread->process];
		bool is_new = !pids[thread->process];

		if (!arrlen(thread->spans))
			continue;
		if (is_new)
			pids[thread->process] =
				unique_id(&taken_pids, process->pid,
					  (uint32_t)arrlen(view->threads) + thread->process);
		track->pid = pids[thread->process];
		track->tid = unique_id(&taken_tids, thread->folded ? 0 : thread->tid, id);
		if (is_new)
			write_name(track, "process_name",
				   profile_string(view, process->title ?: process->name));

		AUTO_FREE char *name = track->tid == (uint64_t)thread->tid || !thread->tid
					       ? xstrdup(profile_string(view, thread->name))
					       : thread_text(view, id);
		write_name(track, "thread_name", name);
		write_spans(track, whole, id);
	}
	hmfree(taken_pids);
	hmfree(taken_tids);
}

void report_write_trace(const struct profile *profile, const struct report_options *options,
			FILE *out)
{
	struct profile view;
	struct paths paths;
	struct json json;
	struct track track = { .json = &json, .paths = &paths };

	filter_view_init(&view, profile, &options->filter);
	paths_init(&paths, &view, options->lines);
	json_init(&json, out, JSON_COMPACT);
	json_begin_object(&json, NULL);
	json_string(&json, "displayTimeUnit", "ms");
	json_begin_array(&json, "traceEvents");
	write_tracks(&track, profile);
	json_end_array(&json);
	json_end_object(&json);
	json_deinit(&json);
	arrfree(track.labels);
	paths_deinit(&paths);
	filter_view_deinit(&view);
}
