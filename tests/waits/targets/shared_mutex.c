/*
 * shared_mutex FILE NAME: under that name, and in a second thread if it starts with "t", says
 * "ready" and locks the mutex in a file. The first to come makes it, and locks it before.
 */
#include "sleepers.h"

#include <sys/mman.h>

static void lock(void *mutex)
{
	pthread_mutex_lock(mutex);
}

int main(int argc, char **argv)
{
	enum { SIZE = 4096, OFFSET = 64 };
	CHECK(argc == 3);
	int is_first = access(argv[1], F_OK) < 0, fd = open(argv[1], O_RDWR | O_CREAT, 0666);
	CHECK(ftruncate(fd, SIZE) == 0);
	char *page = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	pthread_mutex_t *mutex = (pthread_mutex_t *)(page + OFFSET);
	pthread_mutexattr_t attributes;

	if (is_first) {
		pthread_mutexattr_init(&attributes);
		pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
		pthread_mutex_init(mutex, &attributes);
	}
	if (*argv[2] == 't')
		start_sleeper(argv[2], lock, mutex);
	else
		prctl(PR_SET_NAME, argv[2]);
	if (*argv[2] != 't' && is_first)
		lock(mutex);
	announce_pid();
	ready();
	if (*argv[2] != 't' && !is_first)
		lock(mutex);
	await_input();
	return 0;
}
