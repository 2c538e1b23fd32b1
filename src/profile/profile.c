#include "profile/profile.h"

#include "base/containers.h"
#include "base/text.h"

#include <stdarg.h>
#include <string.h>

/*
 * The index of `entry` in an stb_ds map, which gains it if need be. Nothing is ever deleted, so
 * indices are stable and serve as ids.
 */
#define INTERN(map, entry)                                   \
	({                                                   \
		ptrdiff_t index_ = hmgeti(map, (entry).key); \
		if (index_ < 0) {                            \
			index_ = hmlen(map);                 \
			hmputs(map, entry);                  \
		}                                            \
		(uint32_t) index_;                           \
	})

static frame_id intern_frame(struct profile *profile, struct frame_key key)
{
	struct frame entry = { .key = key };

	return INTERN(profile->frames, entry);
}

void profile_init(struct profile *profile)
{
	*profile = (struct profile){ 0 };
	sh_new_arena(profile->strings);
	profile_add_binary(profile, "", "");
	intern_frame(profile, (struct frame_key){ 0 });
	profile_intern_stack(profile, 0, 0);
	profile_intern_wait(profile, &(struct wait){ 0 });
}

void profile_deinit(struct profile *profile)
{
	array_for_each(thread, profile->threads)
		arrfree(thread->spans);
	arrfree(profile->threads);
	arrfree(profile->processes);
	hmfree(profile->waits);
	hmfree(profile->stacks);
	arrfree(profile->lines);
	hmfree(profile->frames);
	arrfree(profile->binaries);
	shfree(profile->strings);
	arrfree(profile->notes);
	arrfree(profile->recordings);
	arrfree(profile->upkeep.ended_threads);
	arrfree(profile->upkeep.free_threads);
	arrfree(profile->upkeep.free_processes);
}

static string_id intern_safe(struct profile *profile, const char *text)
{
	ptrdiff_t index = shgeti(profile->strings, text);

	if (index < 0) {
		index = shlen(profile->strings);
		shputs(profile->strings, (struct string_entry){ (char *)text });
	}
	return (string_id)index;
}

string_id profile_intern_bytes(struct profile *profile, const char *bytes, size_t size)
{
	AUTO_FREE char *text = text_escape(bytes, size);

	return intern_safe(profile, text);
}

string_id profile_intern(struct profile *profile, const char *text)
{
	size_t size = strlen(text);

	return text_is_safe(text, size) ? intern_safe(profile, text)
					: profile_intern_bytes(profile, text, size);
}

void profile_note(struct profile *profile, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);

	string_id note = profile_intern(profile, text);
	array_for_each(known, profile->notes)
		if (*known == note)
			return;
	arrput(profile->notes, note);
}

binary_id profile_add_binary(struct profile *profile, const char *path, const char *build_id)
{
	struct profile_binary binary = { .path = profile_intern(profile, path) };

	binary.build_id = profile_intern(profile, build_id);
	arrput(profile->binaries, binary);
	return (binary_id)arrlen(profile->binaries) - 1;
}

frame_id profile_intern_address(struct profile *profile, binary_id binary, uint64_t file_vaddr)
{
	return intern_frame(profile,
			    (struct frame_key){ .file_vaddr = file_vaddr, .binary = binary });
}

frame_id profile_intern_named(struct profile *profile, enum frame_kind kind, struct frame_line line)
{
	frame_id frame = intern_frame(profile, (struct frame_key){ .kind = kind, .given = line });

	if (!profile->frames[frame].line_count)
		profile_name_frame(profile, frame, &line, 1);
	return frame;
}

frame_id profile_intern_truncation(struct profile *profile, const char *reason)
{
	AUTO_FREE char *name = xasprintf("[truncated: %s]", reason);
	struct frame_line line = { .function = profile_intern(profile, name) };

	return profile_intern_named(profile, FRAME_TRUNCATED, line);
}

void profile_name_frame(struct profile *profile, frame_id frame, const struct frame_line *lines,
			uint32_t count)
{
	profile->frames[frame].first_line = (uint32_t)arrlen(profile->lines);
	profile->frames[frame].line_count = count;
	for (uint32_t i = 0; i < count; i++)
		arrput(profile->lines, lines[i]);
}

