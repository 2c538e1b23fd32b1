#include "report/formats.h"

#include "base/containers.h"

#include <inttypes.h>

struct stack_count {
	stack_id key;
	uint64_t value;
};

static void write_name(const char *name, FILE *out)
{
	for (; *name; name++)
		putc_unlocked(*name == ';' ? ':' : *name, out);
}

void report_write_folded(const struct profile *profile, const struct report_options *options,
			 FILE *out)
{
	AUTO_ARRAY struct frame_line *lines = NULL;
	struct profile view;

	filter_view_init(&view, profile, &options->filter);
	array_for_each(thread, view.threads) {
		struct stack_count *counts = NULL;

		array_for_each(span, thread->spans) {
			uint64_t samples = hmget(counts, span->place.stack) + span->samples;

			hmput(counts, span->place.stack, samples);
		}
		for (ptrdiff_t i = 0; i < hmlen(counts); i++) {
			write_name(profile_string(profile, thread->name), out);
			profile_stack_lines(profile, counts[i].key, &lines);
			array_for_each(line, lines) {
				putc(';', out);
				write_name(profile_string(profile, line->function), out);
				if (options->lines && line->line)
					fprintf(out, " %s:%u", profile_string(profile, line->file),
						line->line);
			}
			fprintf(out, " %" PRIu64 "\n", counts[i].value);
		}
		hmfree(counts);
	}
	filter_view_deinit(&view);
}
