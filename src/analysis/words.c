#include "analysis/words.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

void texts_destroy(char **texts)
{
	array_for_each(text, texts)
		free(*text);
	arrfree(texts);
}

char *frame_line_text(const struct profile *profile, struct frame_line line, bool lines)
{
	const char *function = profile_string(profile, line.function);
	const char *file = profile_string(profile, line.file);

	if (!lines || !*file)
		return xstrdup(function);
	return line.line ? xasprintf("%s at %s:%u", function, file, line.line)
			 : xasprintf("%s at %s", function, file);
}

/* Where the last `count` parts of a qualified name begin. */
static const char *last_parts(const char *name, const char *separator, int count)
{
	size_t length = strlen(separator);

	for (const char *at = name + strlen(name); at > name; at--)
		if (!strncmp(at, separator, length) && !--count)
			return at + length;
	return name;
}

/* A function's name for a summary, where "Class::method" does without its namespace or package. */
static char *brief_name(const struct paths *paths, path_id path)
{
	AUTO_FREE char *name = name_bare(path_function(paths, path));
	enum frame_kind kind = path_label(paths, path)->kind;

	if (kind == FRAME_JAVA)
		return xstrdup(last_parts(name, ".", 2));
	if (kind != FRAME_NATIVE)
		return TAKE(name);

	/* A closure goes by the function that it is in. */
	char *closure = strstr(name, "::{");
	if (closure)
		*closure = '\0';
	return concat(last_parts(name, "::", 2), closure ? "::{}" : "", NULL);
}

static bool has_named_code(const struct paths *paths, path_id path)
{
	enum { REACH = 16 }; /* A name this far up still tells what the work is. */

	for (int i = 0; path && i < REACH; i++, path = path_caller(paths, path))
		if (!path_label(paths, path)->anonymous && !path_in_plumbing(paths, path))
			return true;
	return false;
}

/* Above a runtime's own named code is only what starts every thread. */
static bool starts_runtime(const struct paths *paths, path_id caller, path_id callee)
{
	const struct label *above = path_label(paths, caller), *below = path_label(paths, callee);

	return below->layer == LAYER_RUNTIME && !below->anonymous &&
	       (above->layer == LAYER_SYSTEM || above->anonymous);
}

char *path_text_within(const struct paths *paths, path_id path, uint32_t frames, size_t columns)
{
	static const char joint[] = " > ";

	if (!path)
		return xstrdup("[no stack]");
	path = paths->entries[path].site;

	path_id own = paths->entries[path].own;
	/* Beside names, an offset is not worth its room. Without any, it is all there is. */
	bool hide_offsets = has_named_code(paths, own);
	char *text = brief_name(paths, path);
	for (path_id at = path_caller(paths, path); at && --frames; at = path_caller(paths, at)) {
		bool recurs = path_label(paths, at) == path_label(paths, path);

		if (!own && starts_runtime(paths, at, path))
			break;
		if (recurs || (own && path_in_plumbing(paths, at)))
			continue;

		bool hidden = hide_offsets && at != own && path_label(paths, at)->anonymous;
		AUTO_FREE char *name = hidden ? xstrdup("?") : brief_name(paths, at);
		/* An overload that calls another reads like recursion. */
		if (starts_with(text, name) && text[strlen(name)] == ' ')
			continue;
		if (text_columns(name) + strlen(joint) + text_columns(text) > columns) {
			/* The program's own function says more than the call that it makes. */
			text = at == own ? reconcat(text, name, NULL) : text;
			break;
		}
		text = reconcat(text, name, joint, text, NULL);
		path = at;
	}

	if (starts_with(text, "? > "))
		text = reconcat(text, text + 4, NULL);

	size_t excess = text_columns(text) > columns ? text_columns(text) - columns : 0;
	return excess ? reconcat(text, "...", text + text_prefix_size(text, excess + 3), NULL)
		      : text;
}

char *path_text(const struct paths *paths, path_id path, size_t columns)
{
	return path_text_within(paths, path, UINT32_MAX, columns);
}

static char *wait_object_text(const struct profile *profile, wait_id id)
{
	static const char *const nouns[WAIT_KIND_COUNT] = {
		[WAIT_FUTEX] = "futex",		[WAIT_CONDITION] = "condition variable",
		[WAIT_SEMAPHORE] = "semaphore", [WAIT_MUTEX] = "mutex",
		[WAIT_RWLOCK] = "rwlock",	[WAIT_FILE_LOCK] = "file lock",
		[WAIT_MONITOR] = "monitor",	[WAIT_TIMER] = "timer",
		[WAIT_SIGNAL] = "signal",
	};
	const struct wait *wait = profile_wait(profile, id);
	const char *object = profile_string(profile, wait->object);
	const char *noun = nouns[wait->kind] ?: profile_string(profile, wait->syscall);

	if (wait->kind == WAIT_GIL)
		return xstrdup("the GIL");
	if (wait->kind == WAIT_JOIN)
		return xstrdup("join");
	if (*object)
		return xasprintf("%s%s%s", noun, *noun ? " " : "", object);
	return wait->address ? xasprintf("%s 0x%" PRIx64, noun, wait->address) : xstrdup(noun);
}

