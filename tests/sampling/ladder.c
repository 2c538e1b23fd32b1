/* Each rung of the capture ladder, and the next one standing in when it is not to be had. */
#include "support/modes.h"

#include <signal.h>

TEST(stacks_stay_right)
{
	struct child target = target_start("exec $TARGETS/crowd 2 1");

	await_threads(target.pid, "S", 3);
	char *folded = run_ok("$TARGETS/sandbox %s $WALLPROF -f folded -n 40 -s 2 %d",
			      (char *)*state, target.pid);
	assert_int_equal(folded_samples(folded, "start_thread idle_outer idle_inner"), 80);
	assert_int_equal(folded_samples(folded, "start_thread busy_outer"), 40);
	assert_int_equal(folded_samples(folded, "_start main"), 40);
	assert_int_equal(child_finish(&target).status, 0);
}

#define WITHOUT(what)                                                                  \
	{                                                                              \
		"stacks_stay_right_without_" what, stacks_stay_right, NULL, NULL, what \
	}

TEST(without_the_syscall_file_no_sleeper_is_harmed)
{
	struct child target = target_start("exec $TARGETS/blocked_calls");

	await_threads(target.pid, "S", 8);
	char *folded =
		run_ok("$TARGETS/sandbox syscall $WALLPROF -f folded -n 40 -s 2 %d", target.pid);
	assert_string_equal(child_finish(&target).out, "eintr=0 short=0\n");
	assert_int_equal(folded_samples(folded, ""), 8 * 40);
}

TEST(a_sleeper_that_had_to_be_stopped_is_not_stopped_each_round)
{
	struct child target = target_start("exec $TARGETS/crowd 1");
	const char *count = text("cat /proc/%d/task/*/status | awk '/^voluntary/ { n += $2 } "
				 "END { print n }'",
				 target.pid);

	await_blocked(target.pid);
	long before = atol(run_ok("%s", count));
	run_ok("$TARGETS/sandbox syscall $WALLPROF -n 200 -s 1 %d", target.pid);
	assert_in_range(atol(run_ok("%s", count)) - before, 2, 12);
	child_kill(&target);
}

TEST(thousands_of_sleepers_may_need_a_stop_at_once)
{
	struct child target = target_start("exec $TARGETS/crowd 2500");

	await_threads(target.pid, "S", 2501);
	char *folded = run_ok("$TARGETS/sandbox syscall $WALLPROF -f folded -n 3 %d", target.pid);
	assert_lacks(folded, "not permitted");
	assert_int_equal(folded_samples(folded, "idle_outer idle_inner"), 3 * 2500);
	child_kill(&target);
}

TEST(more_threads_than_descriptors)
{
	struct child target = target_start("exec $TARGETS/crowd 500 1");

	await_threads(target.pid, "S", 501);
	char *folded = run_ok("ulimit -n 128; %s -f folded -n 5 %d", (char *)*state, target.pid);
	assert_int_equal(folded_samples(folded, "idle_outer idle_inner"), 2500);
	assert_int_equal(folded_samples(folded, "busy_outer"), 5);
	child_kill(&target);
}

TEST(processes_are_not_lost_to_the_descriptor_limit)
{
	struct child target =
		target_start("for i in {1..130}; do cat <&0 & done; echo ready; wait");
	const char *command = text("$WALLPROF -n 5 --children %d", target.pid);

	run_ok("for child in $(cat /proc/%d/task/*/children); do "
	       "until grep -q 'cat) S' /proc/$child/stat; do :; done; done",
	       target.pid);
	char *folded = run_ok("ulimit -n 256; %s -f folded", command);
	assert_int_equal(folded_samples(folded, "cat read"), 5 * 130);
	assert_contains(run_ok("ulimit -n 128; %s", command), "allows only 72 processes");
	child_kill(&target);
}

TEST(a_thread_that_starts_while_its_parents_stack_is_awaited_is_found)
{
	for (int i = 0; i < 25; i++)
		assert_stack(run_ok(WITHOUT_PERF " -f folded -s 1 -- $TARGETS/brief_parent"),
			     "start_thread offspring");
}

TEST(an_idle_main_thread_is_followed_through_an_exec)
{
	assert_stack(run_ok("$WALLPROF -f folded -s 1 -- $TARGETS/late_exec thread /proc/self/exe"),
		     "main second_phase");
	if (getuid() != 0)
		return;
	/* The kernel ends a thread's perf events when it starts a setuid program. */
	assert_stack(run_ok("install -o nobody -m 4755 $TARGETS/late_exec setuid && "
			    "$WALLPROF -f folded -s 1 -- $TARGETS/late_exec main ./setuid"),
		     "main second_phase");
}

static bool may_peek(void)
{
	return !geteuid() && uses_perf(WITH_PEEKS) &&
	       !run("[[ -r /sys/kernel/btf/vmlinux ]] && "
		    "printf '6.1\\n%%s\\n' \"$(uname -r)\" | sort -VC && "
		    "! grep -qs '\\[confidentiality' /sys/kernel/security/lockdown && "
		    "grep -q 'Seccomp:.0' /proc/self/status")
			.status;
}

