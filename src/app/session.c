#include "session.h"

#include "analysis/compact.h"
#include "base/clock.h"
#include "base/containers.h"
#include "base/priority.h"
#include "diagnostic.h"
#include "sampler/sampler.h"
#include "symbolize/symbolize.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#define LONGEST_UNSHED_NS (5 * NS_PER_S)
enum { SAMPLING_NICENESS = -15 };

struct session {
	const struct options *options;
	struct profile profile;
	struct binary_set *binaries;
	struct sampler *sampler;
	uint64_t start_ns, due_ns, shed_ns; /* Monotonic. */
	unsigned short jitter[3];
	bool over, targets_ended, finished;

	sigset_t inherited_mask;
	int signal_fd;
	int exit_fd;	   /* Readable once a sole target has ended; or -1. */
	pid_t program;	   /* The one that we started; or 0. */
	bool told_to_quit; /* By a signal that the program did not get with us. */
};

static void take_signals(struct session *session)
{
	static const int wanted[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH };
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		struct sigaction action;

		/* nohup must keep its meaning. */
		sigaction(wanted[i], NULL, &action);
		if (wanted[i] != SIGHUP || action.sa_handler != SIG_IGN)
			sigaddset(&signals, wanted[i]);
	}
	session->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);

	/* The last two would suspend us in the background, perhaps while we hold a thread. */
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGTTIN);
	sigaddset(&signals, SIGTTOU);
	sigprocmask(SIG_BLOCK, &signals, &session->inherited_mask);
	signal(SIGCHLD, SIG_DFL);
}

static bool start_program(struct session *session, struct error *error)
{
	char **argv = session->options->program;
	posix_spawnattr_t attributes;
	/* Unless told, posix_spawn has the program ignore libc's own two signals, 32 and 33. */
	sigset_t internal = { { 3UL << 31 } };

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	posix_spawnattr_setsigdefault(&attributes, &internal);
	posix_spawnattr_setsigmask(&attributes, &session->inherited_mask);
	int failure = posix_spawnp(&session->program, argv[0], NULL, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	return !failure || error_set(error, "cannot start %s: %s", argv[0], strerror(failure));
}

/* After the program has started, so that it inherits none of this. */
static void tune_ourselves(const struct options *options)
{
	/* The first version of the kernel's struct sched_attr, which libc does not declare. */
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t slice_ns, deadline_ns, period_ns;
	} schedule;
	struct rlimit limit;

	signal(SIGPIPE, SIG_IGN);
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);

	/* With slack, our timer would fire together with the target's, and always find it awake. */
	prctl(PR_SET_TIMERSLACK, 1);

	/*
	 * A short slice gets no more CPU time, but gets it sooner: rounds are on time on a
	 * saturated machine, and a stopped thread is soon let go. Kernels before 6.12 ignore it.
	 */
	if (syscall(SYS_sched_getattr, 0, &schedule, sizeof schedule, 0) == 0) {
		schedule.slice_ns = 100 * NS_PER_US;
		syscall(SYS_sched_setattr, 0, &schedule, 0);
	}
	/* So does a higher priority, where it is permitted. Flat out, it would take more, too. */
	if (options->interval_ns >= NS_PER_MS && getpriority(PRIO_PROCESS, 0) == 0)
		setpriority(PRIO_PROCESS, 0, SAMPLING_NICENESS);
}

static bool add_targets(struct session *session, struct error *error)
{
	const struct options *options = session->options;
	pid_t sole = arrlen(options->pids) == 1 && !options->children ? options->pids[0]
								      : session->program;

	if (sole && options->rounds != 1)
		session->exit_fd = (int)syscall(SYS_pidfd_open, sole, 0);
	/* It runs by now, so a failure to read it must not lose its status. */
	if (session->program && !sampler_add(session->sampler, session->program, error) &&
	    sampler_has(session->sampler, session->program))
		diagnostic("%s", error->message);
	array_for_each(pid, options->pids)
		if (!sampler_add(session->sampler, *pid, error))
			return false;
	return true;
}

