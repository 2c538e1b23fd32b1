/* Deadlocks and other lasting waits, and what must not be taken for them. */
#include "made_up.h"

#include "analysis/findings.h"

static const char locking[] = "run;take;~pthread_mutex_lock";

/* The report on threads 1 and 2, each waiting for the other in the way that `wait` says. */
static const char *report_on_pair(struct wait wait, uint32_t rounds, bool waking, bool is_dump)
{
	struct profile profile;

	profile_init(&profile);
	for (pid_t tid = 1; tid <= 2; tid++) {
		wait.address = 0x10 * (uint64_t)tid;
		wait.owner = OWNER_THREAD;
		wait.owner_tid = 3 - tid;
		(waking ? made_returns : made_stay)(&profile, made_thread(&profile, 1, tid, "t"),
						    made_wait(&profile, locking, wait), rounds);
	}
	profile.header.is_dump = is_dump;

	const char *report = made_report(&profile, (struct report_options){ 0 });
	profile_deinit(&profile);
	return report;
}

TEST(a_cycle_must_last)
{
	struct wait mutex = { .kind = WAIT_MUTEX };

	assert_contains(report_on_pair(mutex, 100, false, false),
			"DEADLOCK  2 threads in a cycle for 990 ms\n");
	assert_contains(report_on_pair(mutex, 2, false, false), "DEADLOCK");
	assert_contains(report_on_pair(mutex, 1, false, true), "DEADLOCK  2 threads in a cycle\n");
	assert_lacks(report_on_pair(mutex, 1, false, false), "DEADLOCK");
	assert_lacks(report_on_pair(mutex, 20, true, false), "DEADLOCK");
	assert_contains(report_on_pair(mutex, 100, true, false), "DEADLOCK");
}

/* As HotSpot's waiters do, once a second. */
TEST(a_rare_wake_does_not_hide_a_cycle_in_a_short_run)
{
	for (uint32_t wakes = 1; wakes < 10; wakes++) {
		struct profile profile;

		profile_init(&profile);
		made_stay(&profile, made_thread(&profile, 1, 1, "a"),
			  made_lock(&profile, locking, 0x10, 2), 10);

		thread_id waking = made_thread(&profile, 1, 2, "b");
		made_stay(&profile, waking, made_lock(&profile, locking, 0x20, 1), 10);
		arrlast(profile.threads[waking].spans).moves = 1 + wakes;
		assert_int_equal(occurrences(made_report(&profile, (struct report_options){ 0 }),
					     "DEADLOCK"),
				 wakes == 1);
		profile_deinit(&profile);
	}
}

TEST(a_timed_wait_is_no_deadlock_unless_it_always_retries)
{
	const char *report =
		report_on_pair((struct wait){ .kind = WAIT_MUTEX, .timed = 1 }, 100, false, false);

	assert_lacks(report, "DEADLOCK");
	assert_int_equal(occurrences(report, "BLOCKED"), 1);
	assert_contains(
		report_on_pair((struct wait){ .kind = WAIT_MONITOR, .timed = 1 }, 100, true, false),
		"DEADLOCK");
}

TEST(a_holder_that_keeps_retrying_a_timed_wait_blocks_its_waiters)
{
	/* It waits for its own waiter, or for a third thread. */
	for (pid_t wanted = 1; wanted <= 3; wanted += 2) {
		struct wait retried = { 0x20, WAIT_MUTEX, .timed = 1, .owner = OWNER_THREAD,
					.owner_tid = wanted };
		struct profile profile;

		profile_init(&profile);
		made_stay(&profile, made_thread(&profile, 1, 1, "a"),
			  made_lock(&profile, locking, 0x10, 2), 100);
		made_returns(&profile, made_thread(&profile, 1, 2, "b"),
			     made_wait(&profile, locking, retried), 100);
		made_stay(&profile, made_thread(&profile, 1, 3, "c"), made_busy(&profile, "run"),
			  100);

		const char *report = made_report(&profile, (struct report_options){ 0 });
		assert_contains(report, "BLOCKED  1 thread stuck for 990 ms behind mutex 0x10");
		assert_int_equal(occurrences(report, "BLOCKED"), 1);
		profile_deinit(&profile);
	}
}

