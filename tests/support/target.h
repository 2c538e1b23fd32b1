/* For the programs that tests profile. Include it first. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE 1
#endif
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* A target that its test fails to kill ends by itself. */
#define LIFETIME_S 600

/* A function that keeps its own frame and its own name. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

/* Put after a call, so that the call does not become a jump. */
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

#define CHECK(ok)                    \
	do {                         \
		if (!(ok)) {         \
			perror(#ok); \
			exit(1);     \
		}                    \
	} while (0)

/* Tells the test that the expected stack holds. READY_PID names another process to profile. */
static inline void ready(void)
{
	const char *pid = getenv("READY_PID");

	printf("ready%s%s\n", pid ? " " : "", pid ? pid : "");
	fflush(stdout);
}

/* Always inlined, so the caller's frame is the one next to libc's. */
static inline __attribute__((always_inline)) void block(void)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_sec += LIFETIME_S;
	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		;
}

/* Waits for the test: for a byte on standard input, or its end. Returns whether a byte came. */
static inline int await_input(void)
{
	char byte;
	ssize_t count;

	while ((count = read(STDIN_FILENO, &byte, 1)) < 0 && errno == EINTR)
		;
	return count > 0;
}

static inline long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}
