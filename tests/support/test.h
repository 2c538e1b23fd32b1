/*
 * What every test needs: cmocka, real processes, and checks on their output.
 *
 * Commands are printf formats for bash. They run in a scratch folder that is removed at exit, with
 * $WALLPROF the program, $TARGETS the folder of built targets and $SOURCE the project's root.
 * Strings that come back last until exit, and children are killed then at the latest.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

/* Declares a test, without the state argument that ours do not use. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Fails the test, in a way that the static analyser knows to be final. */
#define FAIL(...)                      \
	do {                           \
		fail_msg(__VA_ARGS__); \
		__builtin_trap();      \
	} while (0)

/* Runs the cases that match $CASES and not $CASES_LEFT_OUT. Each holds shell patterns, one a line.
 */
int run_chosen_cases(const struct CMUnitTest *cases, size_t count, CMFixtureFunction set_up,
		     CMFixtureFunction tear_down);
#undef cmocka_run_group_tests
#define cmocka_run_group_tests(cases, set_up, tear_down) \
	run_chosen_cases(cases, sizeof(cases) / sizeof *(cases), set_up, tear_down)

struct run {
	int status; /* As a shell gives it: 128 + N for signal N. */
	char *out, *err;
};

struct child {
	pid_t pid;	  /* It leads its own process group. */
	pid_t target_pid; /* The same, unless it said "ready PID". */
	FILE *in, *out;
};

/* A formatted string that lasts until exit. */
char *text(const char *format, ...) PRINTF_LIKE;

/* Runs a command to its end. `run_ok` fails the test unless it succeeds, and returns its output. */
struct run run(const char *format, ...) PRINTF_LIKE;
char *run_ok(const char *format, ...) PRINTF_LIKE;

/* Starts a command. Begin it with `exec` for `pid` to be the program's. */
struct child child_start(const char *format, ...) PRINTF_LIKE;

/* The same, and waits for its line "ready" or "ready PID". */
struct child target_start(const char *format, ...) PRINTF_LIKE;

/* Its next line, without the newline; NULL at the end. */
char *child_read_line(struct child *child);

/* Closes its input and waits for it. The result holds what it had yet to say. */
struct run child_finish(struct child *child);

/* Kills its process group. */
void child_kill(struct child *child);

/* Waits until `count` or more threads of a process are in one of `states`, such as "SD". */
void await_threads(pid_t pid, const char *states, int count);

/* Waits until no thread of a process is running. */
void await_blocked(pid_t pid);

/*
 * A prefix that runs a command with no privileges: as `nobody` when we are root. That user may
 * write in the scratch folder, but may not be able to reach $WALLPROF or $TARGETS: copy them.
 */
const char *unprivileged(void);

/* A prefix that runs a command in new namespaces, such as "--pid". Skips the test if it cannot. */
const char *unshared(const char *namespaces);

/*
 * In folded output, the samples whose stack holds the space-separated `names` in order, root first,
 * each as a whole word in a frame of its own. With "", all samples.
 */
long folded_samples(const char *folded, const char *names);

/* The lines of all other samples. */
char *folded_without(const char *folded, const char *names);

void assert_stack(const char *folded, const char *names);
void assert_no_stack(const char *folded, const char *names);
void assert_contains(const char *haystack, const char *needle);
void assert_lacks(const char *haystack, const char *needle);

size_t occurrences(const char *haystack, const char *needle);

/* The start of a report, which lasts until exit. */
char *first_lines(const char *report, int count);
