/* Starts a thread at once, and does not run again until that has ended. */
#include "target.h"

#include "target_threads.h"

static FRAME void *offspring(void *unused)
{
	usleep(100000);
	return unused;
}

int main(void)
{
	return pthread_join(start_thread_named("offspring", offspring, NULL), NULL);
}
