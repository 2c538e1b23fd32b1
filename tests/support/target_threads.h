/* For targets that work in threads until their standard input ends. Include it after target.h. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

static atomic_int done __attribute__((unused));

static inline pthread_t start_thread_named(const char *name, void *(*work)(void *), void *argument)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, work, argument) == 0);
	pthread_setname_np(thread, name);
	return thread;
}

static inline void run_until_input_ends(void)
{
	ready();
	while (await_input())
		;
	done = 1;
}
