/*
 * An event loop that the test stalls. Each byte of input starts a job, which lasts until the next:
 * `b` is busy, and any other is asleep. The loop says "idle" each time that it has been so a while.
 */
#include "target.h"

#include <poll.h>
#include <sys/ioctl.h>

enum { TICK_MS = 20, IDLE_TICKS = 25 };

static FRAME void job_asleep(void)
{
	await_input();
	NO_TAIL_CALL();
}

static FRAME void job_busy(void)
{
	for (int pending = 0; !pending;)
		CHECK(!ioctl(STDIN_FILENO, FIONREAD, &pending));
	await_input();
}

static FRAME void handle_input(void)
{
	char job;

	if (read(STDIN_FILENO, &job, 1) != 1)
		exit(0);
	(job == 'b' ? job_busy : job_asleep)();
	NO_TAIL_CALL();
}

int main(void)
{
	alarm(LIFETIME_S);
	for (int ticks = 0;; ticks++) {
		if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, TICK_MS) > 0) {
			handle_input();
			ticks = 0;
		} else if (ticks == IDLE_TICKS) {
			puts("idle");
			fflush(stdout);
		}
	}
}
