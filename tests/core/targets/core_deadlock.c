/* Two threads in a deadlock, one behind them, and some idle ones. */
#include "../../waits/targets/sleepers.h"

pthread_mutex_t left, right;
static pthread_barrier_t both_hold;

static FRAME void cross(pthread_mutex_t *first, pthread_mutex_t *second)
{
	pthread_mutex_lock(first);
	pthread_barrier_wait(&both_hold);
	pthread_mutex_lock(second);
	NO_TAIL_CALL();
}

static FRAME void go_right(void *unused)
{
	(void)unused;
	cross(&left, &right);
	NO_TAIL_CALL();
}

static FRAME void go_left(void *unused)
{
	(void)unused;
	cross(&right, &left);
	NO_TAIL_CALL();
}

static FRAME void queue_up(void *mutex)
{
	pthread_mutex_lock(mutex);
	NO_TAIL_CALL();
}

static FRAME void idle(void *unused)
{
	(void)unused;
	block();
}

int main(void)
{
	pthread_mutexattr_t checking;

	/* musl records no holder in the default type. */
	pthread_mutexattr_init(&checking);
	pthread_mutexattr_settype(&checking, PTHREAD_MUTEX_ERRORCHECK);
	pthread_mutex_init(&left, &checking);
	pthread_mutex_init(&right, &checking);
	pthread_barrier_init(&both_hold, NULL, 2);
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	start_sleeper("right", go_right, NULL);
	start_sleeper("left", go_left, NULL);
	start_sleeper("behind", queue_up, &left);
	for (int i = 0; i < 5; i++)
		start_sleeper("idle", idle, NULL);
	announce_pid();
	ready();
	await_input();
	return 0;
}