stack_id profile_intern_stack(struct profile *profile, stack_id caller, frame_id frame)
{
	struct stack entry = { .key = { caller, frame } };

	return INTERN(profile->stacks, entry);
}

stack_id profile_intern_call(struct profile *profile, stack_id caller, binary_id binary,
			     uint64_t file_vaddr)
{
	stack_id stack = profile->stacks[caller].last_callee;
	const struct frame_key *last = &profile->frames[profile->stacks[stack].key.frame].key;

	if (stack && last->binary == binary && last->file_vaddr == file_vaddr)
		return stack;
	stack = profile_intern_stack(profile, caller,
				     profile_intern_address(profile, binary, file_vaddr));
	return profile->stacks[caller].last_callee = stack;
}

wait_id profile_intern_wait(struct profile *profile, const struct wait *wait)
{
	struct wait_entry entry = { *wait };

	return INTERN(profile->waits, entry);
}

process_id profile_add_process(struct profile *profile, struct profile_process process)
{
	if (!arrlen(profile->upkeep.free_processes)) {
		arrput(profile->processes, process);
		return (process_id)arrlen(profile->processes) - 1;
	}

	process_id id = arrpop(profile->upkeep.free_processes);
	profile->processes[id] = process;
	return id;
}

thread_id profile_add_thread(struct profile *profile, process_id process, pid_t tid, string_id name)
{
	struct profile_thread thread = { .process = process, .tid = tid, .name = name };

	if (!arrlen(profile->upkeep.free_threads)) {
		arrput(profile->threads, thread);
		return (thread_id)arrlen(profile->threads) - 1;
	}

	thread_id id = arrpop(profile->upkeep.free_threads);
	profile->threads[id] = thread;
	return id;
}

void profile_add_span(struct profile *profile, thread_id thread, struct span span)
{
	struct span **spans = &profile->threads[thread].spans;
	struct span *last = arrlen(*spans) ? &arrlast(*spans) : NULL;

	if (last && place_equal(last->place, span.place) &&
	    last->samples <= UINT32_MAX - span.samples) {
		last->last_ns = span.last_ns;
		last->samples += span.samples;
		last->moves += span.moves;
		return;
	}
	arrput(*spans, span);
	profile->span_count++;
}

uint64_t thread_samples(const struct profile_thread *thread)
{
	uint64_t samples = 0;

	array_for_each(span, thread->spans)
		samples += span->samples;
	return samples;
}

char *pool_name(const char *name)
{
	char *pool = xmalloc(strlen(name) + 1), *out = pool;

	while (*name) {
		size_t digits = strspn(name, "0123456789");

		*out++ = (char)(digits ? '*' : *name);
		name += digits ? digits : 1;
	}
	*out = '\0';
	return pool;
}

const char *thread_state_name(enum thread_state state)
{
	static const char *const names[STATE_COUNT] = {
		[STATE_RUNNING] = "running",   [STATE_RUNNABLE] = "runnable",
		[STATE_SLEEPING] = "sleeping", [STATE_UNINTERRUPTIBLE] = "uninterruptible",
		[STATE_STOPPED] = "stopped",
	};

	return names[state];
}

const char *wait_kind_name(enum wait_kind kind)
{
	static const char *const names[WAIT_KIND_COUNT] = {
		[WAIT_OTHER] = "other",		[WAIT_FILE] = "file",
		[WAIT_SOCKET] = "socket",	[WAIT_ACCEPT] = "accept",
		[WAIT_PIPE] = "pipe",		[WAIT_POLL] = "poll",
		[WAIT_CHILD] = "child",		[WAIT_TIMER] = "timer",
		[WAIT_SIGNAL] = "signal",	[WAIT_FUTEX] = "futex",
		[WAIT_CONDITION] = "condition", [WAIT_SEMAPHORE] = "semaphore",
		[WAIT_MUTEX] = "mutex",		[WAIT_RWLOCK] = "rwlock",
		[WAIT_JOIN] = "join",		[WAIT_FILE_LOCK] = "file-lock",
		[WAIT_MONITOR] = "monitor",	[WAIT_GIL] = "gil",
	};

	return names[kind];
}
