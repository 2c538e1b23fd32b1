/* Replaces itself again and again, from the main thread and from another, until its input ends. */
#include "target.h"

#include "target_threads.h"

#include <poll.h>

static FRAME void *work_and_exec(void *next)
{
	for (long long until = now_ns() + 3000000; now_ns() < until;)
		;
	execl("/proc/self/exe", "reexec", (char *)next, NULL);
	exit(1);
}

int main(int argc, char **argv)
{
	if (argc == 1)
		ready();
	if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 1))
		return 0;
	if (argc == 1 || *argv[1] == 'm')
		work_and_exec("thread");
	start_thread_named("other", work_and_exec, "main");
	block();
	return 1;
}
