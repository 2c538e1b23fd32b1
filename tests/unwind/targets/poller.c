/*
 * Sleeps where no stop is safe, in a function that may make no frame: for good, or with "ticking"
 * for a few milliseconds at a time, through syscall(2). It ends if a call is interrupted.
 */
#include "target.h"

#include <sys/epoll.h>
#include <sys/syscall.h>

static FRAME void poll_inner(int poller, int is_ticking)
{
	struct epoll_event event;

	ready();
	while (is_ticking)
		CHECK(syscall(SYS_epoll_pwait, poller, &event, 1, 20, NULL, 0) == 0);
	CHECK(epoll_wait(poller, &event, 1, LIFETIME_S * 1000) == 0);
}

int main(int argc, char **argv)
{
	(void)argv;
	alarm(LIFETIME_S);
	poll_inner(epoll_create1(0), argc > 1);
	return 0;
}
