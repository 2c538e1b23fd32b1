/* What is a stall, and what is an ordinary thread's life. */
#include "made_up.h"

#include <string.h>

struct step {
	const char *stack; /* NULL ends a cycle. */
	int kind;	   /* enum wait_kind, or BUSY. */
	uint32_t rounds;
	bool wakes;
};

enum { BUSY = -1, MAX_STEPS = 6 };

struct life {
	struct step before[MAX_STEPS], cycle[MAX_STEPS], after[MAX_STEPS];
	int cycles;
	uint64_t stall_ns;
};

#define POLLING(rounds)                                          \
	{                                                        \
		"main;loop;~epoll_wait", WAIT_POLL, rounds, true \
	}
#define QUEUEING(rounds)                                                         \
	{                                                                        \
		"main;loop;pop;~pthread_cond_wait", WAIT_CONDITION, rounds, true \
	}
#define NAPPING(rounds)                                           \
	{                                                         \
		"main;loop;~nanosleep", WAIT_TIMER, rounds, false \
	}
#define DAWDLING(rounds)                                                      \
	{                                                                     \
		"main;loop;handle;slow;~nanosleep", WAIT_TIMER, rounds, false \
	}
#define WORKING(function, rounds)                          \
	{                                                  \
		"main;loop;" function, BUSY, rounds, false \
	}

static void take_steps(struct profile *profile, const struct step *steps)
{
	for (const struct step *step = steps; step->stack; step++)
		(step->wakes ? made_returns : made_stay)(
			profile, 0,
			step->kind == BUSY
				? made_busy(profile, step->stack)
				: made_sleep(profile, step->stack, (enum wait_kind)step->kind),
			step->rounds);
}

static const char *report_on(struct life life)
{
	struct profile profile;

	profile_init(&profile);
	profile.header.stall_ns = life.stall_ns;
	made_thread(&profile, 1, 1, "srv");
	take_steps(&profile, life.before);
	for (int i = 0; i < life.cycles; i++)
		take_steps(&profile, life.cycle);
	take_steps(&profile, life.after);

	const char *report = made_report(&profile, (struct report_options){ 0 });
	profile_deinit(&profile);
	return report;
}

#define assert_stall(expected, ...) \
	assert_contains(report_on((struct life){ __VA_ARGS__ }), expected)
#define assert_no_stall(...) assert_lacks(report_on((struct life){ __VA_ARGS__ }), "STALL")

TEST(a_stall_has_its_count_length_period_start_and_stack)
{
	assert_stall("STALL  srv (1) left its event loop 3 times, for 300 ms each, every 1.5 s\n"
		     "  first at 00:00:01.20 in main > loop > handle > slow > nanosleep",
		     .cycle = { POLLING(120), DAWDLING(30) }, .cycles = 3,
		     .after = { POLLING(50) });
}

TEST(a_stall_may_take_most_of_the_time_or_never_end)
{
	assert_stall("8 times, for 500 ms each", .cycle = { POLLING(10), DAWDLING(50) },
		     .cycles = 8);
	assert_stall("has been away for 4.8 s", .before = { POLLING(1), DAWDLING(480) });
	assert_stall("has been away for 4.8 s",
		     .before = { QUEUEING(20), WORKING("job;spin", 480) });
}

TEST(a_busy_stall_is_told_by_what_its_samples_share)
{
	assert_stall("once, for 300 ms\n  from 00:00:01.00 in main > loop > handle > keys: on CPU",
		     .before = { POLLING(100) },
		     .cycle = { WORKING("handle;keys;match", 1), WORKING("handle;keys;next", 1),
				WORKING("handle;keys;add", 1) },
		     .cycles = 10, .after = { POLLING(100) });
}

TEST(workers_and_polling_threads_stall_too)
{
	assert_stall("left its idle place 3 times", .cycle = { QUEUEING(100), DAWDLING(40) },
		     .cycles = 3);
	assert_stall("left its idle place 3 times",
		     .cycle = { { "main;loop;~nanosleep", WAIT_TIMER, 100, true }, DAWDLING(30) },
		     .cycles = 3);
}

