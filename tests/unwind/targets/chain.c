/* The generic target: a thread blocked under three calls. With -DCHAIN_ONLY it has no main. */
#include "target.h"

#include <pthread.h>

static FRAME void chain_inner(void)
{
	ready();
	block();
	NO_TAIL_CALL();
}

static FRAME void chain_middle(void)
{
	chain_inner();
	NO_TAIL_CALL();
}

static FRAME void chain_outer(void)
{
	chain_middle();
	NO_TAIL_CALL();
}

FRAME void *chain_thread(void *unused)
{
	chain_outer();
	return unused;
}

#ifndef CHAIN_ONLY
int main(void)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, chain_thread, NULL) == 0);
	return pthread_join(thread, NULL);
}
#endif
