#include "scripting.h"

#include "base/containers.h"

#include <string.h>

const char *find_program(const char *candidates, const char *probe)
{
	struct run found =
		run("for program in %s; do\n"
		    "  if \"$program\" %s &>/dev/null; then printf %%s \"$program\"; exit; fi\n"
		    "done",
		    candidates, probe);

	if (!*found.out)
		skip();
	return found.out;
}

const char *find_python(const char *version)
{
	if (*version == '/')
		return find_program(version, "-V");
	return find_program(text(TEST_CACHE "/python-%1$s/bin/python%1$s python%1$s "
					    "~/.pyenv/versions/%1$s.*/bin/python%1$s",
				 version),
			    "-c 'import ctypes, zlib'");
}

/* The function of the tree that a frame names, without its class and file; else NULL. */
static char *tree_function(char *frame)
{
	frame[strcspn(frame, " ")] = '\0';

	char *dot = strrchr(frame, '.'), *name = dot ? dot + 1 : frame;
	return !strcmp(name, "tree") || !strncmp(name, "tree_", strlen("tree_")) ? name : NULL;
}

static bool is_child(const char *callee, const char *caller)
{
	const char *last = strrchr(callee, '_');
	size_t length = last ? (size_t)(last - callee) : 0;

	return strlen(caller) == length && !strncmp(callee, caller, length);
}

static void check_stack(const char *line, struct tree_census *census)
{
	AUTO_FREE char *copy = xstrdup(line);
	long samples = atol(strrchr(line, ' ')), depth = 0;
	bool incomplete = false, after_gap = false;
	const char *caller = "";
	char *rest = strchrnul(copy, ';');

	for (char *frame; (frame = strtok_r(rest, ";", &rest));) {
		bool is_gap = strstr(frame, "[python]") || strstr(frame, "[js]") ||
			      strstr(frame, "[truncated");
		const char *name = tree_function(frame);

		incomplete |= is_gap;
		after_gap |= is_gap;
		if (!name)
			continue;
		if (after_gap ? strncmp(name, caller, strlen(caller)) != 0
			      : !is_child(name, caller))
			FAIL("\"%s\" never calls %s: %s", caller, name, line);
		caller = name;
		after_gap = false;
		depth++;
	}
	if (depth || incomplete)
		census->samples += samples;
	if (incomplete)
		census->incomplete += samples;
	census->deepest = MAX(census->deepest, depth);
}

struct tree_census check_call_tree(const char *folded)
{
	AUTO_FREE char *copy = xstrdup(folded);
	struct tree_census census = { 0 };
	char *rest = copy;

	for (char *line; (line = strtok_r(rest, "\n", &rest));)
		check_stack(line, &census);
	return census;
}

void assert_call_tree(const char *folded, long wanted)
{
	struct tree_census census = check_call_tree(folded);

	if (census.samples < wanted || census.incomplete * 100 > census.samples) {
		fprintf(stderr, "%.20000s\n", folded);
		FAIL("%ld of %ld samples are incomplete", census.incomplete, census.samples);
	}
	assert_true(census.deepest >= 4);
}
