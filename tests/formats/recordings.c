/* Recordings of real processes: drawn again, named later and merged. */
#include "saved.h"

#define EVERY_FORMAT(name)                                                                       \
	"-o " name ".txt -o " name ".folded -o " name ".speedscope.json -o " name ".trace.json " \
	"-o " name ".json -o " name ".html"

static void assert_redrawn(const char *sampling, const char *drawing)
{
	struct child target = target_start("cp $TARGETS/journal gone && exec ./gone");

	await_blocked(target.pid);
	run_ok("$WALLPROF %s %s -o r.pb.gz " EVERY_FORMAT("live") " %d", sampling, drawing,
	       target.pid);
	child_kill(&target);
	run_ok("rm gone; $WALLPROF report %s r.pb.gz " EVERY_FORMAT("again"), drawing);
	run_ok("for file in live.*; do cmp $file again.${file#*.} >&2 || exit; done");
	assert_contains(run_ok("cat again.txt"), "DEADLOCK");
}

TEST(report_draws_what_the_live_run_drew_without_the_binary)
{
	assert_redrawn("-n 30", "");
	assert_redrawn("dump", "--lines");
}

TEST(a_live_run_saves_what_its_filter_hides)
{
	assert_redrawn("-n 30", "--thread pool-0 -v --group pool");
	assert_stack(run_ok("$WALLPROF report -f folded r.pb.gz"), "await_job");

	char *part = run_ok(
		"$WALLPROF report r.pb.gz --match cache_evict -f pprof | $WALLPROF report -");
	assert_contains(part, "saved through a filter");
	assert_lacks(part, "await_job");
}

TEST(frames_of_a_stripped_host_are_named_later)
{
	struct child target = target_start("strip -o bare $TARGETS/crowd && exec ./bare");

	await_blocked(target.pid);
	run_ok("$WALLPROF -n 3 -o bare.pb.gz %d; rm bare", target.pid);
	child_kill(&target);
	assert_no_stack(run_ok("$WALLPROF report -f folded bare.pb.gz"), "idle_inner");
	assert_contains(run_ok("$WALLPROF report bare.pb.gz"), "bare lacks symbols");

	run_ok("id=$(readelf -n $TARGETS/crowd | sed -n 's/.*Build ID: //p');"
	       "mkdir -p debug/.build-id/${id:0:2};"
	       "objcopy --only-keep-debug $TARGETS/crowd debug/.build-id/${id:0:2}/${id:2}.debug");
	assert_contains(run_ok("$WALLPROF report --debug-dir debug --lines bare.pb.gz"),
			"crowd.c:");
	run_ok("$WALLPROF report --debug-dir debug bare.pb.gz -o named.pb.gz");
	assert_lacks(run_ok("$WALLPROF report named.pb.gz"), "bare lacks symbols");
	assert_int_equal(folded_samples(run_ok("$WALLPROF report -f folded bare.pb.gz named.pb.gz"),
					"idle_outer idle_inner"),
			 6);
}

/* Thread `tid` of process 7 waits throughout for a mutex that the other of 7 and 8 holds. */
static void save_host(const char *path, pid_t tid, uint32_t rounds)
{
	struct profile profile;
	pid_t other = tid == 7 ? 8 : 7;

	profile_init(&profile);
	made_stay(&profile, made_thread(&profile, 7, tid, "waiter"),
		  made_lock(&profile, "main;update;~pthread_mutex_lock", 0x1000 + tid, other),
		  rounds);
	made_stay(&profile, made_thread(&profile, 7, other, "holder"),
		  made_busy(&profile, "main;spin"), rounds);
	save_as(&profile, path);
}

TEST(a_fleet_adds_up_but_shares_no_locks)
{
	save_host("a.pb.gz", 7, 100);
	save_host("b.pb.gz", 8, 400);
	assert_int_equal(
		folded_samples(run_ok("$WALLPROF report -f folded a.pb.gz b.pb.gz"), "spin"), 500);
	assert_string_equal(run_ok("$WALLPROF report -f json a.pb.gz b.pb.gz |"
				   "jq -c '[.runs[].rounds], [.places[].average_threads]'"),
			    "[100,400]\n[2,2]\n");

	char *merged = run_ok("$WALLPROF report a.pb.gz b.pb.gz -o - -o both.pb.gz");
	assert_contains(merged, "2 recordings");
	assert_lacks(merged, "DEADLOCK");
	assert_string_equal(run_ok("$WALLPROF report both.pb.gz"), merged);
	assert_contains(run_ok("$WALLPROF report a.pb.gz both.pb.gz"), "3 recordings");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(report_draws_what_the_live_run_drew_without_the_binary),
		cmocka_unit_test(a_live_run_saves_what_its_filter_hides),
		cmocka_unit_test(frames_of_a_stripped_host_are_named_later),
		cmocka_unit_test(a_fleet_adds_up_but_shares_no_locks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
