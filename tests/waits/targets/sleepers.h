/* Named threads that each go to sleep in one call. */
#pragma once

#include "target.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

struct sleeper {
	const char *name;
	void (*act)(void *object);
	void *object;
	char stat_path[64];
	int started;
};

static void *sleeper_main(void *argument)
{
	struct sleeper *sleeper = argument;
	char task[40] = "";

	prctl(PR_SET_NAME, sleeper->name);
	/* In a PID namespace of its own, gettid and /proc may disagree. */
	CHECK(readlink("/proc/thread-self", task, sizeof task - 1) > 0);
	snprintf(sleeper->stat_path, sizeof sleeper->stat_path, "/proc/%s/stat", task);
	__atomic_store_n(&sleeper->started, 1, __ATOMIC_RELEASE);
	sleeper->act(sleeper->object);
	block();
	return NULL;
}

/* Starts a thread that calls `act` and then sleeps. Returns once it sleeps, in either, or ends. */
static inline pthread_t start_sleeper(const char *name, void (*act)(void *), void *object)
{
	struct sleeper *sleeper = calloc(1, sizeof *sleeper);
	char stat[128] = "";
	pthread_t thread;

	*sleeper = (struct sleeper){ .name = strdup(name), .act = act, .object = object };
	CHECK(pthread_create(&thread, NULL, sleeper_main, sleeper) == 0);
	while (!strstr(stat, ") S")) {
		usleep(200);
		if (!__atomic_load_n(&sleeper->started, __ATOMIC_ACQUIRE))
			continue;

		int fd = open(sleeper->stat_path, O_RDONLY);
		ssize_t size = read(fd, stat, sizeof stat - 1);
		close(fd);
		if (size <= 0)
			break;
	}
	return thread;
}

static inline struct timespec far_deadline(void)
{
	return (struct timespec){ .tv_sec = time(NULL) + LIFETIME_S };
}

/* Makes `ready` give our PID as the test knows it, which in a PID namespace getpid does not. */
static inline void announce_pid(void)
{
	char pid[16] = "";

	CHECK(readlink("/proc/self", pid, sizeof pid - 1) > 0);
	setenv("READY_PID", pid, 1);
}
