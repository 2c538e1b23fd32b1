/* busy_exec COUNT: replaces itself that many times, each while other threads spin. */
#include "target.h"

#include "target_threads.h"

enum { SPINNERS = 6, LIFE_US = 3000 };

static void *spin(void *unused)
{
	while (!done)
		;
	return unused;
}

int main(int argc, char **argv)
{
	int left = argc > 1 ? atoi(argv[1]) : 0;
	char next[16];

	if (!left)
		return 0;
	for (int i = 0; i < SPINNERS; i++)
		start_thread_named("spinner", spin, NULL);
	usleep(LIFE_US);
	snprintf(next, sizeof next, "%d", left - 1);
	execl("/proc/self/exe", "busy_exec", next, NULL);
	return 1;
}
