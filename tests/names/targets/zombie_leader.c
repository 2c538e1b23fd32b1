/* Link with chain.c: the main thread exits, and another waits for that and then runs the chain. */
#include "target.h"

#include <pthread.h>

void *chain_thread(void *unused);

static pthread_t leader;

static FRAME void *survivor(void *unused)
{
	CHECK(pthread_join(leader, NULL) == 0);
	chain_thread(NULL);
	return unused;
}

int main(void)
{
	pthread_t thread;

	leader = pthread_self();
	CHECK(pthread_create(&thread, NULL, survivor, NULL) == 0);
	pthread_exit(NULL);
}
