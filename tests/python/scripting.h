/* What the tests of Python and of Node share. */
#pragma once

#include "support/test.h"

/* A test of the version `version`, which it receives as `*state`. */
/* clang-format off */
#define VERSION_TEST(test, version) \
	{ .name = #test " " version, .test_func = (test), .initial_state = (void *)(version) }
/* clang-format on */

/* The first of the shell words `candidates` that runs `probe` with success; else skips the test. */
const char *find_program(const char *candidates, const char *probe);

/* An interpreter of a version such as "3.12", or at a path; else skips the test. */
const char *find_python(const char *version);

/* As a shell word, where the `prepare` scripts install. */
#define TEST_CACHE "\"${XDG_CACHE_HOME:-$HOME/.cache}\"/wallprof-tests"

struct tree_census {
	long samples;	 /* That are inside the tree, or may be. */
	long incomplete; /* Of those, the ones that are truncated or have a frame with no name. */
	long deepest;	 /* The most functions of the tree in one stack. */
};

/*
 * Checks folded output of a program whose functions are named after their place in its call tree:
 * `tree` alone calls `tree_a`, which alone calls `tree_a_b`. Fails at any other pair.
 */
struct tree_census check_call_tree(const char *folded);

/* The same, and fails unless `wanted` samples were taken and 99% of them are complete. */
void assert_call_tree(const char *folded, long wanted);
