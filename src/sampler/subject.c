/* One process: threads that come and go, and a program that may be replaced. */
#include "subject.h"

#include "base/clock.h"
#include "base/containers.h"
#include "wait/wait.h"

/* Enough threads for their names to be worth a thread of ours. */
enum { CROWD = 128 };

/* For this long after a thread has started, more are expected, unless listing them is dear. */
enum { CHURN_ROUNDS = 8 };

/* Enough for a switch to a thread, and for its timer to fire. */
#define FIRST_COPY_NS (50 * NS_PER_US)

static enum image_result load_image(struct subject *subject, struct error *error)
{
	struct sampler *sampler = subject->sampler;
	struct process *process = subject->process;

	if (subject_has_image(subject))
		locator_deinit(&subject->locator);

	enum image_result result = process_load_image(process, sampler->binaries, error);
	if (result == IMAGE_LOADED) {
		locator_init(&subject->locator, &process->target, sampler->clock.profile,
			     sampler->unwinder,
			     (struct locator_options){ sampler->options.lines,
						       sampler->options.kernel, sampler->host });
		wait_probe_begin_round(subject->locator.waits, sampler->round_monotonic_ns);
	}
	subject->moved = true;
	subject_refresh_names(subject);
	return result;
}

/* After an exec, which may be of a program that we are not permitted to read. */
static void reload_image(struct subject *subject)
{
	struct error error;

	array_for_each(thread, subject->threads) {
		(*thread)->moved = true;
		capture_program_changed((*thread)->capture);
	}
	if (load_image(subject, &error) != IMAGE_REFUSED)
		return;
	profile_note(subject->sampler->clock.profile, "%s", error.message);
	subject->is_refused = true;
	array_for_each(thread, subject->threads)
		thread_retire(*thread, "not permitted to read");
}

struct subject *subject_create(struct sampler *sampler, pid_t pid, struct error *error)
{
	struct process *process = process_open(pid);
	if (!process) {
		error_set(error, "no such process: %d", pid);
		return NULL;
	}

	struct subject *subject = XCNEW(struct subject);
	subject->sampler = sampler;
	subject->process = process;
	subject->id =
		profile_add_process(sampler->clock.profile, (struct profile_process){ .pid = pid });
	subject->is_refused = load_image(subject, error) == IMAGE_REFUSED;
	return subject;
}

void subject_destroy(struct subject *subject)
{
	array_for_each(thread, subject->threads)
		thread_destroy(*thread);
	if (subject_has_image(subject))
		locator_deinit(&subject->locator);
	process_close(subject->process);
	arrfree(subject->threads);
	arrfree(subject->claims);
	arrfree(subject->only_tids);
	free(subject);
}

bool subject_has_ended(const struct subject *subject)
{
	return !arrlen(subject->threads) &&
	       (subject->is_refused || subject->only_tids || process_has_ended(subject->process));
}

void subject_refresh_names(struct subject *subject)
{
	struct profile *profile = subject->sampler->clock.profile;
	struct task_stat stat;

	if (!subject->moved)
		return;
	subject->moved = false;
	array_for_each(thread, subject->threads)
		if ((*thread)->moved)
			thread_refresh_name(*thread);

	AUTO_FREE char *title = process_read_title(subject->process);
	if (title)
		profile->processes[subject->id].title = profile_intern(profile, title);
	if (process_read_stat(subject->process, subject->process->target.pid, &stat)) {
		profile->processes[subject->id].name = profile_intern(profile, stat.name);
		profile->processes[subject->id].parent_pid = stat.parent_pid;
	}
}

void subject_claim(struct subject *subject, struct sampled_thread *thread, struct place place)
{
	arrput(subject->claims, ((struct claim){ thread, place }));
	if (!subject->is_unsettled)
		arrput(subject->sampler->unsettled, subject);
	subject->is_unsettled = true;
}

/* Whether the walks since the last check used the right binaries. */
static bool mappings_held(struct subject *subject)
{
	if (subject_has_image(subject) && process_image_holds(subject->process))
		return address_space_confirm(subject->process->target.space);
	if (!subject->is_refused)
		reload_image(subject);
	return false;
}

void subject_settle(struct subject *subject)
{
	/* Taking a sample again makes another claim; a thread gives up after a few. */
	while (arrlen(subject->claims)) {
		size_t count = arrlenu(subject->claims);
		bool held = mappings_held(subject);

		for (size_t i = 0; i < count; i++) {
			struct claim claim = subject->claims[i];

			if (held)
				thread_pay(claim.thread, claim.place);
			else
				thread_retake(claim.thread);
		}
		arrdeln(subject->claims, 0, count);
	}
	subject->is_unsettled = false;
}

