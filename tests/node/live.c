/* Real Node processes, of every known version that is installed. */
#include "python/scripting.h"

#include <string.h>

#define SCRIPTS "$SOURCE/tests/node/targets"

static const char *find_node(const char *major)
{
	return find_program(
		text("node " TEST_CACHE "/node-%s/bin/node", major),
		text("-e 'process.exit(+!process.version.startsWith(\"v%s.\"))'", major));
}

static struct child start_service(const char *node, const char *flags)
{
	struct child target = target_start("exec %s %s " SCRIPTS "/service.js", node, flags);

	await_blocked(target.pid);
	return target;
}

static void assert_service_stacks(const char *folded)
{
	int depth = 0;

	assert_contains(folded, ";crowded;recurse (service.js);");
	assert_contains(folded, ";recurse (service.js);Store (service.js);forEach;"
				"<anonymous> (service.js:7);");
	assert_stack(folded, "forEach size");
	assert_contains(folded, ";get size (service.js);"
				"Store.inferred (service.js);größe (service.js);待つ (service.js);"
				"readSync (node:fs);");
	assert_stack(folded, "_start uv_run crowded readSync uv_fs_read");
	assert_stack(folded, "uv_run park");
	for (const char *at = folded; (at = strstr(at, ";recurse")); at++)
		depth++;
	assert_int_equal(depth, 500);
	assert_lacks(folded, "[js]");
	assert_lacks(folded, "[truncated");
}

static void check_service(const char *node, const char *flags)
{
	struct child target = start_service(node, flags);

	assert_service_stacks(run_ok("$WALLPROF -n 1 -f folded %d", target.pid));
	assert_contains(run_ok("$WALLPROF dump --lines %d", target.pid), "targets/service.js:21");
	assert_lacks(run_ok("$WALLPROF -n 1 --lines -f json %d", target.pid), "hunter2");
	child_kill(&target);
}

static void names_interpreted_frames(void **major)
{
	check_service(find_node(*major), "");
}

static void names_baseline_frames(void **major)
{
	check_service(find_node(*major), "--always-sparkplug");
}

static void check_inlined(const char *node, const char *compiler)
{
	struct child target = target_start(
		"exec %s --allow-natives-syntax " SCRIPTS "/inlined.js %s", node, compiler);

	await_blocked(target.pid);
	assert_contains(
		run_ok("$WALLPROF -n 1 -f folded %d", target.pid),
		";outer (inlined.js);right (inlined.js);inner (inlined.js);block (inlined.js);");
	child_kill(&target);
}

static void names_what_turbofan_inlined(void **major)
{
	check_inlined(find_node(*major), "Function");
}

static void names_what_maglev_inlined(void **major)
{
	check_inlined(find_node(*major), "Maglev");
}

static void check_busy(const char *node, const char *flags)
{
	struct child target = target_start("exec %s %s " SCRIPTS "/busy.js", node, flags);
	char *folded = run_ok("$WALLPROF -n 1000 -s 4 -f folded %d", target.pid);

	child_kill(&target);
	assert_call_tree(folded, 1900);
	assert_stack(folded, "tree tree_a tree_a_a tree_a_a_a");
	assert_contains(folded, ";tree_d (busy.js);tree_d_");
}

/* Most of the tree is inlined, so leaving that out would show calls that are never made. */
static void follows_optimised_code(void **major)
{
	check_busy(find_node(*major), "");
}

static void follows_a_restless_collector(void **major)
{
	check_busy(find_node(*major), "--max-semi-space-size=1 --stress-compaction-random");
}

static void names_a_runaway_regexp(void **major)
{
	struct child target =
		target_start("exec %s -e 'function validate() { console.log(\"ready\");"
			     "/^(a+)+$/.test(\"a\".repeat(2000) + \"!\") } validate()' "
			     "--no-regexp-tier-up",
			     find_node(*major));

	assert_stack(run_ok("$WALLPROF -n 100 -s 2 -f folded %d", target.pid), "validate [regexp]");
	child_kill(&target);
}

static void names_what_stalls_the_event_loop(void **major)
{
	struct child target = target_start("exec %s " SCRIPTS "/stall.js", find_node(*major));
	struct child watcher = child_start("exec $WALLPROF --on-stall 300ms -d 60 %d", target.pid);
	char *line;

	/* It must see the loop idle first, to know what work is. */
	run_ok("$WALLPROF -n 50 %d", target.pid);
	fputs("\n", target.in);
	fflush(target.in);
	while ((line = child_read_line(&watcher)) && !strstr(line, "STALL"))
		;
	assert_non_null(line);
	child_kill(&target);
	assert_contains(text("%s\n%s", line, child_read_line(&watcher)), "renderReport");
	child_kill(&watcher);
}

static void reads_a_core(void **major)
{
	const char *gdb = find_program("gdb", "--version");
	struct child target = start_service(find_node(*major), "");

	run_ok("%s -batch -readnever -p %d -ex 'gcore core'", gdb, target.pid);
	child_kill(&target);
	assert_service_stacks(run_ok("$WALLPROF dump -f folded --core core"));
}

/* A program that exports just enough to pass for a V8 of the future. */
TEST(notes_an_unknown_version)
{
	run_ok("cc -rdynamic -I$SOURCE/tests/support " SCRIPTS "/future_v8.c -o future_v8");

	struct child target = target_start("exec ./future_v8");
	char *report = run_ok("$WALLPROF dump %d", target.pid);

	assert_contains(report, "V8 99.1 is an unknown version");
	assert_contains(report, "main");
	child_kill(&target);
}

#define SINCE_20(test)                                                                \
	VERSION_TEST(test, "20"), VERSION_TEST(test, "22"), VERSION_TEST(test, "24"), \
		VERSION_TEST(test, "26")
#define OLDEST_AND_NEWEST(test) VERSION_TEST(test, "20"), VERSION_TEST(test, "26")

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		VERSION_TEST(names_interpreted_frames, "18"),
		SINCE_20(names_interpreted_frames),
		SINCE_20(names_baseline_frames),
		SINCE_20(names_what_turbofan_inlined),
		VERSION_TEST(names_what_maglev_inlined, "24"),
		VERSION_TEST(names_what_maglev_inlined, "26"),
		SINCE_20(follows_optimised_code),
		OLDEST_AND_NEWEST(follows_a_restless_collector),
		OLDEST_AND_NEWEST(names_a_runaway_regexp),
		OLDEST_AND_NEWEST(names_what_stalls_the_event_loop),
		VERSION_TEST(reads_a_core, "20"),
		cmocka_unit_test(notes_an_unknown_version),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
