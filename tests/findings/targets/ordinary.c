/* A healthy service: workers with short jobs and contended locks, a timer, and a busy thread. */
#include "target.h"

#include <pthread.h>
#include <semaphore.h>

enum { WORKERS = 4, BATCH = 6 };

static pthread_mutex_t outer = PTHREAD_MUTEX_INITIALIZER, inner = PTHREAD_MUTEX_INITIALIZER;
static sem_t jobs;

static FRAME void spin_us(int microseconds)
{
	for (long long end = now_ns() + microseconds * 1000LL; now_ns() < end;)
		;
}

static FRAME void update(void)
{
	pthread_mutex_lock(&outer);
	pthread_mutex_lock(&inner);
	usleep(1000);
	pthread_mutex_unlock(&outer);
	spin_us(200);
	pthread_mutex_unlock(&inner);
}

static FRAME void query(void)
{
	pthread_mutex_lock(&inner);
	spin_us(500);
	pthread_mutex_unlock(&inner);
}

static FRAME void *work(void *unused)
{
	for (int job = 0; !sem_wait(&jobs); job++)
		(job % 2 ? update : query)();
	return unused;
}

static FRAME void *keep_time(void *unused)
{
	while (!usleep(400000))
		spin_us(30000);
	return unused;
}

static FRAME void *crunch(void *unused)
{
	spin_us(LIFETIME_S * 1000000);
	return unused;
}

int main(void)
{
	pthread_t thread;

	alarm(LIFETIME_S);
	sem_init(&jobs, 0, 0);
	spin_us(300000);
	for (int i = 0; i < WORKERS + 2; i++)
		CHECK(!pthread_create(&thread, NULL,
				      i < WORKERS ? work
				      : i % 2	  ? keep_time
						  : crunch,
				      NULL));
	for (int backlog; !usleep(15000) && !sem_getvalue(&jobs, &backlog);)
		for (; backlog < BATCH; backlog++)
			sem_post(&jobs);
}
