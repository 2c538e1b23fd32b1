/* crowd SLEEPING [BUSY]: that many threads asleep under idle_inner, and spinning in busy_inner. */
#include "target.h"

#include "target_threads.h"

static pthread_barrier_t started;

static FRAME void idle_inner(void)
{
	block();
	NO_TAIL_CALL();
}

static FRAME void *idle_outer(void *unused)
{
	pthread_barrier_wait(&started);
	idle_inner();
	return unused;
}

static FRAME void busy_inner(void)
{
	while (!done)
		;
}

static FRAME void *busy_outer(void *unused)
{
	pthread_barrier_wait(&started);
	busy_inner();
	return unused;
}

int main(int argc, char **argv)
{
	int sleeping = argc > 1 ? atoi(argv[1]) : 1, busy = argc > 2 ? atoi(argv[2]) : 0;
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	pthread_setattr_default_np(&small);
	pthread_barrier_init(&started, NULL, sleeping + busy + 1);
	for (int i = 0; i < sleeping + busy; i++)
		start_thread_named(i < sleeping ? "idle" : "busy",
				   i < sleeping ? idle_outer : busy_outer, NULL);
	pthread_barrier_wait(&started);
	run_until_input_ends();
	_exit(0);
}
