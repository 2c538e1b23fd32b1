/* wallprof is killed or suspended while it makes stops. KILLS sets how often; the default is 60. */
#include "support/modes.h"

#include <signal.h>
#include <sys/wait.h>

static void assert_untouched(pid_t pid)
{
	assert_string_equal(
		run("grep -hE '^(State:.[Tt]|TracerPid:.[^0])' /proc/%d/task/*/status", pid).out,
		"");
}

/* Returns once it is making stops: it starts a second thread for them. */
static struct child start_stopping(pid_t target)
{
	struct child profiler = child_start("exec " WITHOUT_PERF " -f folded -d 0 -s 0 %d", target);

	await_threads(profiler.pid, "RS", 2);
	return profiler;
}

static void spin_at_random(unsigned *seed)
{
	for (volatile int left = rand_r(seed) % 1000000; left; left--)
		;
}

TEST(no_thread_is_left_stopped_and_no_signal_is_lost)
{
	struct child target = target_start("exec $TARGETS/signals");
	const char *kills = getenv("KILLS");
	unsigned seed = 1;

	for (int i = 0; i < (kills ? atoi(kills) : 60); i++) {
		struct child profiler = start_stopping(target.pid);

		spin_at_random(&seed);
		if (i % 3 == 0) {
			child_kill(&profiler);
		} else {
			if (i % 3 == 1)
				assert_non_null(freopen("/dev/null", "r", profiler.out));
			kill(profiler.pid, SIGTERM);

			struct run result = child_finish(&profiler);
			if (i % 3 == 2)
				assert_stack(result.out, "receiver");
		}
		assert_untouched(target.pid);
	}
	assert_int_equal(figure(child_finish(&target).out, "lost"), 0);
}

TEST(ctrl_z_lets_every_thread_go_first)
{
	struct child target = target_start("exec $TARGETS/crowd 0 2");
	struct child profiler = start_stopping(target.pid);
	unsigned seed = 2;
	int status;

	for (int i = 0; i < 20; i++) {
		spin_at_random(&seed);
		kill(profiler.pid, SIGTSTP);
		assert_int_equal(waitpid(profiler.pid, &status, WUNTRACED), profiler.pid);
		assert_true(WIFSTOPPED(status));
		assert_untouched(target.pid);
		kill(profiler.pid, SIGCONT);
		await_threads(profiler.pid, "RS", 2);
	}
	kill(profiler.pid, SIGINT);

	char *folded = child_finish(&profiler).out;
	assert_stack(folded, "busy_outer busy_inner");
	assert_lacks(folded, "not permitted");
	child_kill(&target);
}

TEST(ctrl_z_works_while_the_report_waits_for_a_pager)
{
	struct child target = target_start("exec $TARGETS/crowd 1000");
	struct child profiler = child_start("exec $WALLPROF -n 2 --group thread %d", target.pid);

	assert_non_null(child_read_line(&profiler));
	kill(profiler.pid, SIGTSTP);
	await_threads(profiler.pid, "T", 1);
	child_kill(&profiler);
	child_kill(&target);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_thread_is_left_stopped_and_no_signal_is_lost),
		cmocka_unit_test(ctrl_z_lets_every_thread_go_first),
		cmocka_unit_test(ctrl_z_works_while_the_report_waits_for_a_pager),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
