/* Real-time signals are queued to two busy threads. The kernel never drops one that it accepted. */
#include "target.h"

#include "target_threads.h"

#include <signal.h>

enum { THREADS = 2, BURST = 8 };

static pthread_t receivers[THREADS];
static atomic_long sent, received;
static atomic_int all_sent;

static void on_signal(int number)
{
	(void)number;
	received++;
}

static FRAME void *receive(void *unused)
{
	while (!all_sent)
		;
	getppid(); /* Returning from a system call delivers whatever is still queued. */
	return unused;
}

static void *send_bursts(void *unused)
{
	while (!done) {
		for (int i = 0; i < THREADS * BURST; i++)
			sent += !pthread_sigqueue(receivers[i % THREADS], SIGRTMIN,
						  (union sigval){ 0 });
		usleep(150);
	}
	all_sent = 1;
	return unused;
}

int main(void)
{
	signal(SIGRTMIN, on_signal);
	for (int i = 0; i < THREADS; i++)
		receivers[i] = start_thread_named("receiver", receive, NULL);
	start_thread_named("sender", send_bursts, NULL);
	run_until_input_ends();
	for (int i = 0; i < THREADS; i++)
		pthread_join(receivers[i], NULL);
	printf("sent=%ld lost=%ld\n", (long)sent, (long)(sent - received));
	return 0;
}
