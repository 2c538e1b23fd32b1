/* The three ways in which running threads are read, and reading figures out of output. */
#pragma once

#include "test.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WITH_PERF "$TARGETS/sandbox bpf $WALLPROF"
#define WITH_PEEKS "$TARGETS/chatter $WALLPROF"
#define WITHOUT_PERF "$TARGETS/sandbox perf_event_open $WALLPROF"

/* Runs a test once in each mode. It finds the command in `*state`. */
/* clang-format off */
#define IN_EACH_MODE(test) \
	{ #test "_with_perf", test, NULL, NULL, WITH_PERF }, \
	{ #test "_with_peeks", test, NULL, NULL, WITH_PEEKS }, \
	{ #test "_without_perf", test, NULL, NULL, WITHOUT_PERF }
/* clang-format on */

/* Whether this command may use perf events that see kernel time. */
static inline bool uses_perf(const char *command)
{
	struct perf_event_attr attributes = { .size = sizeof attributes,
					      .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_TASK_CLOCK };
	int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);

	return fd >= 0 && !close(fd) && strcmp(command, WITHOUT_PERF) != 0;
}

/* The number in "KEY=NUMBER". */
static inline long figure(const char *output, const char *key)
{
	const char *at = strstr(output, text("%s=", key));

	if (!at)
		FAIL("no %s in: %s", key, output);
	return atol(at + strlen(key) + 1);
}
