#include "cores.h"

#include <string.h>

#define TARGET "$TARGETS/core_deadlock"

static const char *build(const char *compiler, const char *name)
{
	run_ok("%s -pthread -I$SOURCE/tests/support $SOURCE/tests/core/targets/core_deadlock.c -o "
	       "%s",
	       compiler, name);
	return text("./%s", name);
}

/* A core has no names of threads, which come first in a folded stack. */
static const char *stacks(const char *source)
{
	return run_ok("set -o pipefail; $WALLPROF dump -f folded %s | cut -d';' -f2- | sort",
		      source);
}

static void check_core(const char *command, const char *(*make_core)(struct child *))
{
	struct child child = deadlock_start(command);
	const char *live = stacks(text("%d", child.target_pid));
	const char *core = make_core(&child);
	const char *report = run_ok("$WALLPROF dump --core %s", core);

	assert_stack(live, "sleeper_main go_left cross");
	assert_string_equal(stacks(text("--core %s", core)), live);
	assert_contains(report, "DEADLOCK");
	assert_contains(report, "left, held by");
	assert_contains(report, "right, held by");
	assert_contains(report, text("%d", child.target_pid));
	assert_lacks(report, "truncated");
	assert_lacks(report, "swordfish");
	assert_lacks(run_ok("$WALLPROF dump -f json --core %s", core), "swordfish");
}

TEST(from_gdb)
{
	check_core(TARGET, core_by_gdb);
}

TEST(from_the_kernel)
{
	check_core(TARGET, core_by_kernel);
}

TEST(of_an_i386_program)
{
#ifndef __x86_64__
	skip();
#endif
	const char *program = build("gcc -O2 -m32", "narrow");

	check_core(program, core_by_gdb);
	check_core(program, core_by_kernel);
}

TEST(of_a_static_musl_program)
{
	check_core(build("musl-gcc -O2 -static", "static"), core_by_gdb);
}

/* gdb then writes our ids, while the locks hold the container's. */
TEST(of_a_container_from_outside)
{
	if (run("unshare --pid --fork true").status)
		skip();
	check_core("unshare --pid --fork --kill-child " TARGET, core_by_gdb);
}

TEST(through_libunwind)
{
	struct child child = deadlock_start(TARGET);
	const char *core = core_by_gdb(&child);

	assert_string_equal(stacks(text("-b libunwind --core %s", core)),
			    stacks(text("--core %s", core)));
}

TEST(a_title_with_arguments_stays_out)
{
	struct child child = deadlock_start("-a 'db -p swordfish' " TARGET);

	assert_lacks(run_ok("$WALLPROF dump --core %s", core_by_gdb(&child)), "sword");
}

TEST(another_build_is_reported_and_not_used)
{
	struct child child = deadlock_start(build("gcc -O2 -Wl,--build-id", "rebuilt"));
	const char *core = core_by_gdb(&child);

	build("gcc -O2 -Wl,--build-id -Dcross=impostor", "rebuilt");
	const char *report = run_ok("$WALLPROF dump --core %s", core);
	assert_contains(report, "rebuilt does not match the core file");
	assert_lacks(report, "impostor");
	assert_contains(report, "DEADLOCK");
}

static void assert_refused(const char *path, const char *cause)
{
	struct run result = run("$WALLPROF dump --core %s", path);

	assert_int_equal(result.status, 1);
	assert_string_equal(result.out, "");
	assert_contains(result.err, text("%s %s", path, cause));
	assert_string_equal(strchr(result.err, '\n'), "\n");
}

TEST(other_files_are_refused)
{
	run_ok("touch empty; mkfifo fifo; seq 100 >numbers; gzip -k numbers; cp $WALLPROF program");
	assert_refused("missing", "cannot be opened: No such file");
	assert_refused("empty", "is empty");
	assert_refused("fifo", "is not a regular file");
	assert_refused("numbers", "is not a core file");
	assert_refused("numbers.gz", "is compressed");
	assert_refused("program", "is a program or a library");
}

TEST(a_cut_file_says_so)
{
	struct child child = deadlock_start(TARGET);
	const char *core = core_by_gdb(&child);

	run_ok("head -c 300 %s >headers; head -c 9000 %s >no-notes", core, core);
	assert_refused("headers", "is cut short");
	assert_refused("no-notes", "is cut short");
}

/* The kernel writes the threads first, so that something can still be shown. */
TEST(a_cut_file_from_the_kernel_gives_what_it_has)
{
	struct child child = deadlock_start(TARGET);
	const char *core = core_by_kernel(&child);

	run_ok("truncate -s 300000 %s", core);
	struct run result = run("$WALLPROF dump --core %s", core);
	assert_int_equal(result.status, 0);
	assert_contains(result.err, "is cut short, at 300000 of");
	assert_contains(result.out, "truncated");
	assert_contains(result.out, "signal 6");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(from_gdb),
		cmocka_unit_test(from_the_kernel),
		cmocka_unit_test(of_an_i386_program),
		cmocka_unit_test(of_a_static_musl_program),
		cmocka_unit_test(of_a_container_from_outside),
		cmocka_unit_test(through_libunwind),
		cmocka_unit_test(a_title_with_arguments_stays_out),
		cmocka_unit_test(another_build_is_reported_and_not_used),
		cmocka_unit_test(other_files_are_refused),
		cmocka_unit_test(a_cut_file_says_so),
		cmocka_unit_test(a_cut_file_from_the_kernel_gives_what_it_has),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