static void sweep_ended_threads(struct subject *subject)
{
	struct profile *profile = subject->sampler->clock.profile;
	size_t kept = 0;

	if (!subject->ended_threads)
		return;
	array_for_each(slot, subject->threads) {
		struct sampled_thread *thread = *slot;

		if (!thread->ended) {
			subject->threads[kept++] = thread;
			continue;
		}
		subject->main_has_exited |= thread->tid == subject->process->target.pid;
		ledger_flush(&thread->ledger, profile);
		profile_retire_thread(profile, thread->ledger.thread);
		thread_destroy(thread);
	}
	arrsetlen(subject->threads, kept);
	subject->ended_threads = 0;
}

static int compare_tids(const void *a, const void *b)
{
	return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

static void adopt(struct subject *subject, pid_t tid, bool name_now)
{
	struct sampled_thread *thread = thread_create(subject, tid);

	arrput(subject->threads, thread);
	if (!name_now)
		thread->name_due_round = UINT64_MAX;
	thread_sample(thread);
}

/* For a process's first threads. False, with nothing done, if it would not pay. */
static bool adopt_crowd(struct subject *subject, const pid_t *tids)
{
	struct name_batch batch;

	if (arrlen(tids) < CROWD || !name_batch_start(&batch, subject->process, tids))
		return false;
	array_for_each(tid, tids)
		adopt(subject, *tid, false);

	AUTO_FREE struct thread_name *names = name_batch_finish(&batch);
	for (ptrdiff_t i = 0; i < arrlen(tids); i++)
		thread_set_name(subject->threads[i], &names[i]);
	return true;
}

static void adopt_new_threads(struct subject *subject)
{
	pid_t *listed = NULL, *known = NULL;
	pid_t pid = subject->process->target.pid;
	size_t count = arrlenu(subject->threads);
	struct task_stat main_thread;

	array_for_each(thread, subject->threads)
		arrput(known, (*thread)->tid);
	/* A thread that calls exec comes back under the main thread's id. */
	if (subject->main_has_exited && process_read_stat(subject->process, pid, &main_thread))
		subject->main_has_exited = task_has_exited(&main_thread);
	if (subject->main_has_exited)
		arrput(known, pid);
	array_sort(known, compare_tids);

	process_list_threads(subject->process, &listed);
	if (known || !adopt_crowd(subject, listed))
		array_for_each(tid, listed)
			if (!known ||
			    !bsearch(tid, known, arrlenu(known), sizeof *known, compare_tids))
				adopt(subject, *tid, true);
	if (known && arrlen(known) < CROWD && arrlenu(subject->threads) > count)
		subject->churns_until_round = subject->sampler->rounds + CHURN_ROUNDS;
	arrfree(listed);
	arrfree(known);
}

/*
 * A new thread may have lost its CPU to this very round, and its copy comes only once it runs on.
 * By the end of the round its work could be over, so it is read first, and given the CPU back.
 */
static void adopt_ahead(struct subject *subject)
{
	struct capture *capture = subject->sampler->capture;
	size_t requests = capture_open_requests(capture);
	struct timespec pause = timespec_from_ns(FIRST_COPY_NS);

	adopt_new_threads(subject);
	if (capture_open_requests(capture) > requests)
		nanosleep(&pause, NULL);
}

static void adopt_if_grown(struct subject *subject)
{
	size_t count = arrlenu(subject->threads);

	/* Only a thread that has run can have started another. */
	bool may_have_grown = subject->may_have_grown;
	subject->may_have_grown = false;
	if (!count || (may_have_grown &&
		       process_count_threads(subject->process) != count + subject->main_has_exited))
		adopt_new_threads(subject);
}

void subject_round(struct subject *subject)
{
	size_t known = arrlenu(subject->threads);
	bool churns = subject->sampler->rounds < subject->churns_until_round;

	if (subject_has_image(subject))
		wait_probe_begin_round(subject->locator.waits,
				       subject->sampler->round_monotonic_ns);
	if (churns && !subject->is_refused)
		adopt_ahead(subject);
	for (size_t i = 0; i < known; i++)
		if (!subject->threads[i]->ended)
			thread_sample(subject->threads[i]);
	if (subject->ended_threads) {
		subject_settle(subject);
		sweep_ended_threads(subject);
	}

	if (subject->is_refused)
		return;
	if (subject->only_tids && !subject->sampler->rounds)
		array_for_each(tid, subject->only_tids)
			adopt(subject, *tid, true);
	else if (!subject->only_tids && (!churns || !arrlen(subject->threads)))
		adopt_if_grown(subject);
	subject_settle(subject);
	sweep_ended_threads(subject);
}
