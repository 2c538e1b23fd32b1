/* Stops itself. A child says "ready" once it has; a timer sends SIGCONT at the end. */
#include "target.h"

#include <signal.h>
#include <string.h>

static int is_stopped(pid_t pid)
{
	char path[64], line[512];
	snprintf(path, sizeof path, "/proc/%d/stat", pid);
	FILE *stat = fopen(path, "r");
	CHECK(stat && fgets(line, sizeof line, stat));
	fclose(stat);
	return strrchr(line, ')')[2] == 'T';
}

static FRAME void stopped_inner(void)
{
	raise(SIGSTOP);
	NO_TAIL_CALL();
}

static FRAME void stopped_outer(void)
{
	stopped_inner();
	NO_TAIL_CALL();
}

int main(void)
{
	timer_t timer;
	struct sigevent wake = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT };
	struct itimerspec when = { .it_value.tv_sec = LIFETIME_S };
	CHECK(timer_create(CLOCK_MONOTONIC, &wake, &timer) == 0);
	CHECK(timer_settime(timer, 0, &when, NULL) == 0);

	signal(SIGCHLD, SIG_IGN);
	pid_t self = getpid(), child = fork();
	CHECK(child >= 0);
	if (child == 0) {
		while (!is_stopped(self))
			usleep(1000);
		ready();
		return 0;
	}
	stopped_outer();
	return 0;
}