TEST(heavy_contention_is_no_finding)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		uint64_t random = seed;
		struct profile profile;
		struct findings findings;

		profile_init(&profile);
		for (pid_t tid = 1; tid <= 3; tid++) {
			thread_id thread = made_thread(&profile, 1, tid, "t");

			for (int round = 0; round < 100; round++)
				made_returns(
					&profile, thread,
					made_lock(&profile, locking, 0x10,
						  1 + (tid + (pid_t)random_below(&random, 2)) % 3),
					1);
		}
		findings_init(&findings, &profile, NULL);
		assert_null(findings.list);
		findings_deinit(&findings);
		profile_deinit(&profile);
	}
}

enum { THREADS = 24 };

/* Whether following the holders from `start` leads back to it; or, if not `back`, never ends. */
static bool walks_forever(const int *holders, int start, bool back)
{
	int at = start;

	for (int steps = 0; steps < THREADS && at >= 0; steps++)
		if ((at = holders[at]) == start)
			return true;
	return !back && at >= 0;
}

static void check_graph(const struct findings *findings, const int *holders)
{
	int in_cycle[THREADS] = { 0 }, behind[THREADS] = { 0 }, blocked[THREADS] = { 0 };

	array_for_each(finding, findings->list) {
		size_t count = arrlenu(finding->threads);
		bool deadlock = finding->kind == FINDING_DEADLOCK;

		for (size_t i = 0; deadlock && i < count; i++) {
			assert_int_equal(holders[finding->threads[i].thread],
					 finding->threads[(i + 1) % count].thread);
			in_cycle[finding->threads[i].thread]++;
		}
		blocked[finding->threads->thread] += !deadlock;
		array_for_each(thread, finding->behind)
			(deadlock ? behind : blocked)[*thread]++;
	}
	for (int i = 0; i < THREADS; i++) {
		assert_int_equal(in_cycle[i], walks_forever(holders, i, true));
		assert_int_equal(in_cycle[i] + behind[i], walks_forever(holders, i, false));
		assert_int_equal(in_cycle[i] + behind[i] + blocked[i], holders[i] >= 0);
	}
}

TEST(every_waiter_of_a_random_graph_is_in_the_right_finding)
{
	for (uint64_t seed = 0; seed < 500; seed++) {
		uint64_t random = seed;
		int holders[THREADS];
		struct profile profile;
		struct findings findings;

		profile_init(&profile);
		for (int i = 0; i < THREADS; i++) {
			holders[i] =
				random_below(&random, 5) ? (int)random_below(&random, THREADS) : -1;
			made_stay(&profile, made_thread(&profile, 1, i + 1, "t"),
				  holders[i] < 0
					  ? made_busy(&profile, "run;work")
					  : made_lock(&profile, locking,
						      1 + random_below(&random, 3), holders[i] + 1),
				  100);
		}
		findings_init(&findings, &profile, NULL);
		check_graph(&findings, holders);
		findings_deinit(&findings);
		profile_deinit(&profile);
	}
}

TEST(a_filter_picks_findings_but_hides_no_holder)
{
	struct profile profile;
	struct report_options options = { 0 };

	profile_init(&profile);
	made_stay(&profile, made_thread(&profile, 1, 1, "reader"),
		  made_lock(&profile, locking, 0x10, 2), 100);
	made_stay(&profile, made_thread(&profile, 1, 2, "saver"),
		  made_sleep(&profile, "run;save;~fsync", WAIT_FILE), 100);
	made_stay(&profile, made_thread(&profile, 1, 3, "other"), made_busy(&profile, "run;spin"),
		  100);
	arrput(options.filter.threads, "reader");

	const char *report = made_report(&profile, options);
	assert_contains(report, "BLOCKED  1 thread stuck for 990 ms behind mutex 0x10");
	assert_contains(report, "holder saver (2) is in run > save > fsync");
	assert_lacks(report, "Thread 2 ");
	options.filter.threads[0] = "other";
	assert_lacks(made_report(&profile, options), "BLOCKED");
	arrfree(options.filter.threads);
	profile_deinit(&profile);
}

