/* `wallprof PID`, `wallprof -- COMMAND` and `wallprof dump PID`. */
#include "commands.h"

#include "base/clock.h"
#include "diagnostic.h"
#include "output.h"
#include "session.h"

#include <inttypes.h>
#include <unistd.h>

#define PROGRESS_INTERVAL_NS (200 * NS_PER_MS)
#define CLEAR_LINE "\r\033[K"

/* A program that we started has the terminal to itself. */
static bool wants_progress(const struct options *options)
{
	return options->command == COMMAND_PROFILE && !options->program && isatty(STDERR_FILENO) &&
	       tcgetpgrp(STDERR_FILENO) == getpgrp();
}

static void show_progress(const struct options *options, const struct profile_header *header)
{
	fprintf(stderr, CLEAR_LINE "Sampling: %.1f", (double)header->duration_ns / NS_PER_S);
	if (options->duration_ns)
		fprintf(stderr, " of %g", (double)options->duration_ns / NS_PER_S);
	fprintf(stderr, " s, %" PRIu64, header->rounds);
	if (options->rounds)
		fprintf(stderr, " of %" PRIu64, options->rounds);
	fputs(" rounds. Ctrl-C prints the report now.", stderr);
}

static void sample(const struct options *options, struct session *session, struct outputs *outputs)
{
	bool progress = wants_progress(options);
	uint64_t progress_due_ns = 0;

	for (enum session_event event; (event = session_step(session, -1)) != SESSION_OVER;) {
		uint64_t now_ns = monotonic_ns();

		if (event == SESSION_SUSPEND) {
			session_suspend(session);
			progress = wants_progress(options);
		}
		session_checkpoint(session, outputs);
		if (progress && now_ns >= progress_due_ns) {
			show_progress(options, session_header(session));
			progress_due_ns = now_ns + PROGRESS_INTERVAL_NS;
		}
	}
	session_finish(session);
	if (progress)
		fputs(CLEAR_LINE, stderr);
}

static int run(const struct options *options, struct session *session, struct outputs *outputs)
{
	sample(options, session, outputs);

	const struct profile *profile = session_profile(session);
	bool ok = profile->span_count || options->program;

	if (!profile->span_count)
		diagnostic("the process ended before its first sample");
	ok = ok && outputs_write(outputs, profile);

	int status = session_exit_status(session);
	return status || ok ? status : EXIT_NO_PROFILE;
}

int command_profile(const struct options *options)
{
	return session_run(options, run);
}
