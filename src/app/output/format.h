/* The table of formats. */
#pragma once

#include "report/diff.h"

struct format {
	const char *name;
	const char *ending; /* Of a file's name, which picks this format; or NULL. */
	report_writer *write;
	diff_writer *write_diff; /* NULL if it cannot show a difference. */
	bool is_recording;	 /* Binary, and saved during a run as well as after it. */
};

/* The default format. */
const struct format *format_text(void);

/* The format that -f names; NULL, with an error that lists them, if there is none. */
const struct format *format_named(const char *name, struct error *error);

/* The format that a file's ending picks, or NULL. */
const struct format *format_of_path(const char *path);
