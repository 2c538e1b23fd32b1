/* Starts threads without pause, so that many are sampled before their first instruction. */
#include "target.h"

#include <pthread.h>

static void *do_nothing(void *unused)
{
	return unused;
}

int main(void)
{
	pthread_t threads[8];

	alarm(LIFETIME_S);
	ready();
	for (;;) {
		for (int i = 0; i < 8; i++)
			CHECK(pthread_create(&threads[i], NULL, do_nothing, NULL) == 0);
		for (int i = 0; i < 8; i++)
			pthread_join(threads[i], NULL);
	}
}
