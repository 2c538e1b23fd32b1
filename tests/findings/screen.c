/* The first screen's heading and its tables of places. */
#include "made_up.h"

#include "analysis/words.h"
#include "base/text.h"

#include <string.h>

static const char *screen_of(struct profile *profile)
{
	char *report = made_report(profile, (struct report_options){ 0 });

	*strstr(report, "\nThread ") = '\0';
	profile_deinit(profile);
	return report;
}

TEST(the_heading_is_ready_for_a_ticket)
{
	struct profile profile;

	profile_init(&profile);
	made_stay(&profile, made_thread(&profile, 7, 7, "srv"), made_busy(&profile, "main"), 500);
	profile.header = (struct profile_header){
		.start_unix_ns = 1798882006 * NS_PER_S,
		.duration_ns = 10 * NS_PER_S,
		.rounds = 500,
		.interval_ns = ROUND_NS,
		.stops = 12,
		.stopped_threads = 1,
		.longest_pause_ns = 62 * NS_PER_US,
		.kernel = profile_intern(&profile, "6.1.0"),
		.version = profile_intern(&profile, "1.2"),
	};
	profile.processes->unsampled_children = 2;
	profile_add_binary(&profile, "/opt/srv", "abc123");
	arrlast(profile.binaries).lacks_symbols = true;
	profile_note(&profile, "unknown Python version");

	const char *screen = screen_of(&profile);
	assert_contains(screen, "srv, pid 7 | 2027-01-02 09:26:46 UTC | 10.0 s, 500 rounds at 50 "
				"Hz (asked for 100)");
	assert_contains(screen, "1 thread, 1.0 on CPU | Linux 6.1.0 | wallprof 1.2");
	assert_contains(screen, "1 thread stopped, 12 times, longest pause 62 us");
	assert_contains(screen, "2 child processes were not sampled");
	assert_contains(screen, "srv lacks symbols (build ID abc123)");
	assert_contains(screen, "unknown Python version");
}

TEST(places_are_ranked_by_threads_not_by_shares)
{
	struct profile profile;

	profile_init(&profile);
	for (pid_t tid = 1; tid <= 8; tid++) {
		thread_id thread = made_thread(&profile, 1, tid, text("writer-%d", tid));

		for (int i = 0; i < 50; i++) {
			made_stay(
				&profile, thread,
				made_sleep(&profile, "run;join;~pthread_cond_wait", WAIT_CONDITION),
				9);
			made_stay(&profile, thread,
				  made_sleep(&profile, "run;commit;log;~fsync", WAIT_FILE), 1);
		}
	}
	assert_contains(screen_of(&profile), "waiting for what\n   0.80  run > commit > log > "
					     "fsync\n           8 x writer-*: fsync\n");
}

TEST(cpu_time_that_is_spread_thin_is_summed_into_callers)
{
	struct profile profile;

	profile_init(&profile);

	thread_id thread = made_thread(&profile, 1, 1, "cc");
	for (int i = 0; i < 50; i++) {
		made_stay(&profile, thread, made_busy(&profile, text("main;optimise;pass_%d", i)),
			  7);
		made_stay(&profile, thread, made_busy(&profile, text("main;parse;rule_%d;hash", i)),
			  3);
	}
	assert_contains(screen_of(&profile), "   0.70  main > optimise\n"
					     "           cc (1): on CPU, with its callees\n"
					     "   0.30  hash\n"
					     "           cc (1): on CPU\n");
}

TEST(a_contended_lock_shows_what_its_holder_did_meanwhile)
{
	struct profile profile;

	profile_init(&profile);

	thread_id waiter = made_thread(&profile, 1, 1, "reader"),
		  holder = made_thread(&profile, 1, 2, "saver");
	for (int i = 0; i < 20; i++) {
		made_stay(&profile, waiter, made_busy(&profile, "run;use"), 7);
		made_stay(&profile, waiter,
			  made_lock(&profile, "run;get;~pthread_mutex_lock", 0x10, 2), 3);
		made_stay(&profile, holder, made_busy(&profile, "run;think"), 7);
		made_stay(&profile, holder, made_sleep(&profile, "run;save;~fsync", WAIT_FILE), 3);
	}
	assert_contains(screen_of(&profile), "holder saver (2) is in run > save > fsync");
}

