/* Threads that hand their CPU on all the time, and rewrite their stacks as soon as they have one.
 */
#include "target.h"

#include "target_threads.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

enum { THREADS = 4, EVENTS = 8 };

static FRAME void yield_on_left(void)
{
	sched_yield();
	NO_TAIL_CALL();
}

static FRAME void yield_on_right(void)
{
	for (volatile int i = 0; i < 20000; i++)
		;
	sched_yield();
	NO_TAIL_CALL();
}

static FRAME void left(void)
{
	yield_on_left();
	NO_TAIL_CALL();
}

static FRAME void right(void)
{
	yield_on_right();
	NO_TAIL_CALL();
}

static FRAME void *alternate(void *unused)
{
	struct perf_event_attr attributes = { .size = sizeof attributes,
					      .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_TASK_CLOCK };

	/* These draw out a switch, between counting the next thread's turn and giving it the CPU.
	 */
	for (int i = 0; i < EVENTS; i++)
		syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
	for (; !done; right())
		left();
	return unused;
}

int main(void)
{
	for (int i = 0; i < THREADS; i++)
		start_thread_named("yielder", alternate, NULL);
	run_until_input_ends();
	_exit(0);
}
