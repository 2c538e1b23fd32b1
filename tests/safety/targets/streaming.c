/* Large blocking writes into a pipe that a child drains. Left alone, none comes back short. */
#include "target.h"

#include "target_threads.h"

static char buffer[1 << 20];
static long short_writes;
static int ends[2];

static FRAME void *stream(void *unused)
{
	while (!done)
		short_writes += write(ends[1], buffer, sizeof buffer) < (long)sizeof buffer;
	return unused;
}

int main(void)
{
	CHECK(pipe(ends) == 0);
	if (fork() == 0) {
		close(ends[1]);
		while (read(ends[0], buffer, 65536) > 0)
			;
		_exit(0);
	}

	pthread_t thread = start_thread_named("stream", stream, NULL);
	run_until_input_ends();
	pthread_join(thread, NULL);
	printf("short=%ld\n", short_writes);
	return 0;
}
