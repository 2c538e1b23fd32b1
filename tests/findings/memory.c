/* A long run keeps its counts and its stalls in bounded memory. */
#include "made_up.h"

#include "analysis/compact.h"
#include "analysis/findings.h"

enum { BUDGET = 2000, PLACES = 12, HOUR_ROUNDS = 360000 };

static void compact_if_due(struct profile *profile)
{
	if (profile_compaction_due(profile, BUDGET))
		profile_compact(profile, BUDGET);
	assert_in_range(profile->span_count, 0, BUDGET);
}

static void check_spans(const struct profile *profile)
{
	size_t count = 0;

	array_for_each(thread, profile->threads) {
		count += arrlenu(thread->spans);
		for (size_t i = 1; i < arrlenu(thread->spans); i++)
			assert_true(thread->spans[i - 1].first_ns <= thread->spans[i].first_ns);
	}
	assert_int_equal(count, profile->span_count);
}

static void check_counts(const struct span *spans, const struct place *places,
			 const uint64_t *expected)
{
	for (int i = 0; i < PLACES; i++) {
		uint64_t samples = 0;

		array_for_each(span, spans)
			samples += place_equal(span->place, places[i]) ? span->samples : 0;
		assert_int_equal(samples, expected[i]);
	}
}

TEST(compaction_keeps_every_count)
{
	for (uint64_t seed = 0; seed < 10; seed++) {
		uint64_t random = seed, expected[3][PLACES] = { 0 };
		struct place places[PLACES];
		struct profile profile;

		profile_init(&profile);
		for (int i = 0; i < PLACES; i++)
			places[i] =
				i % 3 ? made_busy(&profile, text("main;f%d;g%d", i % 4, i))
				      : made_sleep(&profile, text("main;f%d;~poll", i), WAIT_POLL);
		for (pid_t tid = 1; tid <= 3; tid++)
			made_thread(&profile, 1, tid, "t");
		for (int step = 0; step < 30000; step++) {
			thread_id thread = random_below(&random, 3);
			uint32_t place = random_below(&random, PLACES);
			uint32_t rounds =
				1 + random_below(&random, random_below(&random, 50) ? 3 : 300);

			made_stay(&profile, thread, places[place], rounds);
			expected[thread][place] += rounds;
			compact_if_due(&profile);
		}
		check_spans(&profile);
		for (thread_id thread = 0; thread < 3; thread++)
			check_counts(profile.threads[thread].spans, places, expected[thread]);
		profile_deinit(&profile);
	}
}

/* An hour of a loaded loop with a stall of 300 ms every two minutes, asleep and busy in turn. */
static void make_hour(struct profile *profile)
{
	struct place idle = made_sleep(profile, "main;loop;~epoll_wait", WAIT_POLL);
	struct place asleep = made_sleep(profile, "main;loop;debug;~nanosleep", WAIT_TIMER);
	struct place work[] = { made_busy(profile, "main;loop;read"),
				made_busy(profile, "main;loop;write") };
	struct place keys[] = { made_busy(profile, "main;loop;keys;a"),
				made_busy(profile, "main;loop;keys;b") };
	uint64_t seed = 1;

	made_thread(profile, 1, 1, "srv");
	while (profile->header.rounds < HOUR_ROUNDS) {
		uint64_t phase = profile->header.rounds % 24000;

		if (phase == 1085)
			made_stay(profile, 0, asleep, 30);
		else if (phase >= 13085 && phase < 13115)
			made_stay(profile, 0, keys[phase % 2], 1);
		else
			made_returns(profile, 0,
				     random_below(&seed, 2) ? idle : work[random_below(&seed, 2)],
				     1);
		compact_if_due(profile);
	}
}

TEST(stalls_survive_an_hour)
{
	struct profile profile;
	struct findings findings;

	profile_init(&profile);
	make_hour(&profile);
	assert_true(profile.header.resolution_ns > NS_PER_S);
	findings_init(&findings, &profile, NULL);
	assert_int_equal(arrlen(findings.list), 2);
	array_for_each(finding, findings.list) {
		assert_int_equal(arrlen(finding->stays), 15);
		assert_int_equal(finding->length_ns, 300 * NS_PER_MS);
		assert_int_equal(finding->period_ns, 240 * NS_PER_S);
	}
	assert_int_equal(findings.list->start_ns, 1085 * ROUND_NS);
	findings_deinit(&findings);
	profile_deinit(&profile);
}

