/* `wallprof diff OLD NEW`. */
#include "commands.h"

#include "command_report.h"
#include "diagnostic.h"
#include "output.h"

#include <stdlib.h>

int command_diff(const struct options *options)
{
	struct profile old, new;
	struct error error;
	struct outputs *outputs = outputs_open(options, &error);

	profile_init(&old);
	profile_init(&new);

	bool ok = outputs && outputs_spare_inputs(outputs, &old, &error) &&
		  report_load(&old, &options->files[DIFF_OLD], 1, options, &error) &&
		  report_load(&new, &options->files[DIFF_NEW], 1, options, &error);
	if (ok) {
		struct diff diff;

		diff_init(&diff, &old, &new, &options->report);
		ok = outputs_write_diff(outputs, &diff);
		diff_deinit(&diff);
	} else {
		diagnostic("%s", error.message);
	}
	outputs_close(outputs);
	profile_deinit(&new);
	profile_deinit(&old);
	return ok ? EXIT_SUCCESS : EXIT_NO_PROFILE;
}
