/*
 * chatter WALLPROF ARGUMENT...: has wallprof sample one more process, and leave it out of the
 * report. That one switches so often that wallprof turns to peeks, for all of its targets.
 */
#include "target.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

static void chatter(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	prctl(PR_SET_TIMERSLACK, 1);
	close_range(0, ~0U, 0);
	for (;;) {
		for (long long until = now_ns() + 20000; now_ns() < until;)
			;
		usleep(50);
	}
}

int main(int argc, char **argv)
{
	char pid[16];
	char *command[64] = { argv[1], "--thread", "^[^%]", "-p", pid };

	prctl(PR_SET_NAME, "%");

	pid_t child = fork();
	CHECK(child >= 0 && argc > 1 && argc < 60);
	if (!child)
		chatter();
	snprintf(pid, sizeof pid, "%d", child);
	memcpy(command + 5, argv + 2, sizeof *argv * (size_t)(argc - 2));
	execv(*command, command);
	perror(*command);
	return 1;
}
