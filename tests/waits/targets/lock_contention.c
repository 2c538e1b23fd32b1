/* Threads fight over a mutex and over malloc's lock, and some end. "bystander" takes neither. */
#include "sleepers.h"

#include <malloc.h>

pthread_mutex_t contended = PTHREAD_MUTEX_INITIALIZER;

static void *take_once(void *unused)
{
	pthread_mutex_lock(&contended);
	usleep(20);
	pthread_mutex_unlock(&contended);
	return unused;
}

static void *fight(void *unused)
{
	for (;;) {
		take_once(NULL);
		for (int i = 0; i < 100; i++) {
			void *volatile block = malloc(4000);

			free(block);
		}
	}
	return unused;
}

static void *come_and_go(void *unused)
{
	for (pthread_t thread; pthread_create(&thread, NULL, take_once, NULL) == 0;)
		pthread_join(thread, NULL);
	return unused;
}

int main(void)
{
	pthread_t thread;

	mallopt(M_ARENA_MAX, 1);
	for (int i = 0; i < 8; i++)
		CHECK(pthread_create(&thread, NULL, i < 2 ? come_and_go : fight, NULL) == 0);
	prctl(PR_SET_NAME, "bystander");
	announce_pid();
	ready();
	await_input();
	return 0;
}
