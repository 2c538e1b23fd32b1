/* Rungs 3 and 4: choosing between them, and collecting their answers. */
#include "thread.h"

#include "base/clock.h"
#include "base/containers.h"
#include "calls.h"
#include "target/proc_files.h"

#include <errno.h>
#include <string.h>

/* For this long after it was seen in a call that a stop harms, a thread may be in another. */
#define CAUTION_NS NS_PER_S

enum {
	/* A stop copies this much of a stack, and the far windows of the last walk. */
	STOP_STACK_SIZE = 64 * 1024,
	/* A thread with far windows is held until those have been enough this many times. */
	SETTLING_WALKS = 3,
	/* Past these, the copy has to do, and each later sample tries only one hold. */
	MOST_LAPSED_HOLDS = 4,
};

void request_close_event(struct capture_thread *thread)
{
	thread->capture->spare_events += thread->event.ring != NULL;
	perf_copy_close(&thread->event);
	thread->hung_up = false;
}

static void stop_copying(struct capture_thread *thread)
{
	struct capture *capture = thread->capture;

	thread->copying = false;
	for (ptrdiff_t i = arrlen(capture->copying); i--;)
		if (capture->copying[i] == thread)
			arrdelswap(capture->copying, i);
	if (capture->spare_events < 0 || thread->hung_up)
		request_close_event(thread);
}

static void stop_awaiting(struct capture_thread *thread)
{
	thread->stop_awaited = false;
	thread->capture->stops_awaited--;
}

static enum capture_outcome await_stop(struct capture_thread *thread)
{
	thread->stop_awaited = true;
	thread->capture->stops_awaited++;
	return CAPTURE_PENDING;
}

void capture_cancel(struct capture_thread *thread)
{
	if (thread->copying)
		stop_copying(thread);
	if (thread->stop_awaited)
		stop_awaiting(thread);
}

static bool open_event(struct capture_thread *thread)
{
	struct capture *capture = thread->capture;

	if (thread->event.ring)
		return true;
	if (capture->perf_refused)
		return false;
	if (perf_copy_open(&thread->event, thread->tid, thread->process->target.arch,
			   PERF_ON_TIMER)) {
		capture->spare_events--;
		return true;
	}
	/* Asking again each round would be slow, and would fill the audit log. */
	if (!capture->ever_copied && (errno == EACCES || errno == EPERM || errno == ENOSYS ||
				      errno == ENOENT || errno == EINVAL))
		capture->perf_refused = true;
	return false;
}

/* Reads the far windows of the last walk again, as the "before" of the coming snapshot. */
static void refresh_before(struct capture_thread *thread)
{
	struct window *wanted = TAKE(thread->witness.before.list);

	windows_clear(&thread->witness.before);
	array_for_each(window, wanted)
		windows_add(&thread->witness.before, &thread->process->target.memory,
			    window->address, window->size);
	arrfree(wanted);
}

static enum capture_outcome copy_on_cpu(struct capture_thread *thread, struct snapshot *snapshot)
{
	struct capture *capture = thread->capture;
	size_t size;

	refresh_before(thread);

	const uint8_t *stack = peek_on_cpu(capture->peeker, &thread->address,
					   thread->process->target.arch, &capture->peek, &size);
	if (!stack)
		return CAPTURE_MISSED;
	snapshot->registers = capture->peek.registers;
	thread_begin_running(thread, SNAPSHOT_COPIED, stack, size, snapshot);
	return CAPTURE_READY;
}

static enum capture_outcome request_copy(struct capture_thread *thread)
{
	if (!open_event(thread))
		return errno == ESRCH && !thread->capture->perf_refused ? CAPTURE_ENDING
									: CAPTURE_REFUSED;
	refresh_before(thread);
	if (!perf_copy_arm(&thread->event)) {
		request_close_event(thread);
		return CAPTURE_MISSED;
	}
	thread->copying = thread->capture->ever_copied = true;
	arrput(thread->capture->copying, thread);
	return CAPTURE_PENDING;
}

/* What cannot be mended must not be risked: a short count, and on some CPUs an EINTR. */
static bool may_stop_running(struct capture_thread *thread)
{
	if (thread->cut_short ||
	    (thread->delicate_ns && monotonic_ns() - thread->delicate_ns <= CAUTION_NS))
		return false;
	return !thread->transfer_ns || monotonic_ns() - thread->transfer_ns > CAUTION_NS ||
	       !call_fragile_size(&thread->process->target, &thread->transfer);
}

