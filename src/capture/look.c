/* A look at a thread, through /proc or a peek, without the thread being any the wiser. */
#include "activity.h"

#include "base/clock.h"
#include "base/containers.h"
#include "calls.h"

#include <errno.h>
#include <string.h>

#define STATE_HOLDS_NS (500 * NS_PER_US)

enum {
	/* A thread that wakes during each of this many copies counts as running. */
	COPY_ATTEMPTS = 3,
	/* After this many looks without a move, a thread gives up its other descriptors. */
	IDLE_LOOKS = 256,
	/* A tripwire costs about as much as this many looks without one. */
	LOOKS_BEFORE_TRIPWIRE = 16,
	/* With one, a thread that keeps moving needs its scheduler times only this often. */
	LOOKS_BETWEEN_ACCOUNTS = 8,
	/* A stop wakes a sleeper twice: to stop, and to sleep again. Either may be preempted. */
	SLICES_OF_A_STOP = 4,
};

/* The letter of its state; 'X' if it is gone. */
static char read_state(struct capture_thread *thread)
{
	struct task_stat stat;
	char text[1024];

	if (!task_file_read(thread, FILE_STAT, text, sizeof text) ||
	    !proc_parse_stat(text, &stat) || task_has_exited(&stat))
		return 'X';
	return stat.state;
}

/*
 * Most waits are plain sleeps unless the process has been stopped or frozen, and that happens to
 * all of its threads at once. So one thread's state speaks for the next few, until they prove idle.
 */
static char blocked_state(struct capture_thread *thread, const struct syscall *call)
{
	struct capture *capture = thread->capture;
	bool light = call_sleeps_lightly(thread->process->target.arch, call);
	uint64_t now_ns = monotonic_ns();

	thread->state_assumed = light && capture->awake == thread->process &&
				now_ns - capture->awake_ns < STATE_HOLDS_NS;
	if (thread->state_assumed)
		return 'S';

	char state = read_state(thread);
	if (light) {
		capture->awake = state == 'S' ? thread->process : NULL;
		capture->awake_ns = now_ns;
	}
	return state;
}

static void come_to_rest(struct capture_thread *thread, char state, struct glance *glance)
{
	thread->resting = true;
	glance->state = thread->state = state == 'D'		       ? STATE_UNINTERRUPTIBLE
					: state == 'T' || state == 't' ? STATE_STOPPED
								       : STATE_SLEEPING;
}

static enum look look_without_syscall_file(struct capture_thread *thread, struct glance *glance)
{
	char state = read_state(thread);

	*thread->capture->syscall_text = '\0';
	thread->place = (struct resting_place){ .call.number = -1 };
	if (state == 'X' || state == 'R')
		return state == 'X' ? LOOK_GONE : LOOK_RUNNING;
	come_to_rest(thread, state, glance);
	return LOOK_OPAQUE;
}

static bool same_site(const struct resting_place *a, const struct resting_place *b)
{
	return a->sp == b->sp && a->pc == b->pc &&
	       !memcmp(a->call.argument, b->call.argument, sizeof a->call.argument);
}

static void take_snapshot(struct capture_thread *thread, const struct resting_place *place,
			  size_t size, struct snapshot *snapshot)
{
	const struct arch *arch = thread->process->target.arch;
	int64_t earlier = thread->place.call.number;
	bool resumed = same_site(place, &thread->place) && call_is_restart(arch, &place->call);

	/* The registers are made from the call as it is; the wait, from what it was at first. */
	arch->from_syscall(&place->call, place->sp, place->pc, &snapshot->registers);
	thread->place = *place;
	if (resumed)
		thread->place.call.number = earlier;
	snapshot->syscall = thread->place.call;
	if (call_is_transfer(arch, &place->call)) {
		thread->transfer = place->call;
		thread->transfer_ns = monotonic_ns();
	}
	thread_begin_snapshot(thread, SNAPSHOT_BLOCKED, thread->capture->top, size, snapshot);
}

static size_t copy_stack(struct capture_thread *thread, uint64_t sp)
{
	struct memory *memory = &thread->process->target.memory;

	thread_copy_far(thread);
	return memory->read(memory, sp, thread->capture->top, thread_stack_size(thread, sp));
}

/* This and the next return LOOK_PENDING if the thread has moved meanwhile. */
static enum look look_through_proc(struct capture_thread *thread, struct glance *glance)
{
	struct capture *capture = thread->capture;
	struct resting_place place;
	struct registers all;

