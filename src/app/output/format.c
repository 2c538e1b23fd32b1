#include "format.h"

#include "base/alloc.h"
#include "report/formats.h"

#include <string.h>

/* The first is the default. An ending comes before any that it ends in. */
static const struct format formats[] = {
	{ "tree", NULL, report_write_text, diff_write_text, false },
	{ "folded", ".folded", report_write_folded, diff_write_folded, false },
	{ "pprof", ".pb.gz", report_write_pprof, NULL, true },
	{ "speedscope", ".speedscope.json", report_write_speedscope, NULL, false },
	{ "trace", ".trace.json", report_write_trace, NULL, false },
	{ "json", ".json", report_write_json, diff_write_json, false },
	{ "html", ".html", report_write_html, diff_write_html, false },
};

const struct format *format_text(void)
{
	return &formats[0];
}

const struct format *format_named(const char *name, struct error *error)
{
	error_set(error, "unknown format '%.100s'; the formats are", name);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (strcmp(formats[i].name, name) == 0)
			return &formats[i];
		error_set(error, "%s%s %s", error->message, i ? "," : "", formats[i].name);
	}
	return NULL;
}

const struct format *format_of_path(const char *path)
{
	size_t length = strlen(path);

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *ending = formats[i].ending;

		if (ending && length >= strlen(ending) &&
		    strcasecmp(path + length - strlen(ending), ending) == 0)
			return &formats[i];
	}
	return NULL;
}
