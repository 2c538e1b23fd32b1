/* Perf maps and jitdumps of real processes. */
#include "support/test.h"

#include "runtime/jit/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define LINES "10000000 40 outer\\n10000040 40 inner of two\\n"

struct jit {
	struct child child;
	const char *map;
};

static int start(void **state)
{
	struct jit *jit = test_malloc(sizeof *jit);

	jit->child = target_start("exec $TARGETS/generated");
	jit->map = text("/tmp/perf-%d.map", jit->child.pid);
	await_blocked(jit->child.pid);
	*state = jit;
	return 0;
}

static int finish(void **state)
{
	struct jit *jit = *state;

	unlink(jit->map);
	child_kill(&jit->child);
	test_free(jit);
	return 0;
}

static char *dump(pid_t pid)
{
	return run_ok("$WALLPROF dump -f folded %d", pid);
}

static void a_map_names_frames_among_native_ones(void **state)
{
	const struct jit *jit = *state;

	run_ok("printf '" LINES "' >%s", jit->map);
	assert_contains(dump(jit->child.pid), ";main;outer;inner of two;leaf;");
}

static const char *name_at(struct jit_file *file, const struct runtime_host *host, uint64_t address)
{
	assert_true(jit_file_update(file, host, UINT64_MAX));

	const struct region *region = regions_find(&file->log.regions, address);
	return region ? region->name : "";
}

static void a_map_is_followed_as_it_grows_and_is_rewritten(void **state)
{
	const struct jit *jit = *state;
	struct target target = {
		.pid = jit->child.pid,
		.uid = geteuid(),
		.proc_fd = open(text("/proc/%d", jit->child.pid), O_RDONLY),
	};
	struct runtime_host host = { .target = &target };
	struct jit_file file;

	jit_file_init(&file, JIT_PERF_MAP, jit->map);
	run_ok("printf '100 10 first\\n100 10 sec' >%s", jit->map);
	assert_string_equal(name_at(&file, &host, 0x100), "first");
	run_ok("printf 'ond\\n' >>%s", jit->map);
	assert_false(jit_file_update(&file, &host, 3));
	assert_string_equal(name_at(&file, &host, 0x100), "second");
	run_ok("echo '200 10 written afresh, and longer than before' >%s", jit->map);
	assert_string_equal(name_at(&file, &host, 0x100), "");
	assert_string_equal(name_at(&file, &host, 0x200), "written afresh, and longer than before");
	unlink(jit->map);
	assert_string_equal(name_at(&file, &host, 0x200), "");
	jit_file_deinit(&file);
	close(target.proc_fd);
}

static void assert_refused(const struct jit *jit, const char *reason)
{
	char *report = run_ok("$WALLPROF dump %d", jit->child.pid);

	assert_lacks(report, "inner of two");
	assert_contains(report, "leaf");
	assert_contains(report, reason);
}

static void another_users_map_is_refused(void **state)
{
	const struct jit *jit = *state;

	if (geteuid())
		skip();
	run_ok("printf '" LINES "' >%s && chown nobody %s", jit->map, jit->map);
	assert_refused(jit, "belongs to neither");
}

static void a_link_is_refused(void **state)
{
	const struct jit *jit = *state;

	run_ok("printf '" LINES "' >real && ln -s \"$PWD/real\" %s", jit->map);
	assert_refused(jit, "it is a link");
	run_ok("ln -f real %s", jit->map);
	assert_refused(jit, "it is a link");
}

static void a_fifo_is_not_waited_for(void **state)
{
	const struct jit *jit = *state;

	run_ok("mkfifo %s", jit->map);
	assert_refused(jit, "");
}

static void the_map_of_an_earlier_process_is_refused(void **state)
{
	const struct jit *jit = *state;

	run_ok("printf '" LINES "' >%s && touch -d '1 minute ago' %s", jit->map, jit->map);
	assert_refused(jit, "older than the process");
}

static void only_the_end_of_a_huge_map_is_read(void **state)
{
	const struct jit *jit = *state;

	run_ok("echo '10000000 40 forgotten' >%s && truncate -s 100G %s && "
	       "printf '\\n10000040 40 last\\n' >>%s",
	       jit->map, jit->map, jit->map);

	char *report = run_ok("$WALLPROF dump %d", jit->child.pid);
	assert_contains(report, " last\n");
	assert_contains(report, "Only the last 256 MB");
	assert_lacks(report, "forgotten");
}

TEST(a_jitdump_is_found_by_its_mapping)
{
	struct child child = target_start("exec $TARGETS/generated jitdump");

	await_blocked(child.pid);
	assert_contains(dump(child.pid), ";main;dumped_outer;dumped_inner;leaf;");
	child_kill(&child);
}

TEST(a_containers_map_is_found_in_its_own_tmp)
{
	const char *unshare = unshared("--map-root-user --pid --mount");

	/* The program is opened first, in case it lies under /tmp. */
	struct child container =
		target_start("exec %s bash -c \"mount -t tmpfs none /tmp && printf '" LINES
			     "' >/tmp/perf-1.map && exec /proc/self/fd/9\" 9<$TARGETS/generated",
			     unshare);
	pid_t pid = atoi(run_ok("cat /proc/%d/task/*/children", container.pid));

	await_blocked(pid);
	assert_contains(dump(pid), ";outer;inner of two;");
	child_kill(&container);
}

#define WITH_TARGET(test) cmocka_unit_test_setup_teardown(test, start, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_TARGET(a_map_names_frames_among_native_ones),
		WITH_TARGET(a_map_is_followed_as_it_grows_and_is_rewritten),
		WITH_TARGET(another_users_map_is_refused),
		WITH_TARGET(a_link_is_refused),
		WITH_TARGET(a_fifo_is_not_waited_for),
		WITH_TARGET(the_map_of_an_earlier_process_is_refused),
		WITH_TARGET(only_the_end_of_a_huge_map_is_read),
		cmocka_unit_test(a_jitdump_is_found_by_its_mapping),
		cmocka_unit_test(a_containers_map_is_found_in_its_own_tmp),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