	if (!task_file_read(thread, FILE_SYSCALL, capture->syscall_text,
			    sizeof capture->syscall_text))
		return look_without_syscall_file(thread, glance);
	if (!proc_parse_syscall(capture->syscall_text, &place.call, &place.sp, &place.pc))
		return LOOK_RUNNING;

	size_t size = copy_stack(thread, place.sp);
	bool has_all = preempted_registers(thread, &place, &all);
	if (!activity_has_held(thread, glance))
		return LOOK_PENDING;

	char state = blocked_state(thread, &place.call);
	if (state == 'X')
		return LOOK_GONE;
	come_to_rest(thread, state, glance);
	take_snapshot(thread, &place, size, &glance->snapshot);
	if (has_all)
		glance->snapshot.registers = all;
	return LOOK_BLOCKED;
}

/* Given its registers, a thread that waits for a CPU is read where it lies, as a sleeper is. */
static enum look look_through_peek(struct capture_thread *thread, struct glance *glance)
{
	struct capture *capture = thread->capture;
	struct snapshot *snapshot = &glance->snapshot;
	struct peek peek = capture->peek;
	struct resting_place place = {
		.call = peek.syscall,
		.sp = peek.registers.value[thread->process->target.arch->sp_register],
		.pc = peek.registers.pc,
	};

	capture_cancel(thread);
	request_close_event(thread);
	preempted_close(thread);
	strcpy(capture->syscall_text, "running\n");
	if (peek.whereabouts == THREAD_ON_CPU)
		return LOOK_RUNNING;

	size_t size = copy_stack(thread, place.sp);
	if (!activity_has_held(thread, glance))
		return LOOK_PENDING;
	if (peek.whereabouts == THREAD_SLEEPING || peek.whereabouts == THREAD_UNINTERRUPTIBLE) {
		thread->state_assumed = false;
		come_to_rest(thread, peek.whereabouts == THREAD_SLEEPING ? 'S' : 'D', glance);
		take_snapshot(thread, &place, size, snapshot);
		snapshot->registers = peek.registers;
		return LOOK_BLOCKED;
	}
	thread->queued = peek.whereabouts == THREAD_QUEUED;
	glance->state = thread->queued ? STATE_RUNNABLE : STATE_RUNNING;
	snapshot->registers = peek.registers;
	thread_begin_running(thread, SNAPSHOT_HELD, capture->top, size, snapshot);
	capture->hold = HELD_AS_PEEKED;
	return LOOK_PREEMPTED;
}

/* Finding a thread costs as much as a few looks, so it is left until the thread has moved. */
static bool has_useful_peek(struct capture_thread *thread)
{
	struct capture *capture = thread->capture;

	if (!capture->peeker || thread->stop || thread->disturbed)
		return false;
	if (!thread->address.task)
		peek_find(capture->peeker, thread->tid, &thread->address);
	return (capture->peek_is_fresh || activity_peek(thread)) &&
	       capture->peek.whereabouts != THREAD_ELSEWHERE;
}

/* For a thread that has moved, whose tripwire or else activity has just been read. */
static enum look look_closer(struct capture_thread *thread, struct glance *glance)
{
	struct capture *capture = thread->capture;

	/* Between two programs, nothing can be made of its registers. */
	if (!thread->process->target.space)
		return read_state(thread) == 'X' ? LOOK_GONE : LOOK_RUNNING;

	for (int attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
		capture->look_peeked = has_useful_peek(thread);
		capture->peek_is_fresh = false;

		enum look look = capture->look_peeked ? look_through_peek(thread, glance)
						      : look_through_proc(thread, glance);
		if (look != LOOK_PENDING)
			return look;
	}
	strcpy(capture->syscall_text, "running\n");
	return LOOK_RUNNING;
}

/* A sleeper that we stopped has run, but only to go back to sleep. Stopping it again would loop. */
static enum look look_after_stop(struct capture_thread *thread, const struct schedstat *now,
				 struct glance *glance)
{
	struct resting_place before = thread->place;
	struct schedstat then = thread->activity;
	enum thread_state state = thread->state;

	thread->activity = *now;
	thread->resting = false;

