/* Real interpreters, of every known version that is installed. */
#include "scripting.h"

#include <stdlib.h>
#include <string.h>

#define SCRIPTS "$SOURCE/tests/python/targets"

/* Stripped, and not position-independent. */
#define DEBIAN "/usr/bin/python3"

static const char *extension(void)
{
	run_ok("test -e extension.so || cc -O2 -shared -fPIC -I$SOURCE/tests/support " SCRIPTS
	       "/extension.c -o extension.so");
	return "./extension.so";
}

static struct child start_blocked(const char *python, const char *script)
{
	struct child target =
		target_start("exec %s " SCRIPTS "/%s %s", python, script, extension());

	await_blocked(target.pid);
	return target;
}

/* Folded output without the files beside the functions. */
static char *bare_stacks(const char *arguments)
{
	return run_ok("set -o pipefail; $WALLPROF %s -f folded | sed -E 's/ \\([^;]*\\)//g'",
		      arguments);
}

static void assert_service_stacks(const char *folded)
{
	assert_contains(folded, ";Thread._bootstrap;Thread._bootstrap_inner;Worker.run;"
				"Store.__init__;Store.size;Store.rows;");
	assert_contains(folded, "wrapper;Store.fetch;Store.fetch.<locals>.retry;block;");
	assert_contains(folded, ";Thread.run;größe;größe.<locals>.待つ;block;");
	assert_stack(folded, "a-name-longer-than-the-kernel-keeps Worker.run block");
	assert_stack(folded, "wörker-🐍 größe");
	assert_stack(folded, "MainThread _start <module>");
	assert_stack(folded, "native calls_extension extension_call called_back extension_wait");
	assert_lacks(folded, "[python]");
	assert_lacks(folded, "[truncated");
}

static void names_blocked_threads(void **version)
{
	struct child target = start_blocked(find_python(*version), "service.py");
	char *folded = bare_stacks(text("-n 1 %d", target.pid));
	int depth = 0;

	assert_service_stacks(folded);
	for (const char *at = folded; (at = strstr(at, ";recurse")); at++)
		depth++;
	assert_int_equal(depth, 500);
	/* No plumbing, by name or address. ctypes is an extension, and `_start` may lack a name. */
	assert_string_equal(run("$WALLPROF -n 1 -f folded %d | grep -E ';(_?Py|(lib)?python)[^;]*;'"
				" | grep -vE '^(native;|MainThread;python[^;]*;__libc)'",
				target.pid)
				    .out,
			    "");
	assert_contains(run_ok("$WALLPROF dump %d", target.pid), "Store.size (service.py)");
	assert_lacks(run_ok("$WALLPROF -n 1 --lines -f json %d", target.pid), "hunter2");
	child_kill(&target);
}

static void hides_perf_trampolines(void **version)
{
	struct child target =
		start_blocked(text("%s -X perf", find_python(*version)), "service.py");
	char *folded = bare_stacks(text("-n 1 %d", target.pid));

	child_kill(&target);
	run_ok("rm -f /tmp/perf-%d.map", target.pid);
	assert_contains(folded, ";größe;größe.<locals>.待つ;block;");
}

static void gives_executing_lines(void **version)
{
	struct child target = start_blocked(find_python(*version), "service.py");
	int line = atoi(run_ok("grep -n \"The leaf's line\" " SCRIPTS "/service.py"));

	assert_contains(run_ok("$WALLPROF dump --lines %d", target.pid),
			text("service.py:%d", line));
	child_kill(&target);
}

static void agrees_with_py_spy(void **version)
{
	const char *py_spy = find_program(TEST_CACHE "/py-spy/bin/py-spy py-spy", "-V");
	struct child target = start_blocked(find_python(*version), "service.py");
	char *ours = run_ok("$WALLPROF -n 1 --lines -f folded %d >ours && " DEBIAN " " SCRIPTS
			    "/../python_frames.py folded <ours",
			    target.pid);
	char *theirs = run_ok("%s dump --json --pid %d >theirs && " DEBIAN " " SCRIPTS
			      "/../python_frames.py py-spy <theirs",
			      py_spy, target.pid);

	assert_contains(ours, "block service.py:");
	assert_string_equal(ours, theirs);
	child_kill(&target);
}

static void assert_gil_holder(pid_t pid)
{
	char *hogging =
		run_ok("$WALLPROF dump %d | grep -oP 'Thread \\K[0-9]+(?= \\(hogging)'", pid);

	assert_contains(run_ok("$WALLPROF dump %d | grep GIL", pid),
			text("held by hogging (%d)", atoi(hogging)));
}

static void names_the_gils_holder(void **version)
{
	struct child target = start_blocked(find_python(*version), "gil.py");

	assert_gil_holder(target.pid);
	child_kill(&target);
}

static void follows_busy_threads(void **version)
{
	struct child target = target_start("exec %s " SCRIPTS "/busy.py 3", find_python(*version));
	char *folded = run_ok("$WALLPROF -n 700 -s 4 -f folded %d", target.pid);

	child_kill(&target);
	assert_call_tree(folded, 2000);
	assert_contains(folded, ";tree_c (busy.py);tree_c_");
}

/* A debugger's presence forbids stops, so frames are read while they change. */
static void is_never_wrong_without_stops(void **version)
{
	struct child target = target_start("exec %s " SCRIPTS "/busy.py 1", find_python(*version));
	struct child tracer = target_start("exec $TARGETS/python_tracer %d", target.pid);
	char *folded = run_ok("$WALLPROF -n 1000 -s 1 -f folded %d", target.pid);

	child_kill(&tracer);
	child_kill(&target);
	/* Where perf events are not permitted either, there is nothing to check. */
	if (!check_call_tree(folded).deepest)
		skip();
}

