/* One thread's way up the capture ladder, from a look to a place. */
#include "subject.h"

#include "base/clock.h"
#include "base/containers.h"
#include "runtime/runtime.h"

#include <string.h>

/* A thread is named soon after it starts, and seldom later. */
enum { MOST_ROUNDS_BETWEEN_NAMES = 512 };

static struct sampler *sampler_of(const struct sampled_thread *thread)
{
	return thread->subject->sampler;
}

void thread_set_name(struct sampled_thread *thread, const struct thread_name *kernel_name)
{
	struct subject *subject = thread->subject;
	struct sampler *sampler = subject->sampler;
	struct profile *profile = sampler->clock.profile;
	string_id name = subject_has_image(subject)
				 ? runtimes_thread_name(subject->locator.runtimes, thread->tid)
				 : 0;
	uint64_t age = sampler->rounds - thread->first_round;

	if (!name)
		name = profile_intern_thread_name(profile, kernel_name->text);
	if (name)
		profile->threads[thread->ledger.thread].name = name;
	thread->moved = false;
	thread->name_due_round = sampler->rounds + MIN(4 * age + 1, MOST_ROUNDS_BETWEEN_NAMES);
}

void thread_refresh_name(struct sampled_thread *thread)
{
	struct thread_name name = thread_name_read(thread->subject->process, thread->tid);

	thread_set_name(thread, &name);
}

struct sampled_thread *thread_create(struct subject *subject, pid_t tid)
{
	struct sampler *sampler = subject->sampler;
	struct sampled_thread *thread = XCNEW(struct sampled_thread);

	thread->subject = subject;
	thread->tid = tid;
	thread->first_round = sampler->rounds;
	thread->capture = capture_thread_create(sampler->capture, subject->process, tid, thread);
	thread->ledger.thread = profile_add_thread(sampler->clock.profile, subject->id, tid, 0);
	return thread;
}

void thread_destroy(struct sampled_thread *thread)
{
	capture_thread_destroy(thread->capture);
	free(thread);
}

void thread_pay(struct sampled_thread *thread, struct place place)
{
	ledger_pay(&thread->ledger, &sampler_of(thread)->clock, place);
	thread->watched = place.wait && subject_has_image(thread->subject) &&
			  locator_watches(&thread->subject->locator, thread->tid, place.wait);
	thread->wants_registers = false;
	thread->attempts = 0;
}

static struct place unknown_place(struct sampled_thread *thread, const char *reason,
				  enum thread_state state)
{
	struct profile *profile = sampler_of(thread)->clock.profile;

	return (struct place){
		.stack = profile_intern_stack(profile, 0,
					      profile_intern_truncation(profile, reason)),
		.state = state,
	};
}

void thread_write_off(struct sampled_thread *thread, const char *reason)
{
	if (!ledger_owes(&thread->ledger))
		return;
	if (thread->wants_registers) {
		thread_pay(thread, thread->partial);
		return;
	}
	ledger_owe_as_running(&thread->ledger);
	thread_pay(thread, unknown_place(thread, reason, STATE_RUNNING));
	capture_forget(thread->capture);
}

void thread_retire(struct sampled_thread *thread, const char *reason)
{
	if (thread->ended)
		return;
	thread_write_off(thread, reason);
	capture_cancel(thread->capture);
	thread->ended = true;
	thread->subject->ended_threads++;
}

static void request_running(struct sampled_thread *thread)
{
	bool held = runtimes_need_stop(thread->subject->locator.runtimes, thread->tid);
	struct snapshot snapshot;
	enum capture_outcome outcome =
		capture_request(thread->capture, held ? REQUEST_HELD : REQUEST_RUNNING, &snapshot);

	thread_answer(thread, outcome, outcome == CAPTURE_READY ? &snapshot : NULL);
}

static void request_registers(struct sampled_thread *thread, struct place partial)
{
	thread->partial = partial;
	thread->wants_registers = true;
	if (capture_request(thread->capture, REQUEST_REGISTERS, NULL) != CAPTURE_PENDING)
		subject_claim(thread->subject, thread, partial);
}

static void note_owner(struct sampled_thread *thread, wait_id wait)
{
	struct sampler *sampler = sampler_of(thread);

	if (profile_wait(sampler->clock.profile, wait)->owner_pid)
		sampler->owner_seen_ns = monotonic_ns();
}

/* A thread that has woken may have closed its descriptor, and opened another in its place. */
static wait_id vouch_for_descriptor(struct sampled_thread *thread, wait_id id)
{
	struct profile *profile = sampler_of(thread)->clock.profile;
	struct wait wait = *profile_wait(profile, id);
	bool names_descriptor = wait.kind == WAIT_FILE || wait.kind == WAIT_SOCKET ||
				wait.kind == WAIT_ACCEPT || wait.kind == WAIT_PIPE;

	if (!names_descriptor || capture_is_still(thread->capture))
		return id;
	wait = (struct wait){ .kind = WAIT_OTHER, .syscall = wait.syscall };
	return profile_intern_wait(profile, &wait);
}

