#include "page.h"

#include "analysis/words.h"
#include "base/containers.h"
#include "base/text.h"

#include <stdarg.h>
#include <string.h>

enum {
	PROSE_WIDTH = 100, /* What a ticket shows without scrolling sideways. */
	MIN_ROOM = 8,	   /* With fewer columns left, a hanging indent is unreadable. */
};

size_t page_prose_width(const struct page *page)
{
	return page->options->max_width ?: PROSE_WIDTH;
}

static void put_line(const struct page *page, enum tone tone, const char *head, const char *text,
		     size_t size, const char *tail)
{
	static const char *const colours[] = {
		[TONE_STRONG] = "\033[1m",
		[TONE_ALARM] = "\033[1;31m",
		[TONE_WARNING] = "\033[1;33m",
		[TONE_FAINT] = "\033[2m",
	};
	bool coloured = page->options->colour && tone != TONE_PLAIN;

	if (coloured)
		fputs(colours[tone], page->out);
	fputs(head, page->out);
	fwrite(text, 1, size, page->out);
	fputs(tail, page->out);
	fputs(coloured ? "\033[0m\n" : "\n", page->out);
}

/* Blanks, but for a tree's `|` marks, which run on past a wrapped name. */
static char *hanging_indent(const char *head)
{
	size_t kept = strspn(head, " |");

	return xasprintf("%.*s%*s", (int)kept, head, (int)text_columns(head + kept), "");
}

static size_t wrap(const struct page *page, size_t width, enum tone tone, const char *head,
		   const char *text, bool at_spaces)
{
	AUTO_FREE char *joined = NULL;

	if (text_columns(head) + MIN_ROOM > width) {
		joined = concat(head, text, NULL);
		text = joined;
		head = "";
	}

	AUTO_FREE char *indent = hanging_indent(head);
	size_t room = width - text_columns(head), lines = 0;
	do {
		size_t size = text_prefix_size(text, room);
		const char *space = at_spaces && text[size] ? memrchr(text, ' ', size + 1) : NULL;

		if (space && space > text)
			size = (size_t)(space - text);
		put_line(page, tone, head, text, size, "");
		text += size;
		text += at_spaces ? strspn(text, " ") : 0;
		head = indent;
		lines++;
	} while (*text);
	return lines;
}

static bool fits(size_t width, const char *head, const char *text)
{
	return !width || text_columns(head) + text_columns(text) <= width;
}

void page_line(const struct page *page, size_t width, enum tone tone, const char *head,
	       const char *text)
{
	if (fits(width, head, text)) {
		put_line(page, tone, head, text, strlen(text), "");
	} else if (page->options->truncate) {
		AUTO_FREE char *line = concat(head, text, NULL);

		put_line(page, tone, "", line, text_prefix_size(line, MAX(width, 3) - 3), "...");
	} else {
		wrap(page, width, tone, head, text, false);
	}
}

size_t page_prose(const struct page *page, enum tone tone, const char *head, const char *format,
		  ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return wrap(page, page_prose_width(page), tone, head, text, true);
}

void page_remark(const struct page *page, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	wrap(page, page->options->max_width ?: SIZE_MAX, TONE_FAINT, "  ", text, true);
}

void page_frame(const struct page *page, const struct profile *profile, const char *head,
		struct frame_line line)
{
	const struct report_options *options = page->options;
	char *text = frame_line_text(profile, line, options->lines);

	if (!options->full_names && !fits(options->max_width, head, text)) {
		const char *name = profile_string(profile, line.function);
		AUTO_FREE char *shorter = name_shorten(name);

		text = reconcat(text, shorter, text + strlen(name), NULL);
	}
	page_line(page, options->max_width, TONE_PLAIN, head, text);
	free(text);
}
