/* --on-stall: samples quietly, and speaks when a thread stalls or threads deadlock. */
#include "commands.h"

#include "analysis/compact.h"
#include "base/clock.h"
#include "base/containers.h"
#include "diagnostic.h"
#include "output.h"
#include "report/alert.h"
#include "session.h"

#include <errno.h>
#include <string.h>

/* Looks come twice in each limit, but within these bounds. No stall is missed between two. */
#define MIN_LOOK_GAP_NS (250 * NS_PER_MS)
#define MAX_LOOK_GAP_NS (5 * NS_PER_S)

enum {
	LOOK_COST_FACTOR = 500, /* Looks are spaced further, to take this small a part of a core. */
	WATCH_SPAN_BUDGET = 2048, /* Each look reads every span. */
	MAX_FULL_ALERTS = 2,	  /* Of one look. When a whole pool stalls, the rest are brief. */
};

struct announced {
	struct announced_key {
		uint64_t start_ns;
		thread_id thread;
		uint32_t kind;
	} key;
	bool ongoing;
};

struct watch {
	const struct options *options;
	struct session *session;
	FILE *out;
	struct report_options report;
	struct paths paths;
	struct announced *announced; /* What the last look found. */
	uint64_t looked_ns[2]; /* The profile's length at the last look, and the one before. */
	uint64_t next_look_ns;
	bool has_spoken;
};

static void announce(struct watch *watch, const struct finding *list)
{
	const struct profile *profile = watch->paths.profile;
	struct announced *current = NULL;
	unsigned alerts = 0;

	array_for_each(finding, list) {
		struct announced entry = { { finding->start_ns, finding->threads->thread,
					     finding->kind },
					   finding->ongoing };
		const struct announced *known = hmgetp_null(watch->announced, entry.key);

		if (!known && !watch->has_spoken)
			alert_write_heading(profile, &watch->report, watch->out);
		if (!known)
			alert_write(&watch->paths, finding, alerts++ < MAX_FULL_ALERTS,
				    &watch->report, watch->out);
		else if (known->ongoing && !finding->ongoing)
			alert_write_end(profile, finding, &watch->report, watch->out);
		watch->has_spoken = true;
		hmputs(current, entry);
	}
	hmfree(watch->announced);
	watch->announced = current;
}

/* Returns false if nobody reads the alerts any more. */
static bool look(struct watch *watch)
{
	struct profile *profile = session_profile(watch->session);
	uint64_t cpu_ns = thread_cpu_ns();

	/* A stall that the last look saw unfinished may have had its last sample just before it. */
	struct finding *list =
		finding_list_recent(&watch->paths, &watch->report.filter, watch->looked_ns[1]);
	uint64_t cost_ns = thread_cpu_ns() - cpu_ns;
	uint64_t gap_ns = MAX(watch->options->stall_ns / 2, LOOK_COST_FACTOR * cost_ns);

	announce(watch, list);
	finding_list_destroy(list);
	if (profile_compaction_due(profile, WATCH_SPAN_BUDGET))
		profile_compact(profile, WATCH_SPAN_BUDGET);
	watch->looked_ns[1] = watch->looked_ns[0];
	watch->looked_ns[0] = profile->header.duration_ns;
	watch->next_look_ns = monotonic_ns() + MIN(MAX(gap_ns, MIN_LOOK_GAP_NS), MAX_LOOK_GAP_NS);
	return !fflush(watch->out);
}

/* Alerts are text, and must not land inside another format. */
static FILE *alert_stream(const struct options *options)
{
	bool to_stdout = !options->outputs;

	array_for_each(path, options->outputs)
		to_stdout = to_stdout || !strcmp(*path, "-");
	return to_stdout && options->format && strcmp(options->format, "tree") != 0 ? stderr
										    : stdout;
}

static int run(const struct options *options, struct session *session, struct outputs *outputs)
{
	struct profile *profile = session_samples(session);
	struct watch watch = { options, session, .out = alert_stream(options) };
	bool heard = true;

	watch.report = options_for_stream(options, watch.out);
	profile->header.stall_ns = options->stall_ns;
	paths_init(&watch.paths, profile, false);
	for (enum session_event event;
	     heard && (event = session_step(session, -1)) != SESSION_OVER;) {
		uint64_t now_ns = monotonic_ns();

		if (event == SESSION_SUSPEND)
			session_suspend(session);

		if (now_ns >= watch.next_look_ns)
			heard = look(&watch);
		session_checkpoint(session, outputs);
	}
	session_finish(session);
	heard = heard && look(&watch);
	if (!heard)
		diagnostic("cannot write alerts: %s", strerror(errno));
	hmfree(watch.announced);
	paths_deinit(&watch.paths);

	bool wants_report = options->outputs || options->format;
	if (wants_report && !outputs_write(outputs, session_profile(session)))
		return EXIT_NO_PROFILE;
	return heard ? session_exit_status(session) : EXIT_NO_PROFILE;
}

int command_watch(const struct options *options)
{
	return session_run(options, run);
}