static void read_blocked(struct sampled_thread *thread, const struct glance *glance)
{
	struct locator *locator = &thread->subject->locator;
	const struct snapshot *snapshot = &glance->snapshot;
	enum unwind_end end = locator_walk(locator, snapshot);

	if (!capture_confirm(thread->capture)) {
		thread_retake(thread);
		return;
	}

	struct place place = locator_place(locator, snapshot, glance->state);
	place.wait = vouch_for_descriptor(thread, place.wait);
	note_owner(thread, place.wait);
	thread->syscall = snapshot->syscall;
	if (end == UNWIND_NEEDS_REGISTER)
		request_registers(thread, place);
	else
		subject_claim(thread->subject, thread, place);
}

/* A lock is told by the functions that wait for it, of which the first walk had only the leaf. */
static wait_id refine_lock(struct sampled_thread *thread, struct snapshot snapshot,
			   struct place place)
{
	struct profile *profile = sampler_of(thread)->clock.profile;

	snapshot.syscall = thread->syscall;
	if (strcmp(snapshot.arch->syscall_name(snapshot.syscall.number) ?: "", "futex") != 0)
		return place.wait;

	wait_id refined = locator_place(&thread->subject->locator, &snapshot, place.state).wait;
	return profile_wait(profile, refined)->kind == profile_wait(profile, place.wait)->kind
		       ? place.wait
		       : refined;
}

static void read_registers(struct sampled_thread *thread, const struct snapshot *snapshot,
			   struct place place)
{
	struct locator *locator = &thread->subject->locator;
	bool has_image = subject_has_image(thread->subject);

	if (has_image)
		locator_walk(locator, snapshot);
	if (!capture_confirm(thread->capture) || !has_image) {
		thread_retake(thread);
		return;
	}
	place.stack = locator_stack(locator);
	if (thread->wants_registers && snapshot->arch->has_link_register)
		place.wait = refine_lock(thread, *snapshot, place);
	note_owner(thread, place.wait);
	subject_claim(thread->subject, thread, place);
}

/* Works towards a place for the samples that are owed. */
static void follow(struct sampled_thread *thread, enum look look, const struct glance *glance)
{
	struct subject *subject = thread->subject;

	/* Also for a look between rounds, after which the next round may find it unmoved. */
	thread->moved = thread->may_have_forked = true;
	subject->moved = subject->may_have_grown = subject->may_have_forked = true;

	if (look == LOOK_GONE) {
		thread_retire(thread, "thread ended");
	} else if (!subject_has_image(thread->subject)) {
		/* The claim fails, and is made again once the new program has been loaded. */
		subject_claim(thread->subject, thread, (struct place){ 0 });
	} else if (look == LOOK_BLOCKED) {
		read_blocked(thread, glance);
	} else if (look == LOOK_OPAQUE) {
		thread->syscall = (struct syscall){ .number = -1 };
		request_registers(thread, unknown_place(thread, "unsafe to stop", glance->state));
	} else if (look == LOOK_PREEMPTED) {
		ledger_owe_as_running(&thread->ledger);
		read_registers(thread, &glance->snapshot, (struct place){ .state = glance->state });
	} else if (look == LOOK_RUNNING) {
		ledger_owe_as_running(&thread->ledger);
		request_running(thread);
	}
}

void thread_retake(struct sampled_thread *thread)
{
	struct glance glance;

	if (thread->ended)
		return;
	if (++thread->attempts > CAPTURE_MOST_ATTEMPTS) {
		thread_write_off(thread, subject_has_image(thread->subject) ? "stack kept changing"
									    : "starting or ending");
		return;
	}
	thread->wants_registers = false;
	capture_forget(thread->capture);

	enum look look = capture_look(thread->capture, &glance);
	ledger_credit(&thread->ledger, &sampler_of(thread)->clock, 0,
		      glance.woken_ns + glance.preempted_ns);
	follow(thread, look, &glance);
}

void thread_chase(struct sampled_thread *thread)
{
	struct glance glance;

	if (!thread->ended && !thread->wants_registers && ledger_owes(&thread->ledger))
		follow(thread, capture_look(thread->capture, &glance), &glance);
}

