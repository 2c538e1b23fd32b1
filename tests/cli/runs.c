/* What is sampled, and how a run begins and ends. */
#include "support/test.h"

#include <signal.h>
#include <stdlib.h>

static struct child start_sleepers(int count)
{
	struct child target = target_start("exec $TARGETS/crowd %d", count);

	await_threads(target.pid, "S", count + 1);
	return target;
}

/* Returns once it has read the main thread, and opens the next one's files. */
static struct child start_profiler(pid_t target)
{
	struct child profiler = child_start("exec $WALLPROF -f folded -d 0 %d", target);

	run_ok("until ls -l /proc/%d/fd | grep /task/.*/syscall | grep -qv task/%d/; do :; done",
	       profiler.pid, target);
	return profiler;
}

TEST(help_and_version)
{
	assert_contains(run_ok("$WALLPROF --help"), "Usage: wallprof");
	assert_string_equal(run_ok("$WALLPROF --version"), "wallprof " WALLPROF_VERSION "\n");
}

TEST(uwpmp_command_lines)
{
	struct child target = start_sleepers(1);

	assert_contains(
		run_ok("$WALLPROF -p %d -n 7 -s 1 -t 0.5 -b libunwind -w 200 -r", target.pid),
		"(idle) - 7 samples\n");
	assert_contains(run_ok("$WALLPROF --pid=%d --samples 3 --sleep 0 --threshold=1 --invert "
			       "--max_width 90 --truncate --backend libdw",
			       target.pid),
			"\n+ 100.00% clock_nanosleep\n + 100.00% idle_inner\n");
	child_kill(&target);
}

TEST(a_duration_ends_the_run_and_a_pipe_gets_no_progress)
{
	struct child target = start_sleepers(1);
	struct run result = run("$WALLPROF -f folded -d 50ms %d", target.pid);

	assert_stack(result.out, "idle_outer idle_inner");
	assert_string_equal(result.err, "");
	child_kill(&target);
}

TEST(a_terminal_shows_progress)
{
	struct child target = start_sleepers(1);

	assert_contains(run_ok("script -qec '$WALLPROF -n 3 %d' /dev/null", target.pid),
			"1 of 3 rounds");
	child_kill(&target);
}

TEST(a_signal_ends_sampling_and_still_reports)
{
	struct child target = start_sleepers(1);
	int signals[] = { SIGINT, SIGTERM, SIGHUP };

	for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
		struct child profiler = start_profiler(target.pid);

		kill(profiler.pid, signals[i]);
		struct run result = child_finish(&profiler);
		assert_int_equal(result.status, 0);
		assert_stack(result.out, "idle_outer idle_inner");
	}
	child_kill(&target);
}

TEST(the_targets_exit_ends_sampling_and_still_reports)
{
	struct child target = start_sleepers(1), profiler = start_profiler(target.pid);

	child_finish(&target);

	struct run result = child_finish(&profiler);
	assert_int_equal(result.status, 0);
	assert_stack(result.out, "main read");
}

TEST(a_program_keeps_its_status_and_its_streams)
{
	struct run result = run("echo in | $WALLPROF -o report -- sh -c 'cat; sleep 0.2; exit 7'");

	assert_int_equal(result.status, 7);
	assert_string_equal(result.out, "in\n");
	assert_contains(run_ok("cat report"), "(sleep)");
	assert_int_equal(run("$WALLPROF -- sh -c 'kill -TERM $$'").status, 128 + SIGTERM);
	assert_int_equal(run("$WALLPROF -- true").status, 0);
}

TEST(a_program_inherits_nothing_from_us)
{
	const char *look = "sh -c 'grep ^Sig[BI] /proc/self/status; ulimit -n; ls /proc/$$/fd; "
			   "cat /proc/self/timerslack_ns'";

	assert_string_equal(run_ok("ulimit -Sn 256; $WALLPROF -o /dev/null -- %s", look),
			    run_ok("ulimit -Sn 256; %s", look));
}

TEST(a_programs_descendants_may_be_caught_at_any_moment)
{
	char *folded = run_ok("$WALLPROF -f folded -s 200us -- bash -c 'for i in {1..200}; do "
			      "sleep 0.002; done'");

	assert_stack(folded, "sleep clock_nanosleep");
}

TEST(a_threads_id_samples_it_alone)
{
	struct child target = start_sleepers(3);
	char *folded = run_ok("$WALLPROF -f folded -n 4 $(ls /proc/%d/task | grep -vxm1 %d)",
			      target.pid, target.pid);

	assert_int_equal(folded_samples(folded, ""), 4);
	assert_int_equal(folded_samples(folded, "idle_inner"), 4);
	child_kill(&target);
}

TEST(several_processes_each_count_once)
{
	struct child a = start_sleepers(1), b = start_sleepers(2);
	char *folded = run_ok("$WALLPROF -f folded -n 4 %d,%d -p %d", a.pid, b.pid, a.pid);

	assert_int_equal(folded_samples(folded, "idle_inner"), 3 * 4);
	child_kill(&a);
	child_kill(&b);
}

TEST(children_are_sampled_on_request_and_mentioned_otherwise)
{
	struct child target = target_start("sh -c '$TARGETS/crowd 1; true'; true");

	assert_stack(run_ok("$WALLPROF -f folded -n 20 --children %d", target.pid), "idle_inner");

	char *report = run_ok("$WALLPROF -n 2 %d", target.pid);
	assert_lacks(report, "idle_inner");
	assert_contains(report, "--children");
	child_kill(&target);
}

TEST(a_title_is_shown_and_arguments_are_not)
{
	struct child target = target_start("exec -a 'db: idle in transaction --password=hunter2' "
					   "$TARGETS/crowd 1 0 swordfish");
	char *report = run_ok("$WALLPROF -n 2 -o - -o report.json %d; cat report.json", target.pid);

	assert_contains(report, "db: idle in transaction");
	assert_lacks(report, "hunter2");
	assert_lacks(report, "swordfish");
	child_kill(&target);
}

TEST(a_user_needs_no_root_for_their_own_process)
{
	char *folded =
		run_ok("cp $WALLPROF $TARGETS/shares . && sleep 1 | "
		       "%s ./wallprof -o user.folded -- ./shares timer >/dev/null; cat user.folded",
		       unprivileged());

	assert_stack(folded, "start_thread part_one spin");
	assert_stack(folded, "start_thread part_two");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(help_and_version),
		cmocka_unit_test(uwpmp_command_lines),
		cmocka_unit_test(a_duration_ends_the_run_and_a_pipe_gets_no_progress),
		cmocka_unit_test(a_terminal_shows_progress),
		cmocka_unit_test(a_signal_ends_sampling_and_still_reports),
		cmocka_unit_test(the_targets_exit_ends_sampling_and_still_reports),
		cmocka_unit_test(a_program_keeps_its_status_and_its_streams),
		cmocka_unit_test(a_program_inherits_nothing_from_us),
		cmocka_unit_test(a_programs_descendants_may_be_caught_at_any_moment),
		cmocka_unit_test(a_threads_id_samples_it_alone),
		cmocka_unit_test(several_processes_each_count_once),
		cmocka_unit_test(children_are_sampled_on_request_and_mentioned_otherwise),
		cmocka_unit_test(a_title_is_shown_and_arguments_are_not),
		cmocka_unit_test(a_user_needs_no_root_for_their_own_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
