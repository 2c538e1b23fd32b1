/* Busy threads whose callers lie beyond what one copy of the stack holds. */
#include "target.h"

#include "target_threads.h"

#include <signal.h>

static atomic_int spinning;
static int frames, nap_us;

static FRAME void spin(void)
{
	spinning++;
	while (!done)
		if (nap_us)
			usleep(nap_us);
}

static FRAME void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		spin();
	NO_TAIL_CALL();
}

static FRAME void *deep_root(void *unused)
{
	recurse(frames);
	return unused;
}

static FRAME void on_signal(int number)
{
	(void)number;
	spin();
	NO_TAIL_CALL();
}

static FRAME void *signalled_root(void *unused)
{
	static char area[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = area, .ss_size = sizeof area }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
	return unused;
}

static FRAME void leaf_of_left(void)
{
	for (volatile int i = 0; i < 100000; i++)
		;
}

static FRAME void leaf_of_right(void)
{
	for (volatile int i = 0; i < 100001; i++)
		;
}

static FRAME void huge_frame(void (*leaf)(void))
{
	char area[2 << 20];

	__asm__ volatile("" ::"r"(area) : "memory");
	leaf();
	NO_TAIL_CALL();
}

static FRAME void left(void)
{
	huge_frame(leaf_of_left);
	NO_TAIL_CALL();
}

static FRAME void right(void)
{
	huge_frame(leaf_of_right);
	NO_TAIL_CALL();
}

/* Reading the far end a moment late would pair a leaf with the wrong caller. */
static FRAME void *switching_root(void *unused)
{
	for (spinning++; !done; right())
		left();
	return unused;
}

int main(int argc, char **argv)
{
	CHECK(argc >= 2);
	frames = argv[2] ? atoi(argv[2]) : 10000;
	nap_us = argc > 3 ? atoi(argv[3]) : 0;
	start_thread_named(argv[1],
			   *argv[1] == 'd'   ? deep_root
			   : *argv[1] == 'a' ? signalled_root
					     : switching_root,
			   NULL);
	while (!spinning)
		sched_yield();
	run_until_input_ends();
	_exit(0);
}
