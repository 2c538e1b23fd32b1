/* The percentages are true. bench/shares makes the same comparison over more samples. */
#include "support/modes.h"

/*
 * Over 1,500 samples, chance alone gives a standard error of up to 1.3 points, and a sanitized
 * build on a busy machine misses rounds.
 */
#define TOLERANCE_PERCENT 10.0

static void assert_true_share(const char *wallprof, const char *kind)
{
	struct child target = target_start("exec $TARGETS/shares %s", kind);
	char *folded = run_ok("%s -f folded -n 1500 -s 2 %d", wallprof, target.pid);
	double truth = atof(child_finish(&target).out);
	double one = (double)folded_samples(folded, "part_one");
	double two = (double)folded_samples(folded, "part_two");

	assert_true(one + two > 500);
	assert_float_equal(100 * one / (one + two), truth, TOLERANCE_PERCENT);
}

TEST(work_on_a_timer)
{
	assert_true_share(*state, "timer");
}

TEST(uninterruptible_calls)
{
	assert_true_share(*state, "uninterruptible");
}

TEST(time_in_the_kernel)
{
	assert_true_share(*state, "kernel");
}

TEST(short_lived_threads)
{
	assert_true_share(*state, "short-lived");
}

TEST(threads_that_switch_often)
{
	assert_true_share(*state, "chatty");
}

TEST(more_busy_threads_than_cpus)
{
	assert_true_share(*state, "crowd");
}

TEST(each_sample_has_its_state)
{
	struct child hung = target_start("exec $TARGETS/shares uninterruptible");
	struct child crowd = target_start(
		"exec taskset -c \"$(sed -n 's/^Cpus_allowed_list:.\\([0-9]*\\).*/\\1/p' "
		"/proc/self/status)\" $TARGETS/crowd 1 8");

	run_ok("%s -n 300 -s 3 -o states.pb.gz %d %d", (char *)*state, hung.pid, crowd.pid);
	child_kill(&hung);
	child_kill(&crowd);

	char *running = run_ok("$WALLPROF report -f folded --state running states.pb.gz");
	char *runnable = run_ok("$WALLPROF report -f folded --state runnable states.pb.gz");
	char *sleeping = run_ok("$WALLPROF report -f folded --state sleeping states.pb.gz");
	char *stuck = run_ok("$WALLPROF report -f folded --state uninterruptible states.pb.gz");

	/* Eight threads share one CPU, so each has it for an eighth of the time at most. */
	assert_in_range(folded_samples(running, "busy"), 1, 8 * 300 / 4);
	assert_int_equal(folded_samples(running, "busy") + folded_samples(runnable, "busy"),
			 8 * 300);
	assert_stack(sleeping, "idle_inner");
	assert_stack(stuck, "part_one hang");
	assert_no_stack(stuck, "idle_inner");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_EACH_MODE(work_on_a_timer),		 IN_EACH_MODE(uninterruptible_calls),
		IN_EACH_MODE(time_in_the_kernel),	 IN_EACH_MODE(short_lived_threads),
		IN_EACH_MODE(threads_that_switch_often), IN_EACH_MODE(more_busy_threads_than_cpus),
		IN_EACH_MODE(each_sample_has_its_state),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
