/* `-f json`: the findings and every thread's stacks, for scripts. See docs/formats.md. */
#include "report/formats.h"

#include "../words.h"
#include "analysis/findings.h"
#include "analysis/heading.h"
#include "analysis/words.h"
#include "base/clock.h"
#include "base/containers.h"
#include "frames.h"

#include <inttypes.h>

enum { WHERE_COLUMNS = 200 }; /* Scripts have no screen, but this is a summary. */

struct writer {
	struct json json;
	const struct profile *profile;
	struct paths paths;
	label_id *labels;
};

/* A thread's samples at one place, as a reader sees places. */
struct tally {
	struct tally_key {
		path_id path;
		wait_id wait;
		uint32_t state;
	} key;
	stack_id stack;
	uint32_t order;
	uint64_t samples;
};

static void write_text(struct writer *writer, const char *key, string_id text)
{
	json_string_if_any(&writer->json, key, profile_string(writer->profile, text));
}

static void write_start(struct json *json, uint64_t unix_ns)
{
	json_string_take(json, "start", date_text(unix_ns, DATE_ISO));
	json_count(json, "start_unix_ns", unix_ns);
}

static void write_run(struct writer *writer, const struct profile_header *header)
{
	struct json *json = &writer->json;

	json_begin_object(json, NULL);
	json_string(json, "kind",
		    header->is_imported ? "imported"
		    : header->is_dump	? "dump"
					: "profile");
	if (header->start_unix_ns)
		write_start(json, header->start_unix_ns);
	json_count(json, "duration_ns", header->duration_ns);
	json_count(json, "rounds", header->rounds);
	json_count(json, "interval_ns", header->interval_ns);
	json_count(json, "resolution_ns", header->resolution_ns);
	json_count(json, "stops", header->stops);
	json_count(json, "stopped_threads", header->stopped_threads);
	json_count(json, "longest_pause_ns", header->longest_pause_ns);
	write_text(writer, "kernel", header->kernel);
	write_text(writer, "wallprof", header->version);
	json_end_object(json);
}

static void write_heading(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	struct json *json = &writer->json;

	json_count(json, "schema", JSON_SCHEMA_VERSION);
	json_string_take(json, "title", profile_title(profile));
	json_begin_array(json, "runs");
	if (!profile->recordings)
		write_run(writer, &profile->header);
	array_for_each(header, profile->recordings)
		write_run(writer, header);
	json_end_array(json);
	json_strings_take(json, "notes", profile_caveats(profile));
}

static void write_identity(struct writer *writer, thread_id id)
{
	const struct profile_thread *thread = &writer->profile->threads[id];
	const struct profile_process *process = &writer->profile->processes[thread->process];

	json_count(&writer->json, "run", process->recording);
	json_integer(&writer->json, "pid", process->pid);
	json_integer(&writer->json, "tid", thread->tid);
	json_string(&writer->json, "name", profile_string(writer->profile, thread->name));
}

static void write_identities(struct writer *writer, const char *key, const thread_id *threads)
{
	json_begin_array(&writer->json, key);
	array_for_each(thread, threads) {
		json_begin_object(&writer->json, NULL);
		write_identity(writer, *thread);
		json_end_object(&writer->json);
	}
	json_end_array(&writer->json);
}

static void write_owner(struct writer *writer, const struct wait *wait)
{
	struct json *json = &writer->json;

	json_begin_object(json, "owner");
	json_string(json, "kind", wait_owner_word(wait->owner));
	if (wait->owner_pid)
		json_integer(json, "pid", wait->owner_pid);
	if (wait->owner_tid)
		json_integer(json, "tid", wait->owner_tid);
	write_text(writer, "name", wait->owner_name);
	json_end_object(json);
}

static void write_wait(struct writer *writer, wait_id id)
{
	const struct wait *wait = profile_wait(writer->profile, id);
	struct json *json = &writer->json;

	json_begin_object(json, "wait");
	json_string(json, "kind", wait_kind_word(wait->kind));
	json_string_take(json, "text", wait_text(writer->profile, id));
	write_text(writer, "syscall", wait->syscall);
	write_text(writer, "object", wait->object);
	if (wait->address)
		json_string_take(json, "address", xasprintf("0x%" PRIx64, wait->address));
	json_bool(json, "timed", wait->timed);
	if (wait->owner != OWNER_NONE)
		write_owner(writer, wait);
	json_end_object(json);
}

