/* Two deadlocked threads, some idle ones with odd names, and one that moves on at each input. */
#include "target.h"

#include <pthread.h>

static pthread_mutex_t left_fork = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t right_fork = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

static FRAME void *dine(void *left_first)
{
	pthread_mutex_lock(left_first ? &left_fork : &right_fork);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(left_first ? &right_fork : &left_fork);
	return NULL;
}

static FRAME void *doze(void *unused)
{
	block();
	return unused;
}

static FRAME void first_act(void)
{
	ready();
	await_input();
	NO_TAIL_CALL();
}

static FRAME void second_act(void)
{
	await_input();
	NO_TAIL_CALL();
}

static void start(const char *name, void *(*work)(void *), void *argument)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, work, argument));
	pthread_setname_np(thread, name);
}

int main(void)
{
	pthread_barrier_init(&both_hold_one, NULL, 2);
	start("zeno", dine, &left_fork);
	start("plato", dine, NULL);
	start("日本語の名", doze, NULL);
	start("\033[2Jwipe", doze, NULL);
	start("abel", doze, NULL);
	first_act();
	second_act();
	return 0;
}
