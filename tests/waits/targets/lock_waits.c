/*
 * A thread NAME waits on each kind of lock, which "h-NAME" holds. For each byte of input, the lock
 * "relay" changes hands without waking its waiter.
 */
#include "sleepers.h"

#include <semaphore.h>
#include <stdint.h>
#include <sys/syscall.h>

pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, recursive, checking, adaptive, robust, inherit,
		shared, timed, abandoned, twice, relay, regained, refused;
pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER, read_held = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t idle = PTHREAD_COND_INITIALIZER, signalled = PTHREAD_COND_INITIALIZER;
sem_t tokens;
struct {
	char before[64];
	pthread_mutex_t lock;
} account;

static void lock(void *mutex)
{
	pthread_mutex_lock(mutex);
}

static void lock_timed(void *mutex)
{
	struct timespec deadline = far_deadline();

	pthread_mutex_timedlock(mutex, &deadline);
}

static void lock_twice(void *mutex)
{
	lock(mutex);
	lock(mutex);
}

static void lock_and_exit(void *mutex)
{
	lock(mutex);
	pthread_exit(NULL);
}

static void write_lock(void *rwlock)
{
	pthread_rwlock_wrlock(rwlock);
}

static void read_lock(void *rwlock)
{
	pthread_rwlock_rdlock(rwlock);
}

static void lock_stream(void *stream)
{
	flockfile(stream);
}

static void print(void *stream)
{
	fputs("x", stream);
}

static void join(void *thread)
{
	pthread_join(*(pthread_t *)thread, NULL);
}

static void wait_idle(void *condition)
{
	static pthread_mutex_t mutex;

	lock(&mutex);
	pthread_cond_wait(condition, &mutex);
}

static void wait_signalled(void *mutex)
{
	lock(mutex);
	pthread_cond_wait(&signalled, mutex);
}

static void signal_and_keep(void *mutex)
{
	lock(mutex);
	pthread_cond_signal(&signalled);
}

static void take_token(void *semaphore)
{
	sem_wait(semaphore);
}

/* The same call as a mutex makes, on a copy of a held one. */
static void raw_wait(void *word)
{
	enum { WAIT_PRIVATE = 128 };

	syscall(SYS_futex, word, WAIT_PRIVATE, *(int *)word, NULL);
}

static void nothing(void *unused)
{
	(void)unused;
}

static void *make(pthread_mutex_t *mutex, int type, int (*set)(pthread_mutexattr_t *, int),
		  int value)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_settype(&attributes, type);
	CHECK(!set || set(&attributes, value) == 0);
	CHECK(pthread_mutex_init(mutex, &attributes) == 0);
	return mutex;
}

static void contend(const char *name, void (*hold)(void *), void (*want)(void *), void *object)
{
	char holder[16];

	snprintf(holder, sizeof holder, "h-%s", name);
	start_sleeper(holder, hold, object);
	start_sleeper(name, want, object);
}

static void start_mutexes(void)
{
	enum { NORMAL = PTHREAD_MUTEX_NORMAL, CHECKING = PTHREAD_MUTEX_ERRORCHECK };

	contend("plain", lock, lock, &plain);
	contend("recursive", lock_twice, lock, make(&recursive, PTHREAD_MUTEX_RECURSIVE, NULL, 0));
	contend("checking", lock, lock, make(&checking, CHECKING, NULL, 0));
	contend("robust", lock, lock,
		make(&robust, NORMAL, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST));
	contend("inherit", lock, lock,
		make(&inherit, NORMAL, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT));
	contend("shared", lock, lock,
		make(&shared, CHECKING, pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED));
	contend("timed", lock, lock_timed, make(&timed, CHECKING, NULL, 0));
	contend("member", lock, lock, make(&account.lock, CHECKING, NULL, 0));
	contend("heap", lock, lock, make(malloc(sizeof(pthread_mutex_t)), CHECKING, NULL, 0));
	contend("abandoned", lock_and_exit, lock, &abandoned);
	start_sleeper("twice", lock_twice, &twice);
	start_sleeper("regained", wait_signalled, make(&regained, CHECKING, NULL, 0));
	start_sleeper("h-regained", signal_and_keep, &regained);
#ifdef __GLIBC__
	contend("adaptive", lock, lock, make(&adaptive, PTHREAD_MUTEX_ADAPTIVE_NP, NULL, 0));
	contend("relay", lock, lock, &relay);
	start_sleeper("refused", lock_twice,
		      make(&refused, NORMAL, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT));
#endif
}

/* The child is left with a lock whose holder stayed in the parent. */
static void lock_after_fork(void)
{
	start_sleeper("h-plain", lock, &plain);
	if (fork())
		block();
	announce_pid();
	ready();
	lock(&plain);
}

int main(int argc, char **argv)
{
	static pthread_t joined;
	static pthread_mutex_t copy;

	if (argc > 1 && !strcmp(argv[1], "fork"))
		lock_after_fork();
	start_mutexes();
	contend("reader", write_lock, read_lock, &written);
	start_sleeper("writer", write_lock, &written);
	contend("starved", read_lock, write_lock, &read_held);
	contend("stream", lock_stream, print, fopen("/dev/null", "w"));
	joined = start_sleeper("h-join", nothing, NULL);
	start_sleeper("join", join, &joined);
	start_sleeper("condition", wait_idle, &idle);
	sem_init(&tokens, 0, 0);
	start_sleeper("semaphore", take_token, &tokens);
	start_sleeper("raw", raw_wait, memcpy(&copy, &plain, sizeof copy));
	announce_pid();
	for (ready(); await_input(); ready()) {
#ifdef __GLIBC__
		relay.__data.__owner = (int)syscall(SYS_gettid);
#endif
	}
	return 0;
}