static bool may_stop_sleeper(struct capture_thread *thread)
{
	if (thread->state != STATE_SLEEPING)
		return thread->state == STATE_STOPPED;
	/* A frozen thread is in no call to disturb, and may be in a function that has no frame. */
	if (*thread->capture->syscall_text && thread->place.call.number < 0)
		return thread->process->target.arch->has_link_register;
	if (*thread->capture->syscall_text)
		return call_restarts_unseen(&thread->process->target, &thread->place.call);

	AUTO_FREE char *channel =
		proc_read(thread->process->folder_fd, "task/%d/wchan", thread->tid);
	return channel && wait_channel_restarts_unseen(channel);
}

static void submit(struct capture *capture, struct stop *stop)
{
	if (capture->stops_under_way == STOPPER_CAPACITY) {
		arrput(capture->queued, stop);
		return;
	}
	capture->stops_under_way++;
	stopper_submit(capture->stopper, stop);
}

static enum capture_outcome request_stop(struct capture_thread *thread, bool hold)
{
	struct capture *capture = thread->capture;
	const struct target *target = &thread->process->target;

	/* The last one may still be ending, or be stuck behind an uninterruptible sleep. */
	if (thread->stop && thread->stop_answered)
		thread->stop->owner = NULL;
	else if (thread->stop)
		return await_stop(thread);
	if (!capture->stopper)
		capture->stopper = stopper_create();
	if (!capture->stopper || !stopper_start(capture->stopper)) {
		thread->stop = NULL;
		return CAPTURE_REFUSED;
	}

	struct stop *stop = thread->stop = XCNEW(struct stop);
	stop->pid = target->pid;
	stop->tid = thread->tid;
	stop->arch = target->arch;
	stop->stack_size = STOP_STACK_SIZE;
	stop->stack_end = thread->stack_end;
	windows_plan(&stop->far, thread->witness.before.list);
	stop->hold = (hold || (stop->far.list && thread->foreseen_walks < SETTLING_WALKS)) &&
		     thread->lapsed_holds < MOST_LAPSED_HOLDS;
	stop->owner = thread;
	capture->ever_held |= stop->hold;
	memcpy(stop->expected, capture->syscall_text, sizeof stop->expected);
	thread->stop_answered = false;
	submit(capture, stop);
	return await_stop(thread);
}

static enum capture_outcome request_registers(struct capture_thread *thread)
{
	/* A stop would give no register that the peek has not. */
	if (thread->capture->look_peeked)
		return CAPTURE_UNSAFE;

	bool may_stop = may_stop_sleeper(thread);
	preempted_want_registers(thread, may_stop);
	return may_stop ? request_stop(thread, false) : CAPTURE_UNSAFE;
}

enum capture_outcome capture_request(struct capture_thread *thread, enum request_kind kind,
				     struct snapshot *snapshot)
{
	if (thread->copying || thread->stop_awaited)
		return CAPTURE_PENDING;
	if (kind == REQUEST_REGISTERS)
		return request_registers(thread);
	if (kind == REQUEST_HELD && !thread->stop_refused && may_stop_running(thread))
		return request_stop(thread, true);
	if (thread->capture->look_peeked)
		return copy_on_cpu(thread, snapshot);

	enum capture_outcome outcome = request_copy(thread);
	if (outcome != CAPTURE_REFUSED)
		return outcome;
	return may_stop_running(thread) ? request_stop(thread, false) : CAPTURE_UNSAFE;
}

static enum capture_outcome collect_copy(struct capture_thread *thread, struct snapshot *snapshot)
{
	struct capture *capture = thread->capture;
	struct perf_sample sample = { .registers = &snapshot->registers, .stack = capture->top };
	bool taken = perf_copy_take(&thread->event, thread->process->target.arch, &sample);

	stop_copying(thread);
	/* A woken thread waits inside its call, which only a new event is quick enough to see. */
	if (thread->waits_much)
		request_close_event(thread);
	if (!taken)
		return CAPTURE_MISSED;
	thread_begin_running(thread, SNAPSHOT_COPIED, sample.stack, sample.stack_size, snapshot);
	return CAPTURE_READY;
}

/* Learns from the call that a stop landed in, whether or not its answer is still wanted. */
static void note_transfer(struct capture_thread *thread, const struct stop *stop)
{
	uint64_t size = call_fragile_size(&thread->process->target, &stop->syscall);

	thread->cut_short |= stop->left_eintr;
	if (!size)
		return;
	thread->transfer = stop->syscall;
	thread->transfer_ns = monotonic_ns();
	thread->cut_short |= stop->syscall_result > 0 && (uint64_t)stop->syscall_result < size;
}