TEST(ordinary_threads_do_not_stall)
{
	assert_no_stall(.cycle = { QUEUEING(1), WORKING("a", 4), WORKING("b", 6) }, .cycles = 50);
	assert_no_stall(.cycle = { NAPPING(100), WORKING("tick", 30) }, .cycles = 4);
	assert_no_stall(.cycle = { WORKING("a", 100), WORKING("b", 100) }, .cycles = 3);
	assert_no_stall(.before = { WORKING("load", 200), POLLING(300) });
	assert_no_stall(.before = { NAPPING(20), WORKING("compute", 400) });
	assert_no_stall(.cycle = { QUEUEING(1), WORKING("compact", 100) }, .cycles = 5);
	assert_no_stall(.before = { POLLING(100) },
			.cycle = { WORKING("read", 3), WORKING("write", 2) }, .cycles = 80);
	assert_no_stall(.cycle = { QUEUEING(50),
				   { "main;loop;pop;~pthread_cond_timedwait", WAIT_CONDITION, 50,
				     false } },
			.cycles = 5);
}

/* One handler does all the work, and the loop is caught in its wait only now and then. */
static void make_loaded_loop(struct profile *profile, uint64_t seed, uint32_t one_in, int rounds)
{
	for (int round = 0; round < rounds; round++)
		made_stay(profile, 0,
			  made_busy(profile, !random_below(&seed, one_in) ? "main;loop;~epoll_wait"
					     : random_below(&seed, 2)	  ? "main;loop;handle;parse"
								      : "main;loop;handle;reply"),
			  1);
}

TEST(a_loaded_loop_stalls_only_when_it_does)
{
	int false_alarms = 0, misses = 0;

	for (uint64_t seed = 0; seed < 300; seed++) {
		struct profile profile;

		profile_init(&profile);
		made_thread(&profile, 1, 1, "srv");
		make_loaded_loop(&profile, seed, 2 + seed % 30, 500);
		false_alarms += strstr(made_report(&profile, (struct report_options){ 0 }),
				       "STALL") != NULL;
		made_stay(&profile, 0,
			  made_sleep(&profile, "main;loop;handle;slow;~nanosleep", WAIT_TIMER), 30);
		make_loaded_loop(&profile, seed + 1, 2 + seed % 30, 500);
		misses += !strstr(made_report(&profile, (struct report_options){ 0 }),
				  "in main > loop > handle > slow > nanosleep: ");
		profile_deinit(&profile);
	}
	/* Samples can stay on one branch for long by chance. */
	assert_in_range(false_alarms + misses, 0, 3);
}

TEST(a_limit_takes_the_place_of_judgement)
{
	uint64_t limit_ns = 500 * NS_PER_MS;

	assert_no_stall(.cycle = { POLLING(120), DAWDLING(30) }, .cycles = 3, .stall_ns = limit_ns);
	assert_no_stall(.before = { NAPPING(500) }, .stall_ns = limit_ns);
	assert_stall("5 times", .cycle = { QUEUEING(1), WORKING("compact", 100) }, .cycles = 5,
		     .stall_ns = limit_ns);
	assert_stall("srv (1) stuck for 1.0 s",
		     .before = { { "main;save;~fsync", WAIT_FILE, 100, false } },
		     .stall_ns = limit_ns);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stall_has_its_count_length_period_start_and_stack),
		cmocka_unit_test(a_stall_may_take_most_of_the_time_or_never_end),
		cmocka_unit_test(a_busy_stall_is_told_by_what_its_samples_share),
		cmocka_unit_test(workers_and_polling_threads_stall_too),
		cmocka_unit_test(ordinary_threads_do_not_stall),
		cmocka_unit_test(a_loaded_loop_stalls_only_when_it_does),
		cmocka_unit_test(a_limit_takes_the_place_of_judgement),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
