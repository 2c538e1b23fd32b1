#include "page.h"

void report_write_text(const struct profile *profile, const struct report_options *options,
		       FILE *out)
{
	struct page page = { out, options };
	struct profile view;

	filter_view_init(&view, profile, &options->filter);
	write_groups(&page, &view);
	filter_view_deinit(&view);
}