TEST(threads_that_switch_often_are_left_without_perf_events)
{
	if (!may_peek())
		skip();

	struct child target = target_start("exec $TARGETS/shares chatty");
	struct child profiler = child_start("exec $WALLPROF -f folded -d 0 %d", target.pid);

	run_ok("cd /proc/%d/fd; until links=$(ls -l) && [[ $links == *bpf-prog* && "
	       "$links != *perf_event* ]]; do [[ -e 1 ]] || exit; done",
	       profiler.pid);
	kill(profiler.pid, SIGINT);
	assert_stack(child_finish(&profiler).out, "start_thread work");
	child_kill(&target);
}

/* /proc leaves out the register that it needs, and a stop would make its call fail. */
TEST(a_peek_gives_a_sleeper_all_its_registers)
{
	if (!may_peek())
		skip();

	struct child target = target_start("exec $TARGETS/blocked_calls");
	char *folded = run_ok(WITH_PEEKS " -f folded -n 500 -s 2 %d", target.pid);

	assert_stack(folded, "start_thread ticks_under_array");
	assert_string_equal(child_finish(&target).out, "eintr=0 short=0\n");
}

static char *profile_far_stack(const char *wallprof, const char *kind, int rounds)
{
	struct child target = target_start("exec $TARGETS/far_stacks %s", kind);
	char *folded = run_ok("%s -f folded -n %d -s 2 %d", wallprof, rounds, target.pid);

	child_kill(&target);
	return folded;
}

TEST(a_running_thread_10000_frames_deep)
{
	assert_stack(profile_far_stack(*state, "deep", 30), "start_thread deep_root recurse spin");
}

TEST(a_running_thread_whose_walk_outlasts_any_hold)
{
	assert_stack(profile_far_stack(*state, "deep 200000", 5), "start_thread deep_root spin");
}

TEST(a_sleeper_that_wakes_during_each_walk)
{
	assert_stack(profile_far_stack(*state, "deep 200000 3000", 10),
		     "start_thread deep_root spin usleep");
}

TEST(a_running_thread_on_a_signal_stack)
{
	char *folded = profile_far_stack(*state, "alternate", 50);

	assert_in_range(folded_samples(folded, "start_thread signalled_root on_signal spin"), 45,
			50);
}

TEST(a_far_caller_is_never_read_from_another_moment)
{
	char *folded = profile_far_stack(*state, "switching", 1000);

	assert_stack(folded, "huge_frame leaf_of_left");
	assert_no_stack(folded, "left leaf_of_right");
	assert_no_stack(folded, "right leaf_of_left");
}

TEST(a_thread_that_is_just_getting_a_cpu_is_not_read_in_motion)
{
	struct child target = target_start("exec $TARGETS/yielders");
	char *folded = run_ok("%s -f folded -n 100000 -s 0 %d", (char *)*state, target.pid);

	child_kill(&target);
	assert_stack(folded, "left yield_on_left");
	assert_no_stack(folded, "left yield_on_right");
	assert_no_stack(folded, "right yield_on_left");
	assert_lacks(folded, "bad return address");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITHOUT("schedstat"),
		WITHOUT("syscall"),
		WITHOUT("map_files"),
		WITHOUT("perf_event_open"),
		WITHOUT("process_vm_readv"),
		WITHOUT("bpf"),
		WITHOUT("schedstat,syscall,map_files,perf_event_open,process_vm_readv,pidfd_open"),
		cmocka_unit_test(without_the_syscall_file_no_sleeper_is_harmed),
		cmocka_unit_test(a_sleeper_that_had_to_be_stopped_is_not_stopped_each_round),
		cmocka_unit_test(thousands_of_sleepers_may_need_a_stop_at_once),
		IN_EACH_MODE(more_threads_than_descriptors),
		cmocka_unit_test(processes_are_not_lost_to_the_descriptor_limit),
		cmocka_unit_test(a_thread_that_starts_while_its_parents_stack_is_awaited_is_found),
		cmocka_unit_test(an_idle_main_thread_is_followed_through_an_exec),
		cmocka_unit_test(threads_that_switch_often_are_left_without_perf_events),
		cmocka_unit_test(a_peek_gives_a_sleeper_all_its_registers),
		IN_EACH_MODE(a_running_thread_10000_frames_deep),
		IN_EACH_MODE(a_running_thread_whose_walk_outlasts_any_hold),
		IN_EACH_MODE(a_sleeper_that_wakes_during_each_walk),
		IN_EACH_MODE(a_running_thread_on_a_signal_stack),
		IN_EACH_MODE(a_far_caller_is_never_read_from_another_moment),
		IN_EACH_MODE(a_thread_that_is_just_getting_a_cpu_is_not_read_in_motion),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
