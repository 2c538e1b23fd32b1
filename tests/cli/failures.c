/* Each failure gets one clear line, before any sampling. */
#include "support/test.h"

#include "target/refusal.h"

#include <string.h>
#include <unistd.h>

static void assert_fails(int status, const char *cause, const char *command)
{
	struct run result = run("%s", command);

	assert_contains(result.err, cause);
	assert_ptr_equal(strchr(result.err, '\n'), result.err + strlen(result.err) - 1);
	assert_string_equal(result.out, "");
	assert_int_equal(result.status, status);
}

TEST(a_wrong_command_line)
{
	static const char *const cases[][2] = {
		{ "", "give a PID" },
		{ "--bogus 1", "'--bogus'" },
		{ "-x 1", "'-x'" },
		{ "1 -n", "-n needs a value" },
		{ "-n 0 1", "--samples" },
		{ "-n 5x 1", "'5x'" },
		{ "-d -1 1", "--duration" },
		{ "-d nan 1", "--duration" },
		{ "-s 5parsecs 1", "--sleep" },
		{ "-t 101 1", "--threshold" },
		{ "-w wide 1", "--max-width" },
		{ "-b gdb 1", "libdw|libunwind" },
		{ "-f xml 1", "xml" },
		{ "--state asleep 1", "sleeping" },
		{ "--invert=yes 1", "takes no value" },
		{ "sleep 1", "put -- before it" },
		{ "99999999999", "not a PID" },
		{ "1 -- true", "only one" },
		{ "--core x", "goes with dump" },
		{ "report", "one recording or more" },
		{ "diff a", "two recordings" },
	};

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
		assert_fails(2, cases[i][1], text("$WALLPROF %s", cases[i][0]));
}

TEST(no_such_process)
{
	assert_fails(1, "no such process: 2147483647", "$WALLPROF -d 0 2147483647");
}

TEST(no_such_program)
{
	assert_fails(1, "cannot start ./absent: No such file", "$WALLPROF -- ./absent");
}

TEST(a_kernel_thread)
{
	if (run("grep -qx kthreadd /proc/2/comm").status)
		skip();
	assert_fails(1, "kernel thread", "$WALLPROF -d 0 2");
}

TEST(a_zombie)
{
	struct child child = child_start("exit 0");

	await_threads(child.pid, "Z", 1);
	assert_fails(1, "zombie", text("$WALLPROF -d 0 %d", child.pid));
	child_finish(&child);
}

TEST(an_unwritable_output_starts_nothing)
{
	assert_fails(1, "absent/report", "$WALLPROF -o absent/report -- touch started");
	assert_int_equal(access("started", F_OK), -1);
}

TEST(another_users_process)
{
	if (geteuid())
		skip();

	struct child target = target_start("exec $TARGETS/crowd 1");
	assert_fails(1, "another user (uid 0): use sudo",
		     text("cp $WALLPROF . && %s ./wallprof -d 0 %d", unprivileged(), target.pid));
	child_kill(&target);
}

TEST(root_without_the_capability)
{
	if (geteuid())
		skip();

	struct child target =
		target_start("cp $TARGETS/crowd . && exec %s ./crowd", unprivileged());
	assert_fails(1, "--cap-add=SYS_PTRACE",
		     text("setpriv --bounding-set=-sys_ptrace $WALLPROF -d 0 %d", target.pid));
	child_kill(&target);
}

TEST(a_process_that_is_not_dumpable)
{
	struct child target =
		target_start("cp $TARGETS/undumpable . && exec %s ./undumpable", unprivileged());

	assert_fails(1, "not dumpable",
		     text("cp $WALLPROF . && %s ./wallprof -d 0 %d", unprivileged(), target.pid));
	child_kill(&target);
}

/* A test must not change the machine's setting, so the facts are given. */
TEST(yama)
{
	struct access_facts facts = { .our_uid = 1000,
				      .its_uid = 1000,
				      .same_user = true,
				      .dumpable = true,
				      .yama_scope = 1 };
	struct error error;

	refusal_explain(&facts, 7, &error);
	assert_contains(error.message, "ptrace_scope is 1");
	assert_contains(error.message, "wallprof -- COMMAND");
	facts.yama_scope = 3;
	facts.may_trace = true;
	refusal_explain(&facts, 7, &error);
	assert_contains(error.message, "ptrace_scope is 3");
	assert_lacks(error.message, "sudo");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wrong_command_line),
		cmocka_unit_test(no_such_process),
		cmocka_unit_test(no_such_program),
		cmocka_unit_test(a_kernel_thread),
		cmocka_unit_test(a_zombie),
		cmocka_unit_test(an_unwritable_output_starts_nothing),
		cmocka_unit_test(another_users_process),
		cmocka_unit_test(root_without_the_capability),
		cmocka_unit_test(a_process_that_is_not_dumpable),
		cmocka_unit_test(yama),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