TEST(a_holder_that_has_exited_is_flagged_and_a_join_is_not)
{
	struct wait gone = { 0x10, WAIT_MUTEX, .owner = OWNER_EXITED, .owner_tid = 9 };
	struct wait join = { 0x20, WAIT_JOIN, .owner = OWNER_THREAD, .owner_tid = 3 };
	struct profile profile;

	profile_init(&profile);
	made_stay(&profile, made_thread(&profile, 1, 1, "t"), made_wait(&profile, locking, gone),
		  100);
	made_stay(&profile, made_thread(&profile, 1, 2, "t"),
		  made_wait(&profile, "main;~pthread_join", join), 100);
	made_stay(&profile, made_thread(&profile, 1, 3, "t"), made_busy(&profile, "run"), 100);

	const char *report = made_report(&profile, (struct report_options){ 0 });
	assert_contains(report, "ABANDONED  1 thread stuck for 990 ms behind mutex 0x10, held by "
				"thread 9, which has exited");
	assert_lacks(report, "BLOCKED");
	profile_deinit(&profile);
}

TEST(file_locks_deadlock_only_if_no_thread_can_release_one)
{
	struct profile profile;

	profile_init(&profile);
	for (pid_t pid = 1; pid <= 2; pid++) {
		struct wait wait = { .kind = WAIT_FILE_LOCK,
				     .owner = OWNER_PROCESS,
				     .owner_pid = 3 - pid };

		made_stay(&profile, made_thread(&profile, pid, pid, "p"),
			  made_wait(&profile, "main;~flock", wait), 100);
	}
	assert_contains(made_report(&profile, (struct report_options){ 0 }), "DEADLOCK");
	made_stay(&profile, made_thread(&profile, 2, 3, "helper"), made_busy(&profile, "run"), 100);

	const char *report = made_report(&profile, (struct report_options){ 0 });
	assert_lacks(report, "DEADLOCK");
	assert_contains(report, "BLOCKED");
	profile_deinit(&profile);
}

TEST(threads_of_different_recordings_hold_nothing_of_each_other)
{
	struct profile profile;

	profile_init(&profile);
	made_stay(&profile, made_thread(&profile, 1, 1, "t"), made_lock(&profile, locking, 0x10, 2),
		  100);
	made_stay(&profile, made_thread(&profile, 2, 2, "t"), made_lock(&profile, locking, 0x20, 1),
		  100);
	arrput(profile.recordings, profile.header);
	arrput(profile.recordings, profile.header);
	profile.processes[1].recording = 1;
	assert_lacks(made_report(&profile, (struct report_options){ 0 }), "DEADLOCK");
	profile_deinit(&profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cycle_must_last),
		cmocka_unit_test(a_rare_wake_does_not_hide_a_cycle_in_a_short_run),
		cmocka_unit_test(a_timed_wait_is_no_deadlock_unless_it_always_retries),
		cmocka_unit_test(a_holder_that_keeps_retrying_a_timed_wait_blocks_its_waiters),
		cmocka_unit_test(heavy_contention_is_no_finding),
		cmocka_unit_test(every_waiter_of_a_random_graph_is_in_the_right_finding),
		cmocka_unit_test(a_filter_picks_findings_but_hides_no_holder),
		cmocka_unit_test(a_holder_that_has_exited_is_flagged_and_a_join_is_not),
		cmocka_unit_test(file_locks_deadlock_only_if_no_thread_can_release_one),
		cmocka_unit_test(threads_of_different_recordings_hold_nothing_of_each_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
