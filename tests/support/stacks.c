/* Checks on what wallprof printed. */
#include "test.h"

#include "base/alloc.h"

#include <ctype.h>
#include <string.h>

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* The end of the first frame at or after `from` that holds `name` as a whole word; or NULL. */
static const char *find_frame(const char *line, const char *from, const char *name)
{
	for (const char *at = from; (at = strstr(at, name)); at++)
		if ((at == line || !is_word_character(at[-1])) &&
		    !is_word_character(at[strlen(name)]))
			return strchrnul(at, ';');
	return NULL;
}

static bool holds_names(const char *line, const char *names)
{
	AUTO_FREE char *copy = xstrdup(names);
	char *rest = copy;
	const char *from = line;

	for (char *name; from && (name = strtok_r(rest, " ", &rest));)
		from = find_frame(line, from, name);
	return from;
}

long folded_samples(const char *folded, const char *names)
{
	AUTO_FREE char *copy = xstrdup(folded);
	char *rest = copy;
	long samples = 0;

	for (char *line; (line = strtok_r(rest, "\n", &rest));) {
		char *count = strrchr(line, ' ');

		if (!count)
			FAIL("no count in: %s", line);
		*count++ = '\0';
		if (holds_names(line, names))
			samples += atol(count);
	}
	return samples;
}

char *folded_without(const char *folded, const char *names)
{
	AUTO_FREE char *copy = xstrdup(folded);
	char *rest = copy, *kept = text("%s\n", folded), *end = kept;

	for (char *line; (line = strtok_r(rest, "\n", &rest));)
		if (!holds_names(line, names))
			end = stpcpy(stpcpy(end, line), "\n");
	*end = '\0';
	return kept;
}

/* cmocka cuts long messages, so the output is printed apart. */
static void check(bool ok, const char *output, const char *complaint, const char *what)
{
	if (ok)
		return;
	fprintf(stderr, "%.20000s\n", output);
	FAIL("the output above %s: %s", complaint, what);
}

void assert_stack(const char *folded, const char *names)
{
	check(folded_samples(folded, names) > 0, folded, "lacks the stack", names);
}

void assert_no_stack(const char *folded, const char *names)
{
	check(folded_samples(folded, names) == 0, folded, "has the stack", names);
}

void assert_contains(const char *haystack, const char *needle)
{
	check(strstr(haystack, needle), haystack, "lacks", needle);
}

void assert_lacks(const char *haystack, const char *needle)
{
	check(!strstr(haystack, needle), haystack, "holds", needle);
}

size_t occurrences(const char *haystack, const char *needle)
{
	size_t count = 0;

	for (const char *at = haystack; (at = strstr(at, needle)); at++)
		count++;
	return count;
}

char *first_lines(const char *report, int count)
{
	const char *end = report;

	while (count-- && *end)
		end = strchrnul(end + 1, '\n');
	return text("%.*s", (int)(end - report), report);
}
