#include "analysis/filter.h"

#include "base/containers.h"

#include <regex.h>
#include <string.h>

enum { REGEX_FLAGS = REG_EXTENDED | REG_NOSUB };

/* What a frame holds, or a stack in any of its frames. */
enum { MARK_KNOWN = 1, MARK_MATCHED = 2, MARK_EXCLUDED = 4 };

struct pattern {
	const char *text;
	regex_t regex;
};

static bool check_patterns(const char **texts, const char *option, struct error *error)
{
	array_for_each(text, texts) {
		regex_t regex;
		char reason[128];
		int code = regcomp(&regex, *text, REGEX_FLAGS);

		if (code) {
			regerror(code, &regex, reason, sizeof(reason));
			return error_set(error, "%s '%s' is not a regular expression: %s", option,
					 *text, reason);
		}
		regfree(&regex);
	}
	return true;
}

bool filter_check(const struct filter *filter, struct error *error)
{
	return check_patterns(filter->threads, "--thread", error) &&
	       check_patterns(filter->matches, "--match", error) &&
	       check_patterns(filter->excludes, "--exclude", error);
}

static struct pattern *patterns_create(const char **texts)
{
	struct pattern *patterns = NULL;

	array_for_each(text, texts) {
		struct pattern pattern = { .text = *text };

		if (!regcomp(&pattern.regex, *text, REGEX_FLAGS))
			arrput(patterns, pattern);
	}
	return patterns;
}

static void patterns_destroy(struct pattern *patterns)
{
	array_for_each(pattern, patterns)
		regfree(&pattern->regex);
	arrfree(patterns);
}

/* Plain text counts too, so that a name pasted from a report finds itself. */
static bool pattern_matches(const struct pattern *pattern, const char *name)
{
	return strstr(name, pattern->text) || !regexec(&pattern->regex, name, 0, NULL, 0);
}

static bool any_matches(const struct pattern *patterns, const char *name)
{
	array_for_each(pattern, patterns)
		if (pattern_matches(pattern, name))
			return true;
	return false;
}

static bool thread_passes(const struct profile *profile, const struct profile_thread *thread,
			  const struct pattern *patterns)
{
	array_for_each(pattern, patterns) {
		char *end;
		long tid = strtol(pattern->text, &end, 10);
		bool is_number = end != pattern->text && !*end;

		if (is_number ? tid == thread->tid
			      : pattern_matches(pattern, profile_string(profile, thread->name)))
			return true;
	}
	return !patterns;
}

/* The marks of every stack. Each distinct name is matched once. */
static uint8_t *mark_stacks(const struct profile *profile, const struct filter *filter)
{
	struct pattern *matches = patterns_create(filter->matches);
	struct pattern *excludes = patterns_create(filter->excludes);
	AUTO_FREE uint8_t *names = xcalloc(shlenu(profile->strings), 1);
	uint8_t *stacks = xcalloc(hmlenu(profile->stacks), 1);

	stacks[0] = matches ? 0 : MARK_MATCHED;
	for (size_t stack = 1; stack < hmlenu(profile->stacks); stack++) {
		struct stack_key key = profile->stacks[stack].key;
		const struct frame *frame = &profile->frames[key.frame];

		stacks[stack] = stacks[key.caller];
		for (uint32_t i = 0; i < frame->line_count; i++) {
			string_id id = profile->lines[frame->first_line + i].function;
			const char *name = profile_string(profile, id);

			if (!names[id])
				names[id] = MARK_KNOWN |
					    (any_matches(matches, name) ? MARK_MATCHED : 0) |
					    (any_matches(excludes, name) ? MARK_EXCLUDED : 0);
			stacks[stack] |= names[id];
		}
	}
	patterns_destroy(matches);
	patterns_destroy(excludes);
	return stacks;
}

static bool place_passes(struct place place, const uint8_t *marks, uint32_t states)
{
	return (!states || (states >> place.state & 1)) &&
	       (marks[place.stack] & (MARK_MATCHED | MARK_EXCLUDED)) == MARK_MATCHED;
}

void filter_view_init(struct profile *view, const struct profile *profile,
		      const struct filter *filter)
{
	*view = *profile;
	view->shares_threads = !arrlen(filter->threads) && !arrlen(filter->matches) &&
			       !arrlen(filter->excludes) && !filter->states;
	if (view->shares_threads)
		return;

	struct pattern *threads = patterns_create(filter->threads);
	AUTO_FREE uint8_t *marks = mark_stacks(profile, filter);

	view->threads = NULL;
	view->span_count = 0;
	array_for_each(thread, profile->threads) {
		struct profile_thread kept = *thread;

		kept.spans = NULL;
		if (thread_passes(profile, thread, threads))
			array_for_each(span, thread->spans)
				if (place_passes(span->place, marks, filter->states))
					arrput(kept.spans, *span);
		view->span_count += arrlenu(kept.spans);
		arrput(view->threads, kept);
	}
	patterns_destroy(threads);
}

void filter_view_deinit(struct profile *view)
{
	if (view->shares_threads)
		return;
	array_for_each(thread, view->threads)
		arrfree(thread->spans);
	arrfree(view->threads);
}