static void begin_profile(struct session *session)
{
	const struct options *options = session->options;
	struct profile *profile = &session->profile;
	struct utsname machine;

	uname(&machine);
	session->due_ns = session->start_ns = monotonic_ns();
	memcpy(session->jitter, &session->start_ns, sizeof session->jitter);
	profile->header.start_unix_ns = clock_read_ns(CLOCK_REALTIME);
	profile->header.interval_ns = options->interval_ns;
	profile->header.kernel = profile_intern(profile, machine.release);
	profile->header.version = profile_intern(profile, WALLPROF_VERSION);
	profile->header.is_dump = options->command == COMMAND_DUMP;
}

static void session_destroy(struct session *session)
{
	sampler_destroy(session->sampler);
	binary_set_destroy(session->binaries);
	profile_deinit(&session->profile);
	close_pointee(&session->exit_fd);
	close_pointee(&session->signal_fd);
	free(session);
}

/* Starts the program, if any, and opens the targets. Borrows `options`. */
static struct session *session_create(const struct options *options, struct error *error)
{
	struct session *session = XCNEW(struct session);
	struct sampler_options sampling = {
		.backend = options->backend,
		.interval_ns = options->interval_ns,
		.pid_count = arrlenu(options->pids) + !!options->program,
		.lines = options->report.lines,
		.kernel = options->kernel,
		.children = options->children,
		.once = options->rounds == 1,
	};

	session->options = options;
	session->exit_fd = -1;
	take_signals(session);
	bool started = !options->program || start_program(session, error);
	tune_ourselves(options);
	profile_init(&session->profile);
	session->binaries = binary_set_create(&session->profile, &options->debug);
	session->sampler = sampler_create(&session->profile, session->binaries, &sampling);
	if (!started || !add_targets(session, error)) {
		session_destroy(session);
		return NULL;
	}
	begin_profile(session);
	return session;
}

/*
 * Intervals are spread evenly over a width of one mean, so that work on a timer of that period is
 * met in every phase alike. Rounds that were missed are dropped.
 */
static void schedule_round(struct session *session, uint64_t now_ns)
{
	uint64_t mean_ns = session->options->interval_ns;

	if (!mean_ns)
		return;
	if (now_ns > session->due_ns + mean_ns)
		session->due_ns += (now_ns - session->due_ns) / mean_ns * mean_ns;
	do
		session->due_ns +=
			(uint64_t)((double)mean_ns * (0.5 + erand48(session->jitter))) + 1;
	while (session->due_ns <= now_ns);
}

static void take_round(struct session *session)
{
	struct profile_header *header = &session->profile.header;

	sampler_round(session->sampler, monotonic_ns() - session->start_ns);

	session->targets_ended = !sampler_has(session->sampler, session->program);
	header->rounds += sampler_has(session->sampler, 0);
	session->over = session->targets_ended || header->rounds == session->options->rounds;
	if (profile_compaction_due(&session->profile, SPAN_BUDGET))
		profile_compact(session_profile(session), SPAN_BUDGET);
	uint64_t now_ns = monotonic_ns();
	if (now_ns >= session->shed_ns && !session->over) {
		/* New stacks come thick and fast at first, and then ever more seldom. */
		binary_set_shed(session->binaries);
		session->shed_ns = now_ns + MIN(now_ns - session->start_ns, LONGEST_UNSHED_NS);
	}
	schedule_round(session, now_ns);
}

static enum session_event read_signal(struct session *session)
{
	struct signalfd_siginfo signal = { 0 };

	if (read(session->signal_fd, &signal, sizeof signal) < 0 || signal.ssi_signo == SIGWINCH)
		return SESSION_INPUT;
	if (signal.ssi_signo == SIGTSTP)
		return SESSION_SUSPEND;
	/* The terminal signals the whole foreground group, the program included. */
	session->told_to_quit = signal.ssi_code != SI_KERNEL;
	session->over = true;
	return SESSION_OVER;
}

