#include "report/alert.h"

#include "analysis/words.h"
#include "base/containers.h"
#include "base/text.h"
#include "page.h"

enum {
	SPANS_BEFORE = 6, /* Compaction keeps a few more than this exact. */
	MAX_TREES = 4,	  /* Of the threads in a cycle. */
};

static void write_spans_before(const struct page *page, struct paths *paths, thread_id thread,
			       uint64_t start_ns)
{
	const struct profile *profile = paths->profile;
	const struct span *spans = profile->threads[thread].spans;
	size_t end = arrlenu(spans);

	while (end && spans[end - 1].first_ns >= start_ns)
		end--;
	if (end)
		page_prose(page, TONE_PLAIN, "  ", "just before:");
	for (size_t i = end - MIN(end, SPANS_BEFORE); i < end; i++) {
		AUTO_FREE char *moment = moment_text(&profile->header, spans[i].first_ns);
		AUTO_FREE char *head = xasprintf("    %s %5u x ", moment, spans[i].samples);
		size_t room = MAX(page_prose_width(page), 60) - text_columns(head);
		AUTO_FREE char *line = place_sentence(paths, "", spans[i].place, room);

		page_prose(page, TONE_PLAIN, head, "%s", line);
	}
}

/* Draws a profile that has only these threads, and only their samples during the finding. */
static void write_samples(const struct page *page, const struct profile *profile,
			  const struct finding *finding)
{
	struct profile excerpt = *profile;
	/* A stall's length takes in one round more than its samples span. */
	uint64_t end_ns = finding->start_ns + finding->length_ns -
			  (finding->stays ? mean_round_ns(&profile->header) : 0);

	excerpt.threads = NULL;
	for (size_t i = 0; i < MIN(arrlenu(finding->threads), MAX_TREES); i++) {
		const struct profile_thread *thread = &profile->threads[finding->threads[i].thread];

		arrput(excerpt.threads, *thread);
		arrlast(excerpt.threads).spans = NULL;
		array_for_each(span, thread->spans)
			if (span->last_ns >= finding->start_ns && span->first_ns <= end_ns)
				arrput(arrlast(excerpt.threads).spans, *span);
	}
	write_groups(page, &excerpt);
	array_for_each(thread, excerpt.threads)
		arrfree(thread->spans);
	arrfree(excerpt.threads);
}

void alert_write(struct paths *paths, const struct finding *finding, bool in_full,
		 const struct report_options *options, FILE *out)
{
	struct page page = { out, options };

	write_finding(&page, paths, finding);
	if (!in_full)
		return;
	write_spans_before(&page, paths, finding->threads->thread, finding->start_ns);
	write_samples(&page, paths->profile, finding);
}

void alert_write_end(const struct profile *profile, const struct finding *stall,
		     const struct report_options *options, FILE *out)
{
	struct page page = { out, options };
	AUTO_FREE char *who = thread_text(profile, stall->threads->thread);
	AUTO_FREE char *moment = moment_text(&profile->header, stall->start_ns + stall->length_ns);
	AUTO_FREE char *length = duration_text(stall->length_ns);

	fputc('\n', out);
	page_prose(&page, TONE_STRONG, "", "%s moved on at %s, after %s", who, moment, length);
}

void alert_write_heading(const struct profile *profile, const struct report_options *options,
			 FILE *out)
{
	write_heading(&(struct page){ out, options }, profile);
}
