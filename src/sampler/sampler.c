/* The set of processes, and the stacks that arrive between rounds. */
#include "subject.h"

#include "base/clock.h"
#include "base/containers.h"
#include "wait/wait.h"

#include <string.h>
#include <sys/resource.h>

/* Long enough for a runnable thread to get a CPU, even in a throttled cgroup. */
#define LAST_ANSWERS_NS (500 * NS_PER_MS)

/* A lock that is merely contended changes hands within this. */
#define LOCK_RECHECK_NS (5 * NS_PER_MS)
/* A waiter that woke may be found running, then asleep anew, and only then unmoved. */
enum { MOST_DEFERRALS = 3 };

/* Waking this late means that we wait for a CPU, and are likely to for a while. */
#define LATE_NS (2 * NS_PER_MS)
#define STARVED_NS (200 * NS_PER_MS)

/* To say that a process has children, asking this many of its threads is enough. */
enum { MOST_THREADS_ASKED = 128 };

/*
 * Each process needs a descriptor, and its threads can do without. A quarter stays free for files
 * that are open for a moment. Returns how many are left for threads.
 */
static long share_descriptors(struct sampler *sampler)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);

	size_t usable = MIN(limit.rlim_cur, INT32_MAX) / 4 * 3;
	sampler->most_subjects =
		sampler->options.children
			? MAX(usable / 4 * 3, MIN(sampler->options.pid_count, usable))
			: MIN(sampler->options.pid_count, usable);
	return sampler->options.once ? 0 : (long)(usable - sampler->most_subjects);
}

struct sampler *sampler_create(struct profile *profile, struct binary_set *binaries,
			       const struct sampler_options *options)
{
	struct sampler *sampler = XCNEW(struct sampler);

	sampler->options = *options;
	sampler->clock.profile = profile;
	sampler->clock.weight_ns = MAX(options->interval_ns, 1);
	sampler->binaries = binaries;
	sampler->unwinder = unwinder_create(options->backend);
	sampler->capture = capture_create(share_descriptors(sampler));
	sampler->host = wait_host_create();
	sampler->round_monotonic_ns = monotonic_ns();
	return sampler;
}

void sampler_destroy(struct sampler *sampler)
{
	array_for_each(subject, sampler->subjects)
		subject_destroy(*subject);
	capture_destroy(sampler->capture);
	unwinder_destroy(sampler->unwinder);
	wait_host_destroy(sampler->host);
	arrfree(sampler->subjects);
	arrfree(sampler->unsettled);
	arrfree(sampler->fds);
	free(sampler);
}

static struct subject *find_subject(const struct sampler *sampler, pid_t pid)
{
	array_for_each(subject, sampler->subjects)
		if (!pid || (*subject)->process->target.pid == pid)
			return *subject;
	return NULL;
}

bool sampler_has(const struct sampler *sampler, pid_t pid)
{
	return find_subject(sampler, pid);
}

static bool has_room(const struct sampler *sampler, struct error *error)
{
	return arrlenu(sampler->subjects) < sampler->most_subjects ||
	       error_set(error,
			 "the limit on open files allows only %zu processes to be sampled at once: "
			 "raise it with ulimit -n",
			 sampler->most_subjects);
}

bool sampler_add(struct sampler *sampler, pid_t id, struct error *error)
{
	pid_t pid;

	if (!process_identify(id, &pid, error))
		return false;

	struct subject *subject = find_subject(sampler, pid);
	bool whole = id == pid || (subject && !subject->only_tids);
	if (!subject) {
		if (!has_room(sampler, error) || !(subject = subject_create(sampler, pid, error)))
			return false;
		arrput(sampler->subjects, subject);
	}
	array_for_each(tid, subject->only_tids)
		if (*tid == id)
			return true;
	if (whole)
		arrfree(subject->only_tids);
	else
		arrput(subject->only_tids, id);
	return !subject->is_refused;
}

