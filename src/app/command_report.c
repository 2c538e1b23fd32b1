/* `wallprof report FILE...`. */
#include "command_report.h"

#include "base/containers.h"
#include "commands.h"
#include "diagnostic.h"
#include "output.h"
#include "report/recording.h"
#include "symbolize/symbolize.h"

bool report_load(struct profile *profile, const char *const *paths, size_t count,
		 const struct options *options, struct error *error)
{
	if (!recording_load(profile, paths, count, error))
		return false;
	/* Only when asked, so that a report does not depend on the machine that draws it. */
	if (options->debug.directories || options->debug.debuginfod)
		symbolize_recording(profile, &options->debug, options->report.lines);
	return true;
}

int command_report(const struct options *options)
{
	struct profile profile;
	struct error error;
	struct outputs *outputs = outputs_open(options, &error);

	profile_init(&profile);

	bool ok = outputs &&
		  report_load(&profile, options->files, arrlenu(options->files), options, &error) &&
		  outputs_spare_inputs(outputs, &profile, &error);
	if (ok)
		ok = outputs_write(outputs, &profile);
	else
		diagnostic("%s", error.message);
	outputs_close(outputs);
	profile_deinit(&profile);
	return ok ? EXIT_SUCCESS : EXIT_NO_PROFILE;
}
