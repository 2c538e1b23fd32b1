/* Finding JDKs, and running the Java targets on them. */
#pragma once

#include "support/test.h"

/* A cmocka case on one JDK. It is skipped if that is not installed. */
/* clang-format off */
#define ON_JDK(test, version) \
	{ .name = #test " on JDK " #version, .test_func = (test), .initial_state = &(int){ version } }
/* clang-format on */
#define ON_EACH_JDK(test) ON_JDK(test, 11), ON_JDK(test, 17), ON_JDK(test, 21), ON_JDK(test, 25)

struct jdk {
	int version;
	const char *bin;
};

/* The JDK of such a case, with the targets compiled into the scratch folder. */
struct jdk jdk_of(void **state);

/* Whether its JVM starts with these options. Not every build has every collector. */
bool jdk_accepts(struct jdk jdk, const char *options);

/* Starts `java ARGUMENTS`, and waits until it is ready. */
struct child java_start(struct jdk jdk, const char *arguments);

/* Waits until the JVM has settled: no thread is running, and so none is about to block. */
struct child java_start_blocked(struct jdk jdk, const char *arguments);
