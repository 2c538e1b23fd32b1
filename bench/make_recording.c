/*
 * make_recording SAMPLES: writes the hardest kind of recording to standard output. Its 100 threads
 * are at another of 20,000 stacks, about 25 frames deep, in every round, so no two samples merge.
 */
#include "base/clock.h"
#include "base/containers.h"
#include "report/formats.h"

enum { THREADS = 100, STACKS = 20000, FUNCTIONS = 5000, TRUNK_DEPTH = 10, FILES = 50 };

#define ROUND_NS (10 * NS_PER_MS)

static uint32_t below(size_t limit)
{
	return (uint32_t)((size_t)random() % limit);
}

static stack_id call(struct profile *profile, stack_id caller)
{
	AUTO_FREE char *name = xasprintf("service::Class%u::method(int)", below(FUNCTIONS));
	struct frame_line line = { .function = profile_intern(profile, name) };

	return profile_intern_stack(profile, caller,
				    profile_intern_named(profile, FRAME_NATIVE, line));
}

static struct place make_place(struct profile *profile)
{
	struct place place = { TRUNK_DEPTH + below(hmlenu(profile->stacks) - TRUNK_DEPTH), 0,
			       STATE_RUNNING };
	AUTO_FREE char *file = xasprintf("/srv/db/%u.log", below(FILES));
	struct wait wait = { .kind = WAIT_FILE, .object = profile_intern(profile, file) };

	place.stack = call(profile, call(profile, place.stack));
	if (below(2)) {
		wait.syscall = profile_intern(profile, "fsync");
		place.wait = profile_intern_wait(profile, &wait);
		place.state = STATE_SLEEPING;
	}
	return place;
}

int main(int argc, char **argv)
{
	uint64_t rounds = argc == 2 ? strtoull(argv[1], NULL, 10) / THREADS : 0;
	AUTO_ARRAY struct place *places = NULL;
	struct profile profile;

	profile_init(&profile);
	profile.header = (struct profile_header){ .duration_ns = rounds * ROUND_NS,
						  .rounds = rounds,
						  .interval_ns = ROUND_NS };
	for (stack_id trunk = 0; trunk < TRUNK_DEPTH;)
		trunk = call(&profile, trunk);
	for (int i = 0; i < STACKS; i++)
		arrput(places, make_place(&profile));

	string_id name = profile_intern(&profile, "service");
	process_id process =
		profile_add_process(&profile, (struct profile_process){ 1000, .name = name });
	for (pid_t tid = 1000; tid < 1000 + THREADS; tid++) {
		thread_id thread = profile_add_thread(&profile, process, tid, name);

		for (uint64_t round = 0; round < rounds; round++) {
			uint64_t now_ns = round * ROUND_NS + below(ROUND_NS);
			/* As in any profile, a few stacks take most of the samples. */
			struct place place = places[below(1 + below(1 + below(STACKS)))];

			profile_add_span(&profile, thread,
					 (struct span){ now_ns, now_ns, place, 1, 1 });
		}
	}
	report_write_pprof(&profile, &(struct report_options){ 0 }, stdout);
	profile_deinit(&profile);
	return fclose(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