void thread_answer(struct sampled_thread *thread, enum capture_outcome outcome,
		   const struct snapshot *snapshot)
{
	switch (outcome) {
	case CAPTURE_PENDING:
		break;
	case CAPTURE_READY:
		read_registers(thread, snapshot,
			       thread->wants_registers ? thread->partial : (struct place){ 0 });
		break;
	case CAPTURE_MISSED:
		thread_retake(thread);
		break;
	case CAPTURE_ENDING:
		thread_write_off(thread, "starting or ending");
		break;
	case CAPTURE_UNSAFE:
		thread_write_off(thread, "unsafe to stop");
		break;
	case CAPTURE_REFUSED:
		/* A runtime's wish for a stop is refused once; then a perf event stands in. */
		if (snapshot && !thread->attempts && !thread->wants_registers)
			thread_retake(thread);
		else
			thread_write_off(thread, "not permitted to stop");
		break;
	}
}

static wait_id present_wait(struct sampled_thread *thread)
{
	return locator_refresh_wait(&thread->subject->locator, thread->tid, &thread->syscall,
				    thread->ledger.stay.place.wait);
}

static void sample_unmoved(struct sampled_thread *thread)
{
	const struct ledger_clock *clock = &sampler_of(thread)->clock;

	if (ledger_owes(&thread->ledger)) {
		ledger_owe(&thread->ledger, clock, false, false);
		return;
	}
	if (thread->watched && subject_has_image(thread->subject))
		ledger_change_wait(&thread->ledger, clock->profile, present_wait(thread));
	ledger_repeat(&thread->ledger, clock->now_ns);
}

static void sample_starved(struct sampled_thread *thread)
{
	const struct ledger_clock *clock = &sampler_of(thread)->clock;

	ledger_owe(&thread->ledger, clock, true, false);
	ledger_pay(&thread->ledger, clock,
		   (struct place){ .stack = thread->ledger.stay.place.stack,
				   .state = STATE_RUNNABLE });
}

static void sample_moved(struct sampled_thread *thread, enum look look, const struct glance *glance)
{
	struct sampler *sampler = sampler_of(thread);
	bool is_first = thread->first_round == sampler->rounds;

	ledger_credit(&thread->ledger, &sampler->clock, glance->woken_ns, glance->preempted_ns);
	/* It has left the place whose registers were wanted. */
	if (thread->wants_registers && look != LOOK_PENDING)
		thread_pay(thread, thread->partial);

	bool blocked = look == LOOK_BLOCKED || look == LOOK_OPAQUE || thread->wants_registers;
	if (look != LOOK_GONE)
		ledger_owe(&thread->ledger, &sampler->clock, !blocked,
			   !is_first && !thread->wants_registers);
	follow(thread, look, glance);
}

void thread_sample(struct sampled_thread *thread)
{
	uint64_t round = sampler_of(thread)->rounds;
	struct glance glance;
	enum look look = capture_look(thread->capture, &glance);

	if (look == LOOK_UNMOVED)
		sample_unmoved(thread);
	else if (look == LOOK_STARVED)
		sample_starved(thread);
	else
		sample_moved(thread, look, &glance);

	/* A new thread's starter may name it after it has gone to sleep. */
	bool is_new =
		thread->first_round && round - thread->first_round < MOST_ROUNDS_BETWEEN_NAMES;
	if (round >= thread->name_due_round && (thread->moved || is_new) && !thread->ended)
		thread_refresh_name(thread);
}

/* HotSpot's waiters wake on a timer, only to wait again. */
static bool still_wants_monitor(struct sampled_thread *thread, const struct wait *then)
{
	struct wait now = *then;

	return then->kind == WAIT_MONITOR &&
	       runtimes_describe_wait(thread->subject->locator.runtimes, thread->tid,
				      &thread->syscall, &now) &&
	       now.address == then->address && now.owner_tid == then->owner_tid;
}

bool thread_recheck_wait(struct sampled_thread *thread, bool may_defer)
{
	struct profile *profile = sampler_of(thread)->clock.profile;
	struct place *place = &thread->ledger.stay.place;
	struct glance glance;

	if (!thread->watched || !subject_has_image(thread->subject))
		return true;

	struct wait then = *profile_wait(profile, place->wait);
	wait_id present = present_wait(thread);
	struct wait now = *profile_wait(profile, present);
	bool was_owned = then.owner_pid || then.owner_tid;
	bool same_owner = now.owner_pid == then.owner_pid && now.owner_tid == then.owner_tid;

	if (capture_look(thread->capture, &glance) == LOOK_UNMOVED && (same_owner || !was_owned)) {
		place->wait = present;
		return true;
	}
	if (was_owned && may_defer && still_wants_monitor(thread, &then))
		return false;
	thread->watched = false;
	if (was_owned) {
		then.owner = OWNER_UNRECORDED;
		then.owner_pid = then.owner_tid = 0;
		then.owner_name = 0;
		place->wait = profile_intern_wait(profile, &then);
	}
	return true;
}
