/*
 * One thread waits in each kind of timed call, over and over. A call that is run again starts its
 * timeout again, so it counts those that end late.
 */
#include "target.h"

#include "target_threads.h"

#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { TIMEOUT_MS = 200, LATE_MS = 50, MS = 1000000 };
enum call { EPOLL, POLL, SLEEP, FUTEX, SIGNAL, RECEIVE, CALL_COUNT };

static const struct timespec timeout = { 0, (long)TIMEOUT_MS *MS };
static atomic_long calls, late;
static int poller, pair[2];
static sem_t never;

static FRAME void wait_in(enum call call, long long start_ns)
{
	long long end_ns = start_ns + timeout.tv_nsec;
	struct epoll_event event;
	sigset_t none;

	sigemptyset(&none);
	if (call == EPOLL)
		epoll_wait(poller, &event, 1, TIMEOUT_MS);
	else if (call == POLL)
		poll(NULL, 0, TIMEOUT_MS);
	else if (call == SLEEP)
		nanosleep(&timeout, NULL);
	else if (call == FUTEX)
		sem_clockwait(&never, CLOCK_MONOTONIC,
			      &(struct timespec){ end_ns / 1000000000, end_ns % 1000000000 });
	else if (call == SIGNAL)
		sigtimedwait(&none, NULL, &timeout);
	else
		recv(pair[0], &event, 1, 0);
}

static void *keep_waiting(void *call)
{
	while (!done) {
		long long start_ns = now_ns();

		wait_in((enum call)(long)call, start_ns);
		late += (now_ns() - start_ns) / MS > TIMEOUT_MS + LATE_MS;
		calls++;
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[CALL_COUNT];

	poller = epoll_create1(0);
	sem_init(&never, 0, 0);
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
	setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, TIMEOUT_MS * 1000L },
		   sizeof(struct timeval));
	for (long call = 0; call < CALL_COUNT; call++)
		threads[call] = start_thread_named("waiter", keep_waiting, (void *)call);
	run_until_input_ends();
	for (int call = 0; call < CALL_COUNT; call++)
		pthread_join(threads[call], NULL);
	printf("calls=%ld late=%ld\n", (long)calls, (long)late);
	return 0;
}
