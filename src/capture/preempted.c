/*
 * Rung 3 for a thread that waits for a CPU. A timer finds it only after it has run on, and by then
 * a deadline that passed, or a wait that ended, has sent it elsewhere. So the kernel copies a
 * thread that waits for long each time that it leaves a CPU, which is exactly where it then waits.
 *
 * The same copy gives the link register of a sleeper, which /proc leaves out, without a stop.
 */
#include "thread.h"

#include "base/clock.h"

#include <sys/param.h>

/* A copy costs the thread a few microseconds, which is lost in a wait of this length. */
#define LONG_WAIT_NS (400 * NS_PER_US)

/* A sleeper that has no stack without the copies may pay for one this often. */
#define LINK_CYCLE_NS (200 * NS_PER_US)

/* How long a thread that switched too often is spared them. */
#define COOLING_OFF_NS NS_PER_S

/* A thread that lost its CPU longer ago than this did not lose it to our own round. */
#define OUR_OWN_DOING_NS (500 * NS_PER_US)

void preempted_close(struct capture_thread *thread)
{
	thread->capture->spare_events += thread->switches.ring != NULL;
	perf_copy_close(&thread->switches);
	thread->preempted_ns = 0;
}

void preempted_observe(struct capture_thread *thread, uint64_t slices, uint64_t waited_ns)
{
	uint64_t cycle_ns = thread->lacked_link ? LINK_CYCLE_NS : COPY_CYCLE_NS;
	uint64_t now_ns = monotonic_ns();

	thread->waits_long |= waited_ns > slices * LONG_WAIT_NS;
	if (switches_too_often(slices, now_ns - thread->activity_ns, cycle_ns)) {
		preempted_close(thread);
		thread->waits_long = false;
		thread->switches_ns = MAX(thread->switches_ns, now_ns + COOLING_OFF_NS);
	}
}

static void open_switches(struct capture_thread *thread)
{
	struct capture *capture = thread->capture;

	if (capture->spare_events <= 0 || monotonic_ns() < thread->switches_ns)
		return;
	thread->waits_long = false;
	thread->switches_ns = monotonic_ns();
	if (perf_copy_open(&thread->switches, thread->tid, thread->process->target.arch,
			   PERF_ON_SWITCH))
		capture->spare_events--;
	else if (capture->ever_copied)
		thread->switches_ns += COOLING_OFF_NS;
	else /* Most likely perf events are refused, and asking again would fill the audit log. */
		thread->switches_ns = UINT64_MAX;
}

void preempted_want_registers(struct capture_thread *thread, bool may_stop)
{
	if (!thread->process->target.arch->has_link_register || thread->capture->perf_refused)
		return;
	/* Most sleepers never wake, and one stop serves them for good. */
	if ((thread->lacked_link || !may_stop) && !thread->switches.ring)
		open_switches(thread);
	thread->lacked_link = true;
}

bool preempted_registers(struct capture_thread *thread, const struct resting_place *place,
			 struct registers *registers)
{
	const struct arch *arch = thread->process->target.arch;
	struct perf_sample sample = { .registers = registers };

	return thread->lacked_link && thread->switches.ring &&
	       perf_copy_read_latest(&thread->switches, arch, &sample) &&
	       registers->pc == place->pc && registers->value[arch->sp_register] == place->sp;
}

bool preempted_still(struct capture_thread *thread)
{
	if (thread->preempted_ns && perf_copy_is_current(&thread->switches) &&
	    monotonic_ns() - thread->preempted_ns > OUR_OWN_DOING_NS)
		return true;
	thread->preempted_ns = 0;
	return false;
}

bool preempted_read(struct capture_thread *thread, struct glance *glance)
{
	struct snapshot *snapshot = &glance->snapshot;
	struct perf_sample sample = { .registers = &snapshot->registers,
				      .stack = thread->capture->top };

	if (!thread->switches.ring) {
		if (thread->waits_long && thread->capture->ever_copied)
			open_switches(thread);
		return false;
	}
	if (!perf_copy_read_latest(&thread->switches, thread->process->target.arch, &sample))
		return false;
	thread_copy_far(thread);
	if (!perf_copy_is_current(&thread->switches))
		return false;
	glance->state =
		monotonic_ns() - sample.time_ns > OUR_OWN_DOING_NS ? STATE_RUNNABLE : STATE_RUNNING;
	thread->preempted_ns = sample.time_ns;
	thread_begin_running(thread, SNAPSHOT_HELD, sample.stack, sample.stack_size, snapshot);
	thread->capture->hold = HELD_AS_SWITCHED;
	return true;
}
