/* What a target can observe of being sampled: nothing. */
#include "support/modes.h"

#include <signal.h>

/* Profiles a probe and returns what it noticed. */
static char *probe(const char *wallprof, const char *name, const char *options, char **folded)
{
	struct child target = target_start("exec $TARGETS/%s", name);

	*folded = run_ok("%s -f folded %s %d", wallprof, options, target.pid);

	struct run result = child_finish(&target);
	assert_int_equal(result.status, 0);
	return result.out;
}

TEST(sleepers_see_no_eintr_and_no_short_count)
{
	struct child target = target_start("exec $TARGETS/blocked_calls");

	await_threads(target.pid, "S", 8);
	char *folded = run_ok("%s -f folded -n 5000 -s 200us %d", (char *)*state, target.pid);
	assert_string_equal(child_finish(&target).out, "eintr=0 short=0\n");
	assert_int_equal(folded_samples(folded, "in_half_done_write"), 5000);
	assert_int_equal(folded_samples(folded, "in_timed_recv"), 5000);
	assert_int_equal(folded_samples(folded, "in_epoll_under_array"), 5000);
}

TEST(a_stop_that_lands_in_a_call_is_mended)
{
	char *folded;

#ifdef __aarch64__
	skip();
#endif
	assert_string_equal(probe(WITHOUT_PERF, "restless_calls", "-n 60000 -s 0", &folded),
			    "interrupted:\n");
	assert_stack(folded, "start_thread work_and_wait");
}

TEST(a_writer_is_never_cut_short_twice)
{
	char *folded;
	long short_writes =
		figure(probe(*state, "streaming", "-n 5000 -s 200us", &folded), "short");

	assert_in_range(short_writes, 0, uses_perf(*state) ? 0 : 1);
	assert_int_equal(folded_samples(folded, "stream"), 5000);
}

TEST(a_spinner_is_paused_only_without_perf_events)
{
	char *folded;
	long pauses = figure(probe(*state, "gaps", "-n 1000 -s 500us", &folded), "pauses");

	assert_int_equal(pauses == 0, uses_perf(*state));
	assert_int_equal(folded_samples(folded, "spin"), 1000);
	assert_in_range(folded_samples(folded, "start_thread spin"), 990, 1000);
}

TEST(every_signal_arrives_once)
{
	char *folded, *noticed = probe(*state, "signals", "-n 5000 -s 200us", &folded);

	assert_true(figure(noticed, "sent") > 0);
	assert_int_equal(figure(noticed, "lost"), 0);
	assert_stack(folded, "receive");
}

TEST(threads_may_come_and_go)
{
	char *folded, *noticed = probe(*state, "churn", "-n 5000 -s 200us", &folded);

#ifdef __aarch64__
	/* An EINTR cannot be mended there, and a first stop may land as a thread enters the call.
	 */
	assert_in_range(figure(noticed, "eintr"), 0, uses_perf(*state) ? 0 : 1);
#else
	assert_int_equal(figure(noticed, "eintr"), 0);
#endif
	assert_int_equal(folded_samples(folded, "steady"), 5000);
	assert_stack(folded, "short_lived usleep");
}

TEST(the_program_may_replace_itself)
{
	char *folded;

	probe(*state, "reexec", "-n 2000 -s 500us", &folded);
	assert_stack(folded, "main work_and_exec");
	assert_stack(folded, "start_thread work_and_exec");
	assert_true(folded_samples(folded, "") >= 1000);
}

TEST(a_stopped_process_stays_stopped_and_a_continued_one_runs)
{
	struct child target = target_start("exec $TARGETS/crowd 1 1");

	kill(target.pid, SIGSTOP);
	await_threads(target.pid, "T", 3);
	char *folded =
		run_ok("%s -f folded -n 20 -s 1 --state stopped %d", (char *)*state, target.pid);
	assert_int_equal(folded_samples(folded, ""), 60);
	assert_int_equal(folded_samples(folded, "busy_outer"), 20);
	await_threads(target.pid, "T", 3);

	struct child profiler =
		child_start("exec %s -f folded -n 2000 -s 200us %d", (char *)*state, target.pid);
	for (int i = 0; i < 100; i++) {
		kill(target.pid, SIGSTOP);
		await_threads(target.pid, "Tt", 3);
		kill(target.pid, SIGCONT);
		await_threads(target.pid, "S", 2);
	}

	struct run result = child_finish(&profiler);
	assert_int_equal(result.status, 0);
	assert_int_equal(folded_samples(result.out, ""), 6000);
	assert_int_equal(child_finish(&target).status, 0);
}

TEST(a_traced_process_is_read_as_far_as_that_allows)
{
	struct child target = target_start("exec strace -Dfqq -e trace=none $TARGETS/crowd 1 1");

	await_threads(target.pid, "S", 2);
	char *folded = run_ok("%s -f folded -n 50 -s 1 %d", (char *)*state, target.pid);
	assert_int_equal(folded_samples(folded, "idle_outer idle_inner"), 50);
	assert_stack(folded, uses_perf(*state) ? "busy_outer busy_inner" : "busy truncated");
	assert_int_equal(child_finish(&target).status, 0);
}

TEST(a_frozen_process_is_read_where_it_lies)
{
	struct child target = target_start("exec $TARGETS/crowd 1 1");
	char *group = text("$(findmnt -fnt cgroup2 -o TARGET)/wallprof-test-%d", target.pid);

	if (run("mkdir %s", group).status)
		skip();
	run_ok("cd %s && echo %d >cgroup.procs && echo 1 >cgroup.freeze", group, target.pid);
	await_blocked(target.pid);
	struct run result = run("%s -f folded -n 20 -s 1 %d", (char *)*state, target.pid);
	child_kill(&target);
	run_ok("rmdir %s", group);
	assert_int_equal(folded_samples(result.out, "idle_outer"), 20);
	assert_int_equal(folded_samples(result.out, "busy_outer"), 20);
}

TEST(no_run_ends_at_an_exec)
{
	struct child target = target_start("exec $TARGETS/quick_exec");

	for (int i = 0; i < 50; i++)
		assert_contains(run_ok("$WALLPROF -n 300 -s 0 %d", target.pid), " 300 rounds");
	child_kill(&target);
}

TEST(an_exec_is_not_held_up_by_stops_that_are_under_way)
{
	assert_stack(run_ok("timeout -s KILL 120 " WITHOUT_PERF
			    " -f folded -s 1 -- $TARGETS/busy_exec 100"),
		     "start_thread spin");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_EACH_MODE(sleepers_see_no_eintr_and_no_short_count),
		cmocka_unit_test(a_stop_that_lands_in_a_call_is_mended),
		IN_EACH_MODE(a_writer_is_never_cut_short_twice),
		IN_EACH_MODE(a_spinner_is_paused_only_without_perf_events),
		IN_EACH_MODE(every_signal_arrives_once),
		IN_EACH_MODE(threads_may_come_and_go),
		IN_EACH_MODE(the_program_may_replace_itself),
		cmocka_unit_test(no_run_ends_at_an_exec),
		cmocka_unit_test(an_exec_is_not_held_up_by_stops_that_are_under_way),
		IN_EACH_MODE(a_stopped_process_stays_stopped_and_a_continued_one_runs),
		IN_EACH_MODE(a_traced_process_is_read_as_far_as_that_allows),
		IN_EACH_MODE(a_frozen_process_is_read_where_it_lies),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
