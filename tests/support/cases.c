/* Choosing which of a program's cases run. */
#include "test.h"

#include "base/containers.h"

#include <fnmatch.h>
#include <string.h>

static bool matches_a_line(const char *name, const char *patterns)
{
	char *rest = text("%s", patterns);

	for (const char *pattern; (pattern = strtok_r(rest, "\n", &rest));)
		if (!fnmatch(pattern, name, 0))
			return true;
	return false;
}

int run_chosen_cases(const struct CMUnitTest *cases, size_t count, CMFixtureFunction set_up,
		     CMFixtureFunction tear_down)
{
	const char *only = getenv("CASES") ?: "*", *left_out = getenv("CASES_LEFT_OUT") ?: "";
	struct CMUnitTest *chosen = NULL;

	for (size_t i = 0; i < count; i++)
		if (matches_a_line(cases[i].name, only) && !matches_a_line(cases[i].name, left_out))
			arrput(chosen, cases[i]);

	int failures = _cmocka_run_group_tests("tests", chosen, arrlenu(chosen), set_up, tear_down);
	arrfree(chosen);
	return failures;
}