	enum look look = look_closer(thread, glance);
	if (thread->activity.slices - then.slices > SLICES_OF_A_STOP ||
	    thread->activity.cpu_ns - then.cpu_ns > NS_PER_MS) {
		thread->disturbed = false;
		return look;
	}
	if (look == LOOK_RUNNING && thread->activity.slices - then.slices < 2) {
		/* It has yet to get a CPU, to go back to sleep on. */
		thread->activity = then;
		return LOOK_UNMOVED;
	}
	thread->disturbed = false;
	return thread->resting && same_site(&before, &thread->place) && state == thread->state
		       ? LOOK_UNMOVED
		       : look;
}

static enum look look_further(struct capture_thread *thread, struct glance *glance)
{
	enum look look = look_closer(thread, glance);

	if (look == LOOK_BLOCKED && thread->stop && thread->state == STATE_STOPPED) {
		/* That is our own stop, about to end. */
		thread->resting = false;
		glance->state = STATE_RUNNING;
	}
	if (look == LOOK_RUNNING && !thread->capture->peeker && thread->process->target.space &&
	    preempted_read(thread, glance))
		return LOOK_PREEMPTED;
	return look;
}

/* Stops and the copies of a preempted thread are steered by its activity, so they need it fresh. */
static bool may_skip_activity(const struct capture_thread *thread)
{
	return thread->tripwire.page && thread->moved_looks % LOOKS_BETWEEN_ACCOUNTS &&
	       !thread->ever_stopped && !thread->stop && !thread->switches.ring;
}

static enum look look(struct capture_thread *thread, struct glance *glance)
{
	struct schedstat now;

	if (thread->state_assumed && thread->unmoved_looks == LOOKS_BEFORE_TRIPWIRE) {
		thread->state_assumed = false;
		thread->resting &= read_state(thread) == 'S';
	}

	bool is_untouched = tripwire_holds(&thread->tripwire);
	if (is_untouched && thread->resting && !thread->stop && !thread->disturbed)
		return LOOK_UNMOVED;
	if ((is_untouched && thread->queued) || preempted_still(thread))
		return LOOK_STARVED;
	if (may_skip_activity(thread)) {
		thread->resting = thread->queued = false;
		return look_further(thread, glance);
	}
	if (!activity_read(thread, &now))
		return errno == EMFILE || errno == ENFILE ? LOOK_PENDING : LOOK_GONE;
	/* Only an uninterruptible sleep keeps a seized thread from stopping soon. */
	if (thread->stop && (thread->stop_awaited || thread->disturbed) &&
	    (activity_equal(&now, &thread->activity) || read_state(thread) != 'D'))
		return thread->stop_awaited ? LOOK_PENDING : LOOK_UNMOVED;
	if ((thread->resting || thread->queued) && activity_equal(&now, &thread->activity))
		return thread->resting ? LOOK_UNMOVED : LOOK_STARVED;
	if (thread->disturbed)
		return look_after_stop(thread, &now, glance);
	activity_account(thread, &now, glance);
	return look_further(thread, glance);
}

enum look capture_look(struct capture_thread *thread, struct glance *glance)
{
	glance->woken_ns = glance->preempted_ns = 0;
	thread->capture->peek_is_fresh = thread->capture->look_peeked = false;

	if (++thread->calm_looks > LOOKS_BEFORE_TRIPWIRE)
		thread_lay_tripwire(thread);

	enum look result = look(thread, glance);
	/* A peek tells which samples waited for a CPU, so none need be guessed. */
	if (thread->capture->peeker)
		glance->preempted_ns = 0;
	if (result != LOOK_RUNNING && result != LOOK_PENDING)
		capture_cancel(thread);
	thread->unmoved_looks = result == LOOK_UNMOVED ? thread->unmoved_looks + 1 : 0;
	thread->moved_looks = result == LOOK_UNMOVED ? 0 : thread->moved_looks + 1;
	if (thread->unmoved_looks == IDLE_LOOKS) {
		request_close_event(thread);
		if (!thread->lacked_link)
			preempted_close(thread);
	}
	if (result != LOOK_BLOCKED)
		task_files_trim(thread, thread->unmoved_looks == IDLE_LOOKS);
	return result;
}

void capture_forget(struct capture_thread *thread)
{
	thread->resting = thread->queued = thread->disturbed = false;
	thread->preempted_ns = 0;
}

void capture_program_changed(struct capture_thread *thread)
{
	thread_remove_tripwire(thread);
	preempted_close(thread);
	thread->address = (struct task_address){ 0 };
}