TEST(keeps_a_running_extension)
{
	struct child target = target_start(
		"exec " DEBIAN
		" -c 'import ctypes\ndef crunch(): ctypes.CDLL(\"%s\").extension_spin()\n"
		"crunch()'",
		extension());
	char *folded = run_ok("$WALLPROF -n 100 -s 1 -f folded %d", target.pid);

	child_kill(&target);
	assert_true(folded_samples(folded, "<module> crunch extension_spin") >= 99);
}

TEST(follows_a_command_from_its_start)
{
	char *folded = run_ok("$WALLPROF -f folded -- " DEBIAN
			      " -c 'import time\ndef nap(): time.sleep(0.5)\nnap()'");

	assert_stack(folded, "<module> nap");
}

TEST(follows_a_forked_child)
{
	struct child target =
		target_start("exec " DEBIAN " -c 'import os, threading\n"
			     "def serve(): print(\"ready\", os.getpid(), flush=True); input()\n"
			     "os.wait() if os.fork() else serve()'");

	await_blocked(target.target_pid);
	assert_stack(bare_stacks(text("-n 1 %d", target.target_pid)), "MainThread <module> serve");
	assert_contains(run_ok("$WALLPROF -n 3 %d", target.target_pid), "no thread was stopped");
	child_kill(&target);
}

static void reads_inside_a_container(void **version)
{
	const char *python = find_python(*version);
	const char *unshare = unshared("--map-root-user --pid");
	struct child target =
		target_start("exec %s %s " SCRIPTS "/gil.py %s", unshare, python, extension());
	pid_t pid = atoi(run_ok("cat /proc/%d/task/*/children", target.pid));

	await_blocked(pid);
	assert_stack(bare_stacks(text("-n 1 %d", pid)), "hogging hog extension_hold");
	assert_gil_holder(pid);
	child_kill(&target);
}

static void check_core(struct child *target, pid_t pid)
{
	await_blocked(pid);
	run_ok("%s -batch -readnever -p %d -ex 'gcore core'", find_program("gdb", "--version"),
	       pid);
	child_kill(target);
	assert_service_stacks(bare_stacks("dump --core core"));
}

TEST(reads_a_core)
{
	struct child target = start_blocked(DEBIAN, "service.py");

	check_core(&target, target.pid);
}

/* gdb then writes our ids, while the interpreter holds the container's. */
TEST(reads_a_containers_core_from_outside)
{
	struct child target = start_blocked(text("%s " DEBIAN, unshared("--pid")), "service.py");

	check_core(&target, atoi(run_ok("cat /proc/%d/task/*/children", target.pid)));
}

static void check_host(const char *libraries)
{
	run_ok("cc -O2 -fno-pie -no-pie -I$SOURCE/tests/support " SCRIPTS "/host.c -o host %s",
	       libraries);

	struct child target = target_start("exec ./host");
	await_blocked(target.pid);
	assert_contains(bare_stacks(text("-n 1 %d", target.pid)),
			";main;host_run;<module>;plugin;host_wait;");
	child_kill(&target);
}

TEST(reads_a_shared_libpython)
{
	check_host("$(" DEBIAN "-config --embed --ldflags)");
}

TEST(reads_a_static_libpython)
{
	check_host("-rdynamic $(" DEBIAN "-config --configdir)/libpython3.??.a -lexpat -lz -lm");
}

/* Debian's, with 3.99 written over its version. */
TEST(notes_an_unknown_version)
{
	run_ok(DEBIAN " " SCRIPTS "/../set_export.py " DEBIAN " python3 Py_Version 0x036300f0");

	struct child target =
		target_start("exec ./python3 -c 'print(\"ready\", flush=True); input()'");
	await_blocked(target.pid);

	char *report = run_ok("$WALLPROF dump %d", target.pid);
	assert_contains(report, "Python 3.99 is an unknown version");
	assert_contains(report, "_PyEval_EvalFrameDefault");
	assert_lacks(report, "<module>");
	child_kill(&target);
}

#define WITH_A_GIL(test)                                                                   \
	VERSION_TEST(test, DEBIAN), VERSION_TEST(test, "3.9"), VERSION_TEST(test, "3.10"), \
		VERSION_TEST(test, "3.12"), VERSION_TEST(test, "3.13"), VERSION_TEST(test, "3.14")
#define EVERY_VERSION(test) \
	WITH_A_GIL(test), VERSION_TEST(test, "3.13t"), VERSION_TEST(test, "3.14t")

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		EVERY_VERSION(names_blocked_threads),
		EVERY_VERSION(gives_executing_lines),
		EVERY_VERSION(follows_busy_threads),
		WITH_A_GIL(agrees_with_py_spy),
		WITH_A_GIL(names_the_gils_holder),
		VERSION_TEST(is_never_wrong_without_stops, DEBIAN),
		VERSION_TEST(is_never_wrong_without_stops, "3.9"),
		VERSION_TEST(is_never_wrong_without_stops, "3.14"),
		VERSION_TEST(reads_inside_a_container, DEBIAN),
		VERSION_TEST(reads_inside_a_container, "3.14"),
		VERSION_TEST(hides_perf_trampolines, "3.14"),
		cmocka_unit_test(keeps_a_running_extension),
		cmocka_unit_test(follows_a_command_from_its_start),
		cmocka_unit_test(follows_a_forked_child),
		cmocka_unit_test(reads_a_core),
		cmocka_unit_test(reads_a_containers_core_from_outside),
		cmocka_unit_test(reads_a_shared_libpython),
		cmocka_unit_test(reads_a_static_libpython),
		cmocka_unit_test(notes_an_unknown_version),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