/* Members of the open object. */
static void write_place(struct writer *writer, thread_id thread, struct place place)
{
	struct json *json = &writer->json;

	if (!profile_header_of(writer->profile, thread)->is_imported)
		json_string(json, "state", state_word(place.state));
	if (place.wait)
		write_wait(writer, place.wait);
	path_labels(&writer->paths, paths_of_stack(&writer->paths, place.stack), &writer->labels);
	json_begin_array(json, "frames");
	array_for_each(id, writer->labels) {
		const struct label *label = &writer->paths.labels[*id];

		json_begin_object(json, NULL);
		json_frame_line(json, "function", writer->profile, label->key);
		if (label->kind != FRAME_NATIVE)
			json_string(json, "kind", frame_kind_word(label->kind));
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_sighting(struct writer *writer, const char *key, struct sighting sighting)
{
	if (sighting.thread == NO_THREAD)
		return;
	json_begin_object(&writer->json, key);
	write_identity(writer, sighting.thread);
	write_place(writer, sighting.thread, sighting.place);
	json_end_object(&writer->json);
}

static void write_stall(struct writer *writer, const struct finding *stall)
{
	struct json *json = &writer->json;

	json_count(json, "longest_ns", stall->longest_ns);
	json_count(json, "period_ns", stall->period_ns);
	json_begin_array(json, "stays");
	array_for_each(stay, stall->stays) {
		json_begin_object(json, NULL);
		json_count(json, "start_ns", stay->start_ns);
		json_count(json, "length_ns", stay->length_ns);
		json_end_object(json);
	}
	json_end_array(json);
	write_sighting(writer, "holder", stall->holder);
}

static void write_finding(struct writer *writer, const struct finding *finding)
{
	struct json *json = &writer->json;

	json_begin_object(json, NULL);
	json_string(json, "kind", finding_kind_name(finding->kind));
	json_string_take(json, "text", finding_sentence(writer->profile, finding));
	json_count(json, "start_ns", finding->start_ns);
	json_count(json, "length_ns", finding->length_ns);
	json_bool(json, "ongoing", finding->ongoing);
	json_begin_array(json, "threads");
	array_for_each(sighting, finding->threads)
		write_sighting(writer, NULL, *sighting);
	json_end_array(json);
	write_identities(writer, "behind", finding->behind);
	if (finding->kind == FINDING_STALL)
		write_stall(writer, finding);
	json_end_object(json);
}

static void write_ranked_place(struct writer *writer, struct paths *paths,
			       const struct ranked_place *place)
{
	struct json *json = &writer->json;

	json_begin_object(json, NULL);
	json_real(json, "average_threads", place->average_threads);
	json_string_take(json, "where", ranked_place_where(paths, place, WHERE_COLUMNS));
	json_string_take(json, "text", ranked_place_sentence(writer->profile, place));
	json_bool(json, "idle", place->idle);
	json_bool(json, "never_moved", place->never_moved);
	write_place(writer, place->threads[0], place->place);
	write_identities(writer, "threads", place->threads);
	write_sighting(writer, "holder", place->holder);
	json_end_object(json);
}

static void write_findings(struct writer *writer, const struct filter *filter)
{
	struct findings findings;

	findings_init(&findings, writer->profile, filter);
	json_begin_array(&writer->json, "findings");
	array_for_each(finding, findings.list)
		write_finding(writer, finding);
	json_end_array(&writer->json);
	json_begin_array(&writer->json, "places");
	array_for_each(place, findings.places)
		write_ranked_place(writer, &findings.paths, place);
	json_end_array(&writer->json);
	findings_deinit(&findings);
}

static int by_falling_samples(const void *a, const void *b)
{
	const struct tally *x = a, *y = b;

	return COMPARE(y->samples, x->samples) ?: COMPARE(x->order, y->order);
}

/* A new map, which is sorted and so is no longer fit for lookups. */
static struct tally *tally_spans(struct paths *paths, const struct span *spans)
{
	struct tally *tallies = NULL;

	array_for_each(span, spans) {
		struct tally tally = {
			{ paths_of_stack(paths, span->place.stack), span->place.wait,
			  span->place.state },
			span->place.stack,
			(uint32_t)hmlen(tallies),
			span->samples,
		};
		struct tally *known = hmgetp_null(tallies, tally.key);

		if (known)
			known->samples += span->samples;
		else
			hmputs(tallies, tally);
	}
	if (tallies)
		qsort(tallies, hmlenu(tallies), sizeof(*tallies), by_falling_samples);
	return tallies;
}

static void write_thread(struct writer *writer, const struct profile *view, thread_id id)
{
	const struct profile_thread *thread = &view->threads[id];
	const struct profile_process *process = &writer->profile->processes[thread->process];
	struct tally *tallies = tally_spans(&writer->paths, thread->spans);
	struct json *json = &writer->json;

	json_begin_object(json, NULL);
	write_identity(writer, id);
	write_text(writer, "process", process->name);
	write_text(writer, "process_title", process->title);
	if (thread->folded)
		json_count(json, "ended_threads", thread->folded);
	json_count(json, "samples", thread_samples(thread));
	json_begin_array(json, "stacks");
	for (const struct tally *tally = tallies; tally != tallies + hmlen(tallies); tally++) {
		json_begin_object(json, NULL);
		json_count(json, "samples", tally->samples);
		write_place(writer, id,
			    (struct place){ tally->stack, tally->key.wait, tally->key.state });
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
	hmfree(tallies);
}

static void write_threads(struct writer *writer, const struct filter *filter)
{
	struct profile view;

	filter_view_init(&view, writer->profile, filter);
	json_begin_array(&writer->json, "threads");
	for (thread_id id = 0; id < arrlenu(view.threads); id++)
		if (arrlen(view.threads[id].spans))
			write_thread(writer, &view, id);
	json_end_array(&writer->json);
	filter_view_deinit(&view);
}

void report_write_json(const struct profile *profile, const struct report_options *options,
		       FILE *out)
{
	struct writer writer = { .profile = profile };

	paths_init(&writer.paths, profile, options->lines);
	json_init(&writer.json, out, JSON_COMPACT);
	json_begin_object(&writer.json, NULL);
	write_heading(&writer);
	write_findings(&writer, &options->filter);
	write_threads(&writer, &options->filter);
	json_end_object(&writer.json);
	json_deinit(&writer.json);
	arrfree(writer.labels);
	paths_deinit(&writer.paths);
}