TEST(a_wait_far_deeper_than_its_peers_is_not_idleness)
{
	struct profile profile;

	profile_init(&profile);
	made_stay(&profile, made_thread(&profile, 1, 1, "db"),
		  made_sleep(&profile, "start;serve;next;~pthread_cond_wait", WAIT_CONDITION), 100);
	made_stay(&profile, made_thread(&profile, 1, 2, "db"),
		  made_sleep(&profile, "start;serve;query;update;a;b;c;d;e;~pthread_cond_wait",
			     WAIT_CONDITION),
		  100);
	assert_contains(screen_of(&profile),
			"waiting for what\n    1.0  start > serve > query > update");
}

static void add_backend(struct profile *profile, pid_t pid, const char *title, const char *stack)
{
	made_stay(profile, made_thread(profile, pid, pid, "db"),
		  made_sleep(profile, stack, WAIT_POLL), 100);
	arrlast(profile->processes).title = profile_intern(profile, title);
}

TEST(the_odd_idle_process_stays_on_a_crowded_screen)
{
	struct profile profile;

	profile_init(&profile);
	for (pid_t pid = 100; pid < 300; pid++)
		add_backend(&profile, pid, "db: helper",
			    text("main;helper_%d;~epoll_wait", pid % 40));
	for (pid_t pid = 300; pid < 400; pid++)
		add_backend(&profile, pid, text("db: (%d) idle", pid),
			    "main;serve;next;wait;~epoll_wait");
	add_backend(&profile, 400, "db: idle in transaction", "main;serve;next;wait;~epoll_wait");
	for (pid_t pid = 401; pid < 404; pid++)
		add_backend(&profile, pid, "db: UPDATE waiting",
			    "main;serve;update;LockAcquire;wait;~epoll_wait");

	char *screen = text("%s", screen_of(&profile));
	assert_contains(screen, "waiting for what\n    3.0  main > serve > update > LockAcquire > "
				"wait > epoll_wait\n");
	assert_contains(screen, "100 x db: (*) idle in ");
	assert_contains(screen, "db: idle in transaction (400) in ");
	assert_contains(screen, "more places");
	assert_in_range(occurrences(screen, "\n"), 20, 31);
	for (char *line; (line = strsep(&screen, "\n"));)
		assert_in_range(text_columns(line), 0, 100);
}

TEST(a_place_without_the_programs_code_leaves_out_thread_start_up)
{
	struct profile profile;

	profile_init(&profile);
	for (pid_t tid = 1; tid <= 2; tid++)
		made_stay(&profile, made_thread(&profile, 1, tid, "t"),
			  made_lock(&profile, "~clone3;~start_thread;std::run;~pthread_mutex_lock",
				    0x10 * (uint64_t)tid, 9),
			  10);

	const char *screen = screen_of(&profile);
	assert_contains(screen, "2.0  std::run > pthread_mutex_lock\n");
	assert_contains(screen, " (or 1 other lock)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_heading_is_ready_for_a_ticket),
		cmocka_unit_test(places_are_ranked_by_threads_not_by_shares),
		cmocka_unit_test(cpu_time_that_is_spread_thin_is_summed_into_callers),
		cmocka_unit_test(a_contended_lock_shows_what_its_holder_did_meanwhile),
		cmocka_unit_test(a_wait_far_deeper_than_its_peers_is_not_idleness),
		cmocka_unit_test(the_odd_idle_process_stays_on_a_crowded_screen),
		cmocka_unit_test(a_place_without_the_programs_code_leaves_out_thread_start_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
