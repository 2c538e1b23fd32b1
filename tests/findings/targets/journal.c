/* Two threads take two mutexes in opposite orders. Six more queue behind them, and 200 idle. */
#include "target.h"

#include <pthread.h>

enum { READERS = 6, IDLERS = 200 };

pthread_mutex_t g_cache = PTHREAD_MUTEX_INITIALIZER, g_journal = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queue_filled = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t first_locks_taken;

static FRAME void cache_invalidate(void)
{
	pthread_mutex_lock(&g_cache);
	NO_TAIL_CALL();
}

static FRAME void journal_append(void)
{
	pthread_mutex_lock(&g_journal);
	NO_TAIL_CALL();
}

static FRAME void *journal_rotate(void *unused)
{
	pthread_mutex_lock(&g_journal);
	pthread_barrier_wait(&first_locks_taken);
	cache_invalidate();
	return unused;
}

static FRAME void *cache_evict(void *unused)
{
	pthread_mutex_lock(&g_cache);
	pthread_barrier_wait(&first_locks_taken);
	journal_append();
	return unused;
}

static FRAME void *cache_get(void *unused)
{
	pthread_mutex_lock(&g_cache);
	return unused;
}

static FRAME void *await_job(void *unused)
{
	pthread_mutex_lock(&queue_mutex);
	while (!pthread_cond_wait(&queue_filled, &queue_mutex))
		;
	return unused;
}

static void start(void *(*function)(void *), const char *pool, int number)
{
	pthread_t thread;
	char name[16];

	CHECK(!pthread_create(&thread, NULL, function, NULL));
	snprintf(name, sizeof(name), "%s-%d", pool, number);
	pthread_setname_np(thread, name);
}

int main(void)
{
	alarm(LIFETIME_S);
	pthread_barrier_init(&first_locks_taken, NULL, 3);
	start(journal_rotate, "pool", 0);
	start(cache_evict, "pool", 1);
	pthread_barrier_wait(&first_locks_taken);
	for (int i = 0; i < READERS; i++)
		start(cache_get, "pool", 2 + i);
	for (int i = 0; i < IDLERS; i++)
		start(await_job, "idle", i);
	ready();
	while (await_input())
		;
}
