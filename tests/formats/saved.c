#include "saved.h"

enum { PID = 100, THREADS = 6, PLACES = 12 };

static string_id random_name(struct profile *profile, uint64_t *seed)
{
	static const char *const names[] = { "main",
					     "run",
					     "epoll_wait",
					     "fsync",
					     "a.b.C.method",
					     "#run",
					     "std::vector<int>::at(int)",
					     "x=y",
					     "日本",
					     HOSTILE_NAME };

	return profile_intern(profile, names[random_below(seed, ARRAY_SIZE(names))]);
}

static struct frame_line random_line(struct profile *profile, uint64_t *seed)
{
	struct frame_line line = { .function = random_name(profile, seed) };

	if (random_below(seed, 2)) {
		line.file = random_name(profile, seed);
		line.line = random_below(seed, 3);
	}
	return line;
}

static frame_id random_frame(struct profile *profile, uint64_t *seed)
{
	if (!random_below(seed, 3))
		return profile_intern_named(profile, random_below(seed, FRAME_TRUNCATED),
					    random_line(profile, seed));

	binary_id binary = 1 + random_below(seed, 2);
	frame_id frame = profile_intern_address(profile, binary, random_below(seed, 50));
	struct frame_line lines[3];
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		lines[i] = random_line(profile, seed);
	profile_name_frame(profile, frame, lines, 1 + random_below(seed, ARRAY_SIZE(lines)));
	profile->frames[frame].anonymous = !random_below(seed, 5);
	return frame;
}

static wait_id random_wait(struct profile *profile, uint64_t *seed)
{
	struct wait wait = { .kind = random_below(seed, 2) ? WAIT_MUTEX : WAIT_POLL };

	if (!random_below(seed, 3))
		wait.kind = random_below(seed, WAIT_KIND_COUNT);
	wait.syscall = random_name(profile, seed);
	wait.object = random_name(profile, seed);
	wait.timed = !random_below(seed, 4);
	if (wait.kind >= WAIT_MUTEX) {
		wait.address = UINT64_MAX - random_below(seed, 3);
		wait.owner =
			random_below(seed, 2) ? OWNER_THREAD : random_below(seed, OWNER_EXITED + 1);
		wait.owner_pid = PID;
		wait.owner_tid = PID + (pid_t)random_below(seed, THREADS);
		wait.owner_name = random_name(profile, seed);
	}
	return profile_intern_wait(profile, &wait);
}

static struct place random_place(struct profile *profile, uint64_t *seed)
{
	struct place place = { random_below(seed, (uint32_t)hmlen(profile->stacks)), 0,
			       random_below(seed, 2) ? STATE_SLEEPING
						     : random_below(seed, STATE_COUNT) };

	if (!random_below(seed, 8))
		place.stack =
			profile_intern_stack(profile, 0, profile_intern_truncation(profile, "why"));
	for (uint32_t depth = 1 + random_below(seed, 4); depth--;)
		place.stack =
			profile_intern_stack(profile, place.stack, random_frame(profile, seed));
	if (!state_is_busy(place.state))
		place.wait = random_wait(profile, seed);
	return place;
}

static void add_thread(struct profile *profile, pid_t tid, const struct place *places,
		       uint64_t *seed)
{
	process_id process = !random_below(seed, 5);
	thread_id thread = profile_add_thread(profile, process, tid, random_name(profile, seed));

	for (uint32_t stays = random_below(seed, 3) ? random_below(seed, 20) : 1; stays--;) {
		struct place place = places[random_below(seed, PLACES)];

		made_stay(profile, thread, place,
			  1 + random_below(seed, random_below(seed, 2) ? 300 : 2));
	}
	if (!random_below(seed, 10))
		profile->threads[thread].folded = 5;
}

void random_profile(struct profile *profile, uint64_t seed)
{
	struct place places[PLACES];

	profile_init(profile);
	profile_add_binary(profile, "/srv/" HOSTILE_NAME, "");
	profile_add_binary(profile, "/lib/libc.so.6", "0123abcd");
	profile->binaries[1 + random_below(&seed, 2)].lacks_symbols = true;
	for (pid_t pid = PID; pid < PID + 2; pid++) {
		struct profile_process process = { pid, 1, .name = random_name(profile, &seed) };

		process.title = random_name(profile, &seed);
		process.unsampled_children = random_below(&seed, 2);
		profile_add_process(profile, process);
	}
	for (size_t i = 0; i < PLACES; i++)
		places[i] = random_place(profile, &seed);
	for (pid_t tid = PID; tid < PID + THREADS; tid++)
		add_thread(profile, tid, places, &seed);
	profile_note(profile, "%s", HOSTILE_NAME);
	profile->header.start_unix_ns = UINT64_C(1798886876135109803);
	profile->header.resolution_ns = random_below(&seed, 4) ? 0 : NS_PER_S;
	profile->header.stall_ns = random_below(&seed, 4) ? 0 : NS_PER_S;
	profile->header.stops = random_below(&seed, 3);
	profile->header.stopped_threads = 1;
	profile->header.longest_pause_ns = random_below(&seed, 99999);
	profile->header.kernel = random_name(profile, &seed);
	profile->header.version = profile_intern(profile, "0.0.1");
	profile->header.is_dump = !random_below(&seed, 10);
}

struct bytes drawn(report_writer *write, const struct profile *profile,
		   struct report_options options)
{
	struct bytes bytes;
	FILE *out = open_memstream(&bytes.data, &bytes.size);

	write(profile, &options, out);
	assert_int_equal(fclose(out), 0);
	return bytes;
}

void save_as(struct profile *profile, const char *path)
{
	FILE *out = fopen(path, "w");

	assert_non_null(out);
	report_write_pprof(profile, &(struct report_options){ 0 }, out);
	assert_int_equal(fclose(out), 0);
	profile_deinit(profile);
}

char *refusal(const char *command)
{
	struct run result = run("%s", command);

	assert_string_equal(result.out, "");
	assert_int_equal(result.status, 1);
	assert_int_equal(occurrences(result.err, "\n"), 1);
	return result.err;
}
