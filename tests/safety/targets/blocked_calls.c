/* One thread waits in each call that a ptrace stop disturbs. Left alone, every count is 0. */
#include "target.h"

#include "target_threads.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>

static atomic_long eintr, short_counts;
static char payload[1 << 20];

static FRAME void *in_epoll(void *unused)
{
	struct epoll_event event;

	for (int poller = epoll_create1(0);;)
		eintr += epoll_wait(poller, &event, 1, -1) < 0;
	return unused;
}

static FRAME void *in_timed_recv(void *unused)
{
	struct timeval timeout = { LIFETIME_S, 0 };
	int pair[2];
	char byte;

	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
	setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
	for (;;)
		eintr += read(pair[0], &byte, 1) < 0;
	return unused;
}

static FRAME void *in_sigtimedwait(void *unused)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	for (;;)
		eintr += sigtimedwait(&set, NULL, &(struct timespec){ LIFETIME_S, 0 }) < 0;
	return unused;
}

static FRAME void *in_half_done_write(void *unused)
{
	for (int ends[2]; pipe(ends) == 0; close(ends[0]), close(ends[1]))
		short_counts += write(ends[1], payload, sizeof payload) < (long)sizeof payload;
	return unused;
}

static FRAME void *in_half_done_recv(void *unused)
{
	int pair[2];
	char bytes[8];

	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
	while (write(pair[1], "abc", 3) == 3)
		short_counts +=
			recv(pair[0], bytes, sizeof bytes, MSG_WAITALL) < (long)sizeof bytes;
	return unused;
}

/* Its frame's size is in a register that /proc omits, which tempts a profiler to stop it. */
static FRAME void *in_epoll_under_array(void *size)
{
	char area[(long)size];
	struct epoll_event event;

	for (int poller = epoll_create1(0);;) {
		__asm__ volatile("" ::"r"(area) : "memory");
		eintr += epoll_wait(poller, &event, 1, -1) < 0;
	}
	return NULL;
}

static FRAME void *ticks_under_array(void *size)
{
	char area[(long)size];
	struct epoll_event event;

	for (int poller = epoll_create1(0);;) {
		__asm__ volatile("" ::"r"(area) : "memory");
		eintr += epoll_wait(poller, &event, 1, 20) < 0;
	}
	return NULL;
}

int main(void)
{
	start_thread_named("epoll", in_epoll, NULL);
	start_thread_named("ticker", ticks_under_array, (void *)512L);
	start_thread_named("recv", in_timed_recv, NULL);
	start_thread_named("sigwait", in_sigtimedwait, NULL);
	start_thread_named("write", in_half_done_write, NULL);
	start_thread_named("waitall", in_half_done_recv, NULL);
	start_thread_named("array", in_epoll_under_array, (void *)512L);
	run_until_input_ends();
	printf("eintr=%ld short=%ld\n", (long)eintr, (long)short_counts);
	fflush(stdout);
	_exit(0);
}