static enum capture_outcome collect_stop(struct capture_thread *thread, struct stop *stop,
					 struct snapshot *snapshot)
{
	stop_awaiting(thread);
	if (stop->outcome != CAPTURE_READY)
		return stop->outcome;

	bool held = stop->held;
	if (stop->hold && !held && !thread->resting) {
		thread->lapsed_holds++;
		return CAPTURE_MISSED;
	}
	thread->disturbed = thread->resting;
	snapshot->registers = stop->registers;
	snapshot->syscall = stop->syscall;
	/* Nothing was read before this stop, so nothing beyond its copy can be vouched for. */
	windows_clear(&thread->witness.before);
	thread_begin_snapshot(thread, held ? SNAPSHOT_HELD : SNAPSHOT_COPIED, stop->stack,
			      stop->stack_size, snapshot);
	thread->capture->copy.exact = &stop->far;
	thread->capture->copy.sealed = thread->lapsed_holds == MOST_LAPSED_HOLDS;
	thread->lapsed_holds -= thread->capture->copy.sealed;
	return CAPTURE_READY;
}

bool request_end_hold(struct capture_thread *thread, bool read_no_more)
{
	bool lasted = stopper_let_go(thread->capture->stopper, thread->stop) || read_no_more;

	thread->lapsed_holds = lasted ? 0 : thread->lapsed_holds + 1;
	return lasted;
}

static void end_stop(struct capture *capture, struct stop *stop)
{
	struct capture_thread *thread = stop->owner;

	if (stop->pause_ns) {
		capture->cost.stops++;
		capture->cost.longest_pause_ns =
			MAX(capture->cost.longest_pause_ns, stop->pause_ns);
	}
	if (thread)
		thread->stop = NULL;
	stop_destroy(stop);
}

/* Gives the room that a stop has left to one that is still wanted. */
static void admit_queued(struct capture *capture)
{
	while (arrlen(capture->queued) && capture->stops_under_way < STOPPER_CAPACITY) {
		struct stop *stop = arrpop(capture->queued);
		struct capture_thread *thread = stop->owner;

		if (thread && thread->stop_awaited && stopper_start(capture->stopper))
			submit(capture, stop);
		else
			end_stop(capture, stop);
	}
}

/* The thread that awaits this answer, or NULL. */
static struct capture_thread *take_answer(struct capture *capture, struct stop *stop)
{
	struct capture_thread *thread = stop->owner;

	if (thread) {
		thread->stop_answered = true;
		thread->stop_refused = stop->outcome == CAPTURE_REFUSED;
	}
	if (stop->outcome == CAPTURE_READY) {
		capture->cost.stopped_threads += !thread || !thread->ever_stopped;
		if (thread)
			thread->ever_stopped = true;
		if (thread && thread->process->target.space)
			note_transfer(thread, stop);
	}
	if (thread && thread->stop_awaited)
		return thread;
	stopper_let_go(capture->stopper, stop);
	return NULL;
}

void *capture_collect(struct capture *capture, enum capture_outcome *outcome,
		      struct snapshot *snapshot)
{
	struct capture_thread *thread;
	struct stop *stop;

	for (enum stop_news news;
	     capture->stops_under_way && (news = stopper_next(capture->stopper, &stop));) {
		if (news == STOP_OVER) {
			end_stop(capture, stop);
			capture->stops_under_way--;
			admit_queued(capture);
		} else if ((thread = take_answer(capture, stop))) {
			*outcome = collect_stop(thread, stop, snapshot);
			return thread->owner;
		}
	}
	for (ptrdiff_t i = arrlen(capture->copying); i--;) {
		thread = capture->copying[i];
		if (thread->hung_up || perf_copy_has_fired(&thread->event)) {
			*outcome = collect_copy(thread, snapshot);
			return thread->owner;
		}
	}
	return NULL;
}

void capture_poll_fds(const struct capture *capture, bool urgent_only, struct pollfd **fds)
{
	array_for_each(thread, capture->copying)
		arrput(*fds, ((struct pollfd){ (*thread)->event.fd, POLLIN, 0 }));
	if (capture->stops_under_way && (!urgent_only || capture->ever_held))
		arrput(*fds, ((struct pollfd){ stopper_fd(capture->stopper), POLLIN, 0 }));
}

void capture_polled(struct capture *capture, const struct pollfd *fds)
{
	array_for_each(thread, capture->copying)
		(*thread)->hung_up |= (fds++)->revents & POLLHUP;
}

size_t capture_open_requests(const struct capture *capture)
{
	return arrlenu(capture->copying) + capture->stops_awaited;
}

void capture_release_all(struct capture *capture)
{
	if (capture->stopper)
		stopper_halt(capture->stopper);
}
