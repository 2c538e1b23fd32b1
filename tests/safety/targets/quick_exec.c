/* Has a second thread replace it at once, again and again, until its input ends. */
#include "target.h"

#include "target_threads.h"

#include <poll.h>

static void *exec_again(void *unused)
{
	execl("/proc/self/exe", "quick_exec", "again", NULL);
	exit(1);
	return unused;
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc == 1)
		ready();
	if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 0))
		return 0;
	start_thread_named("other", exec_again, NULL);
	block();
	return 1;
}