/* Only a thread that has run can have started a process. */
static void adopt_children(struct sampler *sampler, struct subject *subject)
{
	pid_t *children = NULL;
	struct error error;

	subject->may_have_forked = false;
	array_for_each(thread, subject->threads) {
		if ((*thread)->may_have_forked)
			process_list_children(subject->process, (*thread)->tid, &children);
		(*thread)->may_have_forked = false;
	}
	array_for_each(child, children) {
		if (find_subject(sampler, *child))
			continue;
		/* One that has ended meanwhile is not worth a word. */
		if (!has_room(sampler, &error) ||
		    (!sampler_add(sampler, *child, &error) && find_subject(sampler, *child)))
			profile_note(sampler->clock.profile, "%s", error.message);
	}
	arrfree(children);
}

static void count_unsampled_children(struct sampler *sampler, struct subject *subject)
{
	uint32_t *count = &sampler->clock.profile->processes[subject->id].unsampled_children;
	pid_t *children = NULL;

	for (ptrdiff_t i = 0; i < MIN(arrlen(subject->threads), MOST_THREADS_ASKED); i++)
		process_list_children(subject->process, subject->threads[i]->tid, &children);
	array_for_each(child, children)
		*count += !find_subject(sampler, *child);
	arrfree(children);
}

static void settle(struct sampler *sampler)
{
	while (arrlen(sampler->unsettled))
		subject_settle(arrpop(sampler->unsettled));
}

static void collect(struct sampler *sampler)
{
	enum capture_outcome outcome;
	struct snapshot snapshot;

	for (struct sampled_thread *thread;
	     (thread = capture_collect(sampler->capture, &outcome, &snapshot));)
		thread_answer(thread, outcome, &snapshot);
	settle(sampler);
}

static void sweep_ended_subjects(struct sampler *sampler)
{
	size_t kept = 0;

	array_for_each(subject, sampler->subjects) {
		if (!subject_has_ended(*subject)) {
			sampler->subjects[kept++] = *subject;
		} else {
			profile_retire_process(sampler->clock.profile, (*subject)->id);
			subject_destroy(*subject);
		}
	}
	arrsetlen(sampler->subjects, kept);
}

void sampler_round(struct sampler *sampler, uint64_t now_ns)
{
	sampler->clock.now_ns = now_ns;
	sampler->round_monotonic_ns = monotonic_ns();
	if (sampler->rounds)
		sampler->clock.weight_ns = MAX(now_ns / sampler->rounds, 1);

	collect(sampler);
	/* Children join the list as it is walked, and are sampled in the same round. */
	for (ptrdiff_t i = 0; i < arrlen(sampler->subjects); i++) {
		struct subject *subject = sampler->subjects[i];

		subject_round(subject);
		if (sampler->options.children && subject->may_have_forked)
			adopt_children(sampler, subject);
		else if (!sampler->rounds)
			count_unsampled_children(sampler, subject);
	}
	collect(sampler);
	sweep_ended_subjects(sampler);
	sampler->rounds++;
}

/* Waits once. Returns whether one of the caller's descriptors is ready. */
static bool poll_once(struct sampler *sampler, uint64_t deadline_ns, struct pollfd *fds,
		      size_t count)
{
	struct timespec timeout = time_until(deadline_ns);
	bool ready = false;

	array_clear(sampler->fds);
	for (size_t i = 0; i < count; i++)
		arrput(sampler->fds, fds[i]);
	capture_poll_fds(sampler->capture, monotonic_ns() < sampler->starved_until_ns,
			 &sampler->fds);
	if (ppoll(sampler->fds, arrlenu(sampler->fds), &timeout, NULL) <= 0)
		return false;
	for (size_t i = 0; i < count; i++)
		ready |= (fds[i].revents = sampler->fds[i].revents);
	capture_polled(sampler->capture, sampler->fds + count);

	uint64_t polled_ns = monotonic_ns();
	collect(sampler);
	sampler->collecting_ns += monotonic_ns() - polled_ns;
	return ready;
}

