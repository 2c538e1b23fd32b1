/* --on-stall, on real processes. */
#include "made_up.h"

#include <string.h>

/* What a child says up to and including a line with `needle`. */
static const char *read_until(struct child *child, const char *needle)
{
	const char *said = "", *line;

	do {
		if (!(line = child_read_line(child)))
			FAIL("no \"%s\" in:\n%s", needle, said);
		said = text("%s%s\n", said, line);
	} while (!strstr(line, needle));
	return said;
}

TEST(each_stall_is_told_while_it_lasts)
{
	struct child watch = child_start(
		"exec $WALLPROF --on-stall 200ms -d 60 -o all.txt -- $TARGETS/job_loop");

	for (const char *job = "sb"; *job; job++) {
		const char *function = *job == 'b' ? "job_busy" : "job_asleep";

		assert_lacks(read_until(&watch, "idle"), "STALL");
		fputc(*job, watch.in);

		const char *alert = read_until(&watch, text("%% %s", function));
		assert_contains(alert, "STALL  job_loop (");
		assert_contains(alert, "has been away for");
		assert_contains(strstr(alert, "just before:") ?: "", "main > ");
		fputc('.', watch.in);
	}

	const char *rest = read_until(&watch, "idle");
	struct run end = child_finish(&watch);
	assert_int_equal(end.status, 0);
	assert_contains(text("%s%s", rest, end.out), "moved on at");
	assert_lacks(text("%s%s", rest, end.out), "STALL");
	assert_int_equal(occurrences(run_ok("cat all.txt"), "STALL"), 2);
}

TEST(a_deadlock_that_was_there_before_is_told_once)
{
	struct child target = target_start("exec $TARGETS/journal");

	await_blocked(target.pid);

	const char *alerts = run_ok("$WALLPROF --on-stall 200ms -d 1.5 %d", target.pid);
	assert_int_equal(occurrences(alerts, "DEADLOCK"), 1);
	assert_contains(alerts, "% cache_invalidate");
	assert_lacks(alerts, "STALL");
	child_kill(&target);
}

TEST(nothing_is_said_of_an_idle_process)
{
	struct child target = child_start("exec $TARGETS/job_loop");

	read_until(&target, "idle");
	assert_string_equal(run_ok("$WALLPROF --on-stall 100ms -d 0.7 %d", target.pid), "");
	child_kill(&target);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_stall_is_told_while_it_lasts),
		cmocka_unit_test(a_deadlock_that_was_there_before_is_told_once),
		cmocka_unit_test(nothing_is_said_of_an_idle_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