char *wait_text(const struct profile *profile, wait_id id)
{
	const struct wait *wait = profile_wait(profile, id);
	const char *name = profile_string(profile, wait->owner_name);
	const char *link = wait->kind == WAIT_JOIN ? " of" : ", held by";
	AUTO_FREE char *object = wait_object_text(profile, id);

	switch (wait->owner) {
	case OWNER_UNRECORDED:
		return xasprintf("%s, holder not recorded", object);
	case OWNER_READERS:
		return xasprintf("%s, held by readers", object);
	case OWNER_THREAD:
		return xasprintf("%s%s %s (%d)", object, link, *name ? name : "thread",
				 wait->owner_tid);
	case OWNER_PROCESS:
		return xasprintf("%s%s %s (pid %d)", object, link, *name ? name : "process",
				 wait->owner_pid);
	case OWNER_EXITED:
		return xasprintf("%s%s thread %d, which has exited", object, link, wait->owner_tid);
	default:
		return TAKE(object);
	}
}

char *place_text(const struct profile *profile, struct place place)
{
	if (state_is_busy(place.state))
		return xstrdup(place.state == STATE_RUNNING ? "on CPU" : "waiting for a CPU");

	char *text = wait_text(profile, place.wait);
	if (*text && place.state == STATE_SLEEPING)
		return text;
	if (*text && place.state == STATE_UNINTERRUPTIBLE)
		return reconcat(text, text, ", in state D", NULL);
	return reconcat(text, text, *text ? ", " : "", thread_state_name(place.state), NULL);
}

const char *thread_title(const struct profile *profile, thread_id id)
{
	const struct profile_thread *thread = &profile->threads[id];
	const struct profile_process *process = &profile->processes[thread->process];
	const char *title = profile_string(profile, process->title);

	/* A sole process's title is in the heading. One without a space is only a path. */
	if (arrlen(profile->processes) > 1 && thread->tid == process->pid && strchr(title, ' '))
		return title;
	return profile_string(profile, thread->name);
}

char *thread_text(const struct profile *profile, thread_id id)
{
	const struct profile_thread *thread = &profile->threads[id];

	if (thread->folded)
		return xasprintf("%s (%u that ended)", thread_title(profile, id), thread->folded);
	return xasprintf("%s (%d)", thread_title(profile, id), thread->tid);
}

char *threads_text(const struct profile *profile, const thread_id *threads)
{
	enum { MAX_NAMES_SIZE = 26 }; /* A row must have room for its functions too. */

	if (arrlen(threads) == 1)
		return thread_text(profile, threads[0]);

	const char *first = thread_title(profile, threads[0]);
	AUTO_FREE char *pool = pool_name(first);
	AUTO_FREE char *other_pool = NULL;
	bool one_name = true, two_pools = true;
	size_t count = 0;

	array_for_each(thread, threads) {
		const char *title = thread_title(profile, *thread);
		AUTO_FREE char *its_pool = pool_name(title);

		count += MAX(profile->threads[*thread].folded, 1);
		if (!strcmp(its_pool, pool))
			one_name = one_name && !strcmp(title, first);
		else if (!other_pool)
			other_pool = TAKE(its_pool);
		else
			two_pools = two_pools && !strcmp(its_pool, other_pool);
	}

	/* Not all that a folded thread stands for need have been in the same place. */
	const char *bound = count > arrlenu(threads) ? "up to " : "";
	const char *name = one_name ? first : pool;
	if (!other_pool)
		return xasprintf("%s%zu x %s", bound, count, name);
	if (strlen(pool) + strlen(other_pool) > MAX_NAMES_SIZE)
		return xasprintf("%s%zu threads: %s, ...", bound, count, name);
	return xasprintf("%s%zu threads: %s, %s%s", bound, count, name, other_pool,
			 two_pools ? "" : ", ...");
}

char *duration_text(uint64_t ns)
{
	uint64_t seconds = ns / NS_PER_S;

	if (ns < NS_PER_MS)
		return xasprintf("%.0f us", (double)ns / NS_PER_US);
	if (ns < NS_PER_S - NS_PER_MS / 2)
		return xasprintf("%.*f ms", ns < 10 * NS_PER_MS, (double)ns / NS_PER_MS);
	if (seconds < 120)
		return xasprintf("%.1f s", (double)ns / NS_PER_S);
	if (seconds < 3600)
		return xasprintf("%" PRIu64 " min %" PRIu64 " s", seconds / 60, seconds % 60);
	return xasprintf("%" PRIu64 " h %" PRIu64 " min", seconds / 3600, seconds / 60 % 60);
}

char *date_text(uint64_t unix_ns, enum date_style style)
{
	time_t seconds = (time_t)(unix_ns / NS_PER_S);
	struct tm date;
	char text[64];

	strftime(text, sizeof(text),
		 style == DATE_PLAIN ? "%F %T UTC"
		 : style == DATE_ISO ? "%FT%TZ"
				     : "%Y%m%dT%H%M%SZ",
		 gmtime_r(&seconds, &date));
	return xstrdup(text);
}

char *moment_text(const struct profile_header *header, uint64_t ns)
{
	unsigned hundredths = (unsigned)((header->start_unix_ns + ns) / (10 * NS_PER_MS) %
					 (UINT64_C(24) * 3600 * 100));
	unsigned seconds = hundredths / 100;

	return xasprintf("%02u:%02u:%02u.%02u", seconds / 3600, seconds / 60 % 60, seconds % 60,
			 hundredths % 100);
}
