/* The page of one profile: its findings, its threads and their spans. */
#include "analysis/groups.h"
#include "analysis/heading.h"
#include "analysis/words.h"
#include "base/clock.h"
#include "base/containers.h"
#include "document.h"
#include "places.h"

/* Text is laid out for about the columns that the page has on a laptop. */
enum { PLACE_COLUMNS = 90, DETAIL_COLUMNS = 150 };

/* Nobody reads further down the table of places; the graph shows the rest. */
enum { SUMMARY_ROWS = 100 };

/* Rounds come at jittered times, so only a gap of more than this many is a break in a lane. */
enum { GAP_ROUNDS = 3 };

struct run_page {
	struct json json;
	struct profile view;
	struct findings findings;
	struct page_places places;
	thread_id *threads; /* Those with samples, in the page's order. */
	uint32_t *rows;	    /* By thread_id: its index in `threads`, plus 1. */
};

static void choose_threads(struct run_page *page)
{
	page->threads = threads_sampled(&page->view);
	page->rows = XCNEWVEC(uint32_t, arrlenu(page->view.threads));
	for (uint32_t row = 0; row < arrlenu(page->threads); row++)
		page->rows[page->threads[row]] = row + 1;
}

/* Writes an element for a thread, unless the filter left it out. */
static void write_row(struct run_page *page, thread_id thread)
{
	if (thread != NO_THREAD && page->rows[thread])
		json_count(&page->json, NULL, page->rows[thread] - 1);
}

static bool has_times(const struct profile_header *header)
{
	return header->rounds > 1 && header->duration_ns >= NS_PER_US && !header->is_imported;
}

/* A span lasts until the next begins, or else for one round after its last sample. */
static uint64_t span_end_ns(const struct span *spans, const struct span *span, uint64_t round_ns)
{
	const struct span *next = span == &arrlast(spans) ? NULL : span + 1;

	if (next && next->first_ns > span->last_ns &&
	    next->first_ns - span->last_ns <= GAP_ROUNDS * round_ns)
		return next->first_ns;
	return span->last_ns + round_ns;
}

static void write_thread(struct run_page *page, thread_id thread)
{
	struct json *json = &page->json;
	const struct profile_header *header = profile_header_of(&page->view, thread);
	const struct span *spans = page->view.threads[thread].spans;
	uint64_t round_ns = has_times(header) ? mean_round_ns(header) : 0;

	json_begin_object(json, NULL);
	json_string_take(json, "label", thread_text(&page->view, thread));
	json_count(json, "rounds", header->rounds ?: 1);
	json_count(json, "durationUs", round_ns ? header->duration_ns / NS_PER_US : 1);
	json_begin_array(json, "spans");
	array_for_each(span, spans) {
		uint64_t start_us = round_ns ? span->first_ns / NS_PER_US : 0;
		uint64_t end_us = round_ns ? span_end_ns(spans, span, round_ns) / NS_PER_US : 0;

		json_count(json, NULL, start_us);
		json_count(json, NULL, MAX(end_us, start_us + 1));
		json_count(json, NULL, page_places_number(&page->places, thread, span->place));
		json_count(json, NULL, span->samples);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_finding(struct run_page *page, const struct finding *finding)
{
	struct json *json = &page->json;

	json_begin_object(json, NULL);
	json_string(json, "tag", finding_kind_name(finding->kind));
	json_string_take(json, "headline", finding_sentence(page->findings.paths.profile, finding));
	json_strings_take(json, "details",
			  finding_details(&page->findings.paths, finding, DETAIL_COLUMNS));
	json_begin_array(json, "threads");
	array_for_each(sighting, finding->threads)
		write_row(page, sighting->thread);
	array_for_each(thread, finding->behind)
		write_row(page, *thread);
	json_end_array(json);
	json_end_object(json);
}

static void write_ranked_place(struct run_page *page, const struct ranked_place *ranked)
{
	struct json *json = &page->json;
	struct paths *paths = &page->findings.paths;

	json_begin_object(json, NULL);
	json_real(json, "average", ranked->average_threads);
	json_string_take(json, "where", ranked_place_where(paths, ranked, PLACE_COLUMNS));
	json_string_take(json, "wait", ranked_place_sentence(paths->profile, ranked));
	json_bool(json, "idle", ranked->idle);
	json_begin_array(json, "threads");
	array_for_each(thread, ranked->threads)
		write_row(page, *thread);
	json_end_array(json);
	json_end_object(json);
}

static void write_run(struct run_page *page)
{
	struct json *json = &page->json;
	const struct profile_header *header = &page->view.header;

	json_begin_object(json, "run");
	json_bool(json, "timed", has_times(header));
	json_count(json, "startUnixMs",
		   page->view.recordings ? 0 : header->start_unix_ns / NS_PER_MS);
	json_begin_array(json, "threads");
	array_for_each(thread, page->threads)
		write_thread(page, *thread);
	json_end_array(json);
	json_begin_array(json, "findings");
	array_for_each(finding, page->findings.list)
		write_finding(page, finding);
	json_end_array(json);
	json_begin_array(json, "summary");
	for (ptrdiff_t i = 0; i < MIN(arrlen(page->findings.places), SUMMARY_ROWS); i++)
		write_ranked_place(page, &page->findings.places[i]);
	json_end_array(json);
	json_end_object(json);
}

void report_write_html(const struct profile *profile, const struct report_options *options,
		       FILE *out)
{
	struct run_page page = { 0 };
	AUTO_FREE char *title = profile_title(profile);

	filter_view_init(&page.view, profile, &options->filter);
	findings_init(&page.findings, profile, &options->filter);
	page_places_init(&page.places, &page.view, &page.findings, options->lines);
	choose_threads(&page);

	document_begin(&page.json, title, options, out);
	json_string(&page.json, "unit", profile->header.rounds ? "threads on average" : "samples");
	json_strings_take(&page.json, "facts", profile_facts(profile));
	json_strings_take(&page.json, "notes", profile_caveats(profile));
	page_places_write(&page.places, &page.json, options);
	write_run(&page);
	document_end(&page.json);

	free(page.rows);
	arrfree(page.threads);
	page_places_deinit(&page.places);
	findings_deinit(&page.findings);
	filter_view_deinit(&page.view);
}
