/* What the parts of the text report share: where it goes, how wide it is, and its colours. */
#pragma once

#include "analysis/findings.h"
#include "report/report.h"

struct page {
	FILE *out;
	const struct report_options *options;
};

enum tone { TONE_PLAIN, TONE_STRONG, TONE_ALARM, TONE_WARNING, TONE_FAINT };

/* The width of everything but the trees, which is limited even in a pipe. */
size_t page_prose_width(const struct page *page);

/*
 * Writes `head` and `text` as a line of at most `width` columns, where 0 is unlimited. What is too
 * long is cut, or goes on in further lines, under the start of `text`.
 */
void page_line(const struct page *page, size_t width, enum tone tone, const char *head,
	       const char *text);

/* The same at the width of prose, breaking between words and never cutting. Counts its lines. */
size_t page_prose(const struct page *page, enum tone tone, const char *head, const char *format,
		  ...) __attribute__((format(printf, 4, 5)));

/* An indented line under a thread's heading. It is as wide as the trees. */
void page_remark(const struct page *page, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* A frame's line, after `head`. Its name is shortened if it would not fit. */
void page_frame(const struct page *page, const struct profile *profile, const char *head,
		struct frame_line line);

/* The parts of the report. Those that return a number return the lines that they took. */
size_t write_heading(const struct page *page, const struct profile *profile);
size_t write_finding(const struct page *page, struct paths *paths, const struct finding *finding);
void write_places(const struct page *page, struct findings *findings, size_t lines);
void write_groups(const struct page *page, const struct profile *view);
