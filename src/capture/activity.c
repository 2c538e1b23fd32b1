#include "activity.h"

#include "base/clock.h"
#include "calls.h"

#include <stdlib.h>

/* A thread that waits for less than this part of its CPU time has no share to lose by it. */
enum { NOTABLE_WAIT_PART = 32 };

/* Without schedstat: the switch counts, which change only once a thread leaves its CPU. */
static bool parse_status(const char *text, struct schedstat *activity)
{
	*activity = (struct schedstat){
		.cpu_ns = *proc_field(text, "State") == 'R' ? monotonic_ns() : 0,
		.slices = strtoull(proc_field(text, "voluntary_ctxt_switches"), NULL, 10) +
			  strtoull(proc_field(text, "nonvoluntary_ctxt_switches"), NULL, 10),
	};
	return true;
}

bool activity_peek(struct capture_thread *thread)
{
	struct capture *capture = thread->capture;

	return capture->peek_is_fresh = thread->address.task &&
					peek_at(capture->peeker, &thread->address,
						thread->process->target.arch, &capture->peek);
}

static bool read_file(struct capture_thread *thread, struct schedstat *activity)
{
	char text[8192];

	return task_file_read(thread, FILE_ACTIVITY, text, sizeof text) &&
	       (thread->capture->has_schedstat ? proc_parse_schedstat(text, activity)
					       : parse_status(text, activity));
}

bool activity_read(struct capture_thread *thread, struct schedstat *activity)
{
	if (!thread->process->target.space || !activity_peek(thread))
		return read_file(thread, activity);
	*activity = thread->capture->peek.activity;
	return true;
}

bool activity_equal(const struct schedstat *a, const struct schedstat *b)
{
	return a->cpu_ns == b->cpu_ns && a->wait_ns == b->wait_ns && a->slices == b->slices;
}

/* Whether a thread that had no CPU has had none since. `now` is left as it is if it has gone. */
static bool has_not_run(struct capture_thread *thread, struct schedstat *now)
{
	bool on_cpu = false;

	thread->capture->peek_is_fresh = false;
	return ((thread->address.task &&
		 peek_activity(thread->capture->peeker, &thread->address, now, &on_cpu)) ||
		read_file(thread, now)) &&
	       !on_cpu && activity_equal(now, &thread->activity);
}

bool capture_is_still(struct capture_thread *thread)
{
	struct schedstat now;
	bool still = thread->tripwire.page ? tripwire_is_untouched(&thread->tripwire)
					   : has_not_run(thread, &now);

	task_files_trim(thread, false);
	return still;
}

/* Only where perf events have worked: whoever has refused those would hardly welcome BPF. */
static void start_peeking(struct capture_thread *thread)
{
	struct capture *capture = thread->capture;

	if (capture->tried_peeker || !capture->ever_copied || !capture->has_schedstat)
		return;
	capture->tried_peeker = true;
	capture->peeker = peeker_create(thread->process->target.arch);
}

void activity_account(struct capture_thread *thread, const struct schedstat *now,
		      struct glance *glance)
{
	const struct schedstat *then = &thread->activity;
	uint64_t now_ns = monotonic_ns();

	/* A wait shows only once it is over, so the thread's usual one stands in for the first. */
	if (!then->slices && now->slices)
		glance->preempted_ns += now->wait_ns / now->slices;
	if (then->slices && now->slices > then->slices && now->wait_ns > then->wait_ns) {
		uint64_t waited_ns = now->wait_ns - then->wait_ns;
		uint64_t woken_ns = thread->resting ? waited_ns / (now->slices - then->slices) : 0;

		glance->woken_ns += woken_ns;
		glance->preempted_ns += waited_ns - woken_ns;
		thread->waits_much = waited_ns > (now->cpu_ns - then->cpu_ns) / NOTABLE_WAIT_PART;
	}
	if (thread->resting && call_fails_for_good(&thread->process->target, &thread->place.call))
		thread->delicate_ns = monotonic_ns();
	if (now->slices > then->slices)
		preempted_observe(thread, now->slices - then->slices, now->wait_ns - then->wait_ns);
	if (switches_too_often(now->slices - then->slices, now_ns - thread->activity_ns,
			       TRIPWIRE_CYCLE_NS)) {
		thread_remove_tripwire(thread);
		thread->calm_looks = 0;
		start_peeking(thread);
	}
	thread->activity = *now;
	thread->activity_ns = now_ns;
	thread->resting = thread->queued = false;
}

bool activity_has_held(struct capture_thread *thread, struct glance *glance)
{
	struct schedstat after = thread->activity;

	if (thread->tripwire.page)
		return tripwire_holds(&thread->tripwire);
	if (has_not_run(thread, &after))
		return true;
	if (!activity_equal(&after, &thread->activity))
		activity_account(thread, &after, glance);
	return false;
}
