/* ticking THREADS TICKING: a quiet service, in which some threads wake ten times a second. */
#include "target.h"

#include <poll.h>
#include <pthread.h>

static FRAME void *tick(void *unused)
{
	while (!poll(NULL, 0, 90))
		poll(NULL, 0, 10);
	return unused;
}

static FRAME void *rest(void *unused)
{
	block();
	return unused;
}

int main(int argc, char **argv)
{
	CHECK(argc == 3);
	alarm(LIFETIME_S);
	for (int i = 0; i < atoi(argv[1]); i++) {
		pthread_t thread;

		CHECK(!pthread_create(&thread, NULL, i < atoi(argv[2]) ? tick : rest, NULL));
	}
	ready();
	while (await_input())
		;
}