enum session_event session_step(struct session *session, int input_fd)
{
	uint64_t duration_ns = session->options->duration_ns;
	uint64_t end_ns = duration_ns ? session->start_ns + duration_ns : UINT64_MAX;
	struct pollfd fds[] = { { session->signal_fd, POLLIN, 0 },
				{ session->exit_fd, POLLIN, 0 },
				{ input_fd, POLLIN, 0 } };

	if (session->over)
		return SESSION_OVER;
	/* The first round is taken whatever has happened, so that there is something to show. */
	if (session->profile.header.rounds) {
		sampler_wait(session->sampler, MIN(session->due_ns, end_ns), fds, ARRAY_SIZE(fds));
		if (fds[0].revents)
			return read_signal(session);
		session->targets_ended = fds[1].revents;
		if ((session->over = session->targets_ended || monotonic_ns() >= end_ns))
			return SESSION_OVER;
		if (fds[2].revents)
			return SESSION_INPUT;
	}
	take_round(session);
	return SESSION_ROUND;
}

bool session_targets_ended(const struct session *session)
{
	return session->targets_ended;
}

static void allow_suspension(bool allowed)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	sigprocmask(allowed ? SIG_UNBLOCK : SIG_BLOCK, &stop, NULL);
}

void session_suspend(struct session *session)
{
	sampler_release(session->sampler);
	raise(SIGTSTP);
	allow_suspension(true);
	allow_suspension(false);
}

/* A run of N rounds lasts N intervals, though it ends at its last round. */
static void note_duration(struct session *session)
{
	struct profile_header *header = &session->profile.header;
	uint64_t end_ns = monotonic_ns();

	if (header->rounds == session->options->rounds && !header->is_dump)
		end_ns = MAX(end_ns, session->due_ns);
	header->duration_ns = end_ns - session->start_ns;
}

const struct profile_header *session_header(struct session *session)
{
	if (!session->finished)
		note_duration(session);
	return &session->profile.header;
}

struct profile *session_samples(struct session *session)
{
	if (!session->finished) {
		note_duration(session);
		sampler_flush(session->sampler);
	}
	return &session->profile;
}

struct profile *session_profile(struct session *session)
{
	if (!session->finished)
		sampler_refresh_names(session->sampler);
	symbolize_profile(session_samples(session), session->binaries,
			  session->options->report.lines);
	return &session->profile;
}

void session_checkpoint(struct session *session, struct outputs *outputs)
{
	if (outputs_checkpoint_due(outputs))
		outputs_checkpoint(outputs, session_profile(session));
}

void session_finish(struct session *session)
{
	note_duration(session);
	sampler_finish(session->sampler);
	binary_set_shed(session->binaries);
	process_yield_priority();
	session->finished = true;
	/* The report may wait on a pager, and Ctrl-Z must stop us both for the shell to return. */
	allow_suspension(true);
}

int session_exit_status(struct session *session)
{
	siginfo_t info = { 0 };

	if (!session->program)
		return 0;
	/* From here on, another Ctrl-C ends us. */
	sigprocmask(SIG_SETMASK, &session->inherited_mask, NULL);
	waitid(P_PID, (id_t)session->program, &info,
	       WEXITED | (session->told_to_quit ? WNOHANG : 0));
	return info.si_status + (info.si_pid && info.si_code != CLD_EXITED ? 128 : 0);
}

int session_run(const struct options *options,
		int (*run)(const struct options *, struct session *, struct outputs *))
{
	struct error error;
	struct outputs *outputs = outputs_open(options, &error);
	struct session *session = outputs ? session_create(options, &error) : NULL;
	int status = EXIT_NO_PROFILE;

	if (session) {
		status = run(options, session, outputs);
		session_destroy(session);
	} else {
		diagnostic("%s", error.message);
	}
	if (outputs)
		outputs_close(outputs);
	return status;
}
