#include "made_up.h"

#include <string.h>

static frame_id made_frame(struct profile *profile, const char *name)
{
	bool in_libc = *name == '~';
	struct frame_line line = { .function = profile_intern(profile, name + in_libc) };

	if (!in_libc)
		return profile_intern_named(profile, FRAME_NATIVE, line);
	if (arrlen(profile->binaries) == 1)
		profile_add_binary(profile, "/lib/libc.so.6", "");

	frame_id frame = profile_intern_address(profile, 1, line.function);
	if (!profile->frames[frame].line_count)
		profile_name_frame(profile, frame, &line, 1);
	return frame;
}

stack_id made_stack(struct profile *profile, const char *names)
{
	AUTO_FREE char *copy = xstrdup(names);
	stack_id stack = 0;

	for (char *rest = copy, *name; *names && (name = strsep(&rest, ";"));)
		stack = profile_intern_stack(profile, stack, made_frame(profile, name));
	return stack;
}

struct place made_busy(struct profile *profile, const char *names)
{
	return (struct place){ made_stack(profile, names), 0, STATE_RUNNING };
}

struct place made_wait(struct profile *profile, const char *names, struct wait wait)
{
	return (struct place){ made_stack(profile, names), profile_intern_wait(profile, &wait),
			       STATE_SLEEPING };
}

struct place made_sleep(struct profile *profile, const char *names, enum wait_kind kind)
{
	string_id call = profile_intern(profile, strrchr(names, '~') + 1);

	return made_wait(profile, names, (struct wait){ .kind = kind, .syscall = call });
}

struct place made_lock(struct profile *profile, const char *names, uint64_t address, pid_t holder)
{
	return made_wait(
		profile, names,
		(struct wait){ address, WAIT_MUTEX, .owner = OWNER_THREAD, .owner_tid = holder });
}

thread_id made_thread(struct profile *profile, pid_t pid, pid_t tid, const char *name)
{
	string_id interned = profile_intern_thread_name(profile, name);

	for (process_id id = 0; id < arrlenu(profile->processes); id++)
		if (profile->processes[id].pid == pid)
			return profile_add_thread(profile, id, tid, interned);

	struct profile_process process = { .pid = pid, .name = interned };
	return profile_add_thread(profile, profile_add_process(profile, process), tid, interned);
}

static void add_rounds(struct profile *profile, thread_id thread, struct place place,
		       uint32_t rounds, uint32_t moves)
{
	const struct span *spans = profile->threads[thread].spans;
	uint64_t first_ns = spans ? arrlast(spans).last_ns + ROUND_NS : 0;
	struct span span = { first_ns, first_ns + (rounds - 1) * ROUND_NS, place, rounds,
			     moves - !spans };

	profile_add_span(profile, thread, span);
	profile->header.interval_ns = ROUND_NS;
	profile->header.duration_ns = MAX(profile->header.duration_ns, span.last_ns + ROUND_NS);
	profile->header.rounds = profile->header.duration_ns / ROUND_NS;
}

void made_stay(struct profile *profile, thread_id thread, struct place place, uint32_t rounds)
{
	add_rounds(profile, thread, place, rounds, state_is_busy(place.state) ? rounds : 1);
}

void made_returns(struct profile *profile, thread_id thread, struct place place, uint32_t rounds)
{
	add_rounds(profile, thread, place, rounds, rounds);
}

char *made_report(const struct profile *profile, struct report_options options)
{
	AUTO_FREE char *report = NULL;
	size_t size;
	FILE *out = open_memstream(&report, &size);

	report_write_text(profile, &options, out);
	fclose(out);
	return text("%s", report);
}

uint32_t random_below(uint64_t *seed, uint32_t limit)
{
	*seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (uint32_t)(*seed >> 33) % limit;
}