void sampler_wait(struct sampler *sampler, uint64_t deadline_ns, struct pollfd *fds, size_t count)
{
	uint64_t start_ns = monotonic_ns();

	while (!poll_once(sampler, deadline_ns, fds, count) && monotonic_ns() < deadline_ns)
		;

	/* On a saturated machine, each time that we wake puts off the next, so we wake less. */
	uint64_t now_ns = monotonic_ns();
	if (now_ns - MIN(now_ns, MAX(start_ns, deadline_ns)) > LATE_NS)
		sampler->starved_until_ns = now_ns + STARVED_NS;
}

void sampler_flush(struct sampler *sampler)
{
	struct profile *profile = sampler->clock.profile;
	struct capture_cost cost = capture_cost(sampler->capture);

	array_for_each(subject, sampler->subjects)
		array_for_each(thread, (*subject)->threads)
			ledger_flush(&(*thread)->ledger, profile);
	profile->header.stops = cost.stops;
	profile->header.stopped_threads = cost.stopped_threads;
	profile->header.longest_pause_ns = cost.longest_pause_ns;
}

void sampler_refresh_names(struct sampler *sampler)
{
	array_for_each(subject, sampler->subjects)
		subject_refresh_names(*subject);
}

void sampler_release(struct sampler *sampler)
{
	capture_release_all(sampler->capture);
}

/*
 * Threads are read one after another, so a single round can show a cycle that never was. False if
 * some verdict was deferred, and all must be checked again.
 */
static bool recheck_lock_waits(struct sampler *sampler, bool may_defer)
{
	bool settled = true;

	if (sampler->owner_seen_ns)
		sampler_wait(sampler, sampler->owner_seen_ns + LOCK_RECHECK_NS, NULL, 0);
	array_for_each(subject, sampler->subjects) {
		if (subject_has_image(*subject))
			wait_probe_begin_round((*subject)->locator.waits, monotonic_ns());
		array_for_each(thread, (*subject)->threads)
			settled &= thread_recheck_wait(*thread, may_defer);
	}
	sampler->owner_seen_ns = monotonic_ns();
	return settled;
}

/* A thread that went to sleep just as its copy was asked for would never answer. */
static void retake_sleepers(struct sampler *sampler)
{
	array_for_each(subject, sampler->subjects)
		array_for_each(thread, (*subject)->threads)
			thread_chase(*thread);
	settle(sampler);
}

void sampler_finish(struct sampler *sampler)
{
	uint64_t deadline_ns = monotonic_ns() + LAST_ANSWERS_NS;

	/* The time that we take over deep stacks is no time in which a thread failed to answer. */
	sampler->starved_until_ns = sampler->collecting_ns = 0;
	for (uint64_t step_ns = NS_PER_MS / 4, chase_ns = monotonic_ns() + step_ns;
	     capture_open_requests(sampler->capture) &&
	     monotonic_ns() < deadline_ns + sampler->collecting_ns;) {
		poll_once(sampler, MIN(chase_ns, deadline_ns + sampler->collecting_ns), NULL, 0);
		if (monotonic_ns() >= chase_ns) {
			retake_sleepers(sampler);
			chase_ns = monotonic_ns() + (step_ns *= 2);
		}
	}
	array_for_each(subject, sampler->subjects)
		array_for_each(thread, (*subject)->threads) {
			capture_cancel((*thread)->capture);
			thread_write_off(*thread, "got no CPU");
		}
	capture_release_all(sampler->capture);
	collect(sampler);
	if (sampler->rounds == 1)
		for (int left = MOST_DEFERRALS; !recheck_lock_waits(sampler, left > 0);)
			left--;
	else
		sampler_refresh_names(sampler);
	sampler_flush(sampler);
}
