/* Looks at a live process's waits through the library, a round at a time, on a clock of its own. */
#pragma once

#include "support/test.h"

#include "sampler/locator.h"
#include "target/process.h"

struct observer {
	struct profile profile;
	struct debug_search debug;
	struct binary_set *binaries;
	struct unwinder *unwinder;
	struct process *process;
	struct locator locator;
	uint64_t now_ns;
};

struct seen {
	pid_t tid;
	struct wait wait;
	const char *call, *object, *holder;
};

struct observer *observer_create(pid_t pid);
void observer_destroy(struct observer *observer);

/* Begins a round, so much later than the last. */
void observer_advance(struct observer *observer, uint64_t ms);

/* The id of the thread with a name. */
pid_t thread_named(struct observer *observer, const char *name);

/* False if the thread is not blocked. */
bool try_look(struct observer *observer, pid_t tid, struct seen *seen);

/* The wait of the thread with a name, or for NULL the main one, once it is blocked. */
struct seen look(struct observer *observer, const char *name);

/* The same for a thread that has not run since `before`. */
struct seen look_again(struct observer *observer, struct seen before);

#define assert_wait(what, expected_kind, expected_object)           \
	do {                                                        \
		struct seen seen_ = (what);                         \
		assert_string_equal(seen_.object, expected_object); \
		assert_int_equal(seen_.wait.kind, expected_kind);   \
	} while (0)

/* Builds one of this area's targets with a compiler and its flags, and returns its path. */
const char *built(const char *compiler, const char *target);