TEST(a_hang_detector_is_quiet_through_hours_of_load)
{
	size_t alarms = 0;

	for (uint32_t percent = 10; percent < 100; percent += 20) {
		uint64_t seed = percent;
		struct profile profile;
		struct paths paths;

		profile_init(&profile);
		paths_init(&paths, &profile, false);
		profile.header.stall_ns = 5 * ROUND_NS;

		thread_id thread = made_thread(&profile, 1, 1, "srv");
		struct place places[] = { made_busy(&profile, "main;loop;handle;parse"),
					  made_busy(&profile, "main;loop;handle;reply"),
					  made_sleep(&profile, "main;loop;~epoll_wait",
						     WAIT_POLL) };
		for (int round = 1; round <= 50000; round++) {
			made_returns(
				&profile, thread,
				places[random_below(&seed, 100) < percent ? random_below(&seed, 2)
									  : 2],
				1);
			if (round % 100)
				continue;

			struct finding *list = finding_list_recent(
				&paths, NULL, profile.header.duration_ns - 100 * ROUND_NS);
			alarms += arrlenu(list);
			finding_list_destroy(list);
			compact_if_due(&profile);
		}
		paths_deinit(&paths);
		profile_deinit(&profile);
	}
	assert_in_range(alarms, 0, 1);
}

static void churn(struct profile *profile, bool processes, const char *name_format)
{
	enum { COUNT = 20000 };
	struct place place = made_busy(profile, "start;serve");
	thread_id lasting = made_thread(profile, 1, 1, "srv");
	uint64_t samples = 0, threads = 0;

	for (pid_t tid = 2; tid < 2 + COUNT; tid++) {
		char name[32];

		snprintf(name, sizeof(name), name_format, tid);

		thread_id thread = made_thread(profile, processes ? tid : 1, tid, name);
		process_id process = profile->threads[thread].process;
		made_stay(profile, lasting, place, 1);
		profile_add_span(profile, thread,
				 (struct span){ (uint64_t)tid * ROUND_NS, (uint64_t)tid * ROUND_NS,
						place, 1, 0 });
		profile_retire_thread(profile, thread);
		if (processes)
			profile_retire_process(profile, process);
		if (profile_compaction_due(profile, BUDGET))
			profile_compact(profile, BUDGET);
	}
	check_spans(profile);
	array_for_each(thread, profile->threads) {
		threads += thread->spans ? MAX(thread->folded, 1) : 0;
		array_for_each(span, thread->spans)
			samples += span->samples;
	}
	assert_int_equal(threads, COUNT + 1);
	assert_int_equal(samples, 2 * COUNT);
	assert_int_equal(profile->threads[lasting].tid, 1);
	assert_in_range(arrlen(profile->threads), 1, 1100);
	assert_in_range(arrlen(profile->processes), 1, 1700);
	assert_in_range(profile->span_count, 1, 4 * BUDGET);
}

TEST(threads_and_processes_that_end_are_folded)
{
	for (int processes = 0; processes < 2; processes++) {
		struct profile profile;

		profile_init(&profile);
		churn(&profile, processes, "job-%d");
		assert_in_range(shlen(profile.strings), 1, 5000);
		assert_contains(
			made_report(&profile, (struct report_options){ .group = GROUP_THREAD }),
			"threads that ended, merged");
		profile_deinit(&profile);
	}
}

TEST(so_are_those_whose_names_all_differ)
{
	struct profile profile;

	profile_init(&profile);
	churn(&profile, false, "job-%x");
	profile_deinit(&profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compaction_keeps_every_count),
		cmocka_unit_test(stalls_survive_an_hour),
		cmocka_unit_test(a_hang_detector_is_quiet_through_hours_of_load),
		cmocka_unit_test(threads_and_processes_that_end_are_folded),
		cmocka_unit_test(so_are_those_whose_names_all_differ),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
