/* An address space that changes while it is watched. */
#include "common.h"

#include "base/containers.h"
#include "target/address_space.h"
#include "target/process.h"

#include <inttypes.h>
#include <string.h>

struct watch {
	struct study *study;
	struct child host;
	struct process *process;
	struct address_space *space;
	uint64_t work, zeros; /* As the plug-in last gave them. */
};

static void await_host(struct watch *watch)
{
	for (const char *line; strcmp(line = child_read_line(&watch->host), "ready") != 0;)
		sscanf(line, "%" SCNx64 " %" SCNx64, &watch->work, &watch->zeros);
}

static struct watch watch_start(const char *steps)
{
	struct watch watch = { .study = study_create(),
			       .host = child_start("exec \"$TARGETS\"/host %s", steps) };
	struct error error;

	await_host(&watch);
	watch.process = process_open(watch.host.pid);
	assert_int_equal(process_load_image(watch.process, watch.study->binaries, &error),
			 IMAGE_LOADED);
	watch.space = watch.process->target.space;
	return watch;
}

static void watch_advance(struct watch *watch)
{
	fputc('\n', watch->host.in);
	await_host(watch);
}

static void watch_end(struct watch *watch)
{
	process_close(watch->process);
	study_destroy(watch->study);
	child_kill(&watch->host);
}

/* The frame for the plug-in's function, found as the sampler would. */
static frame_id sample(struct watch *watch)
{
	struct location location;

	for (int tries = 0; tries < 10; tries++) {
		address_space_locate(watch->space, watch->work, &location);
		if (address_space_confirm(watch->space) && location.binary)
			return profile_intern_address(&watch->study->profile,
						      binary_profile_id(location.binary),
						      location.file_vaddr);
	}
	FAIL("the plug-in was not found");
}

static void check_swap(const char *options, const char *steps)
{
	print_message("%s: %s\n", options, steps);
	run_ok(PLUGIN_CC " %s -o a.so && " PLUGIN_CC " %s -DWORK=other_work -o b.so", options,
	       options);

	struct watch watch = watch_start(steps);
	uint64_t address = watch.work;
	frame_id first = sample(&watch);

	watch_advance(&watch);
	assert_int_equal(watch.work, address);

	frame_id second = sample(&watch);
	assert_string_equal(study_spell(watch.study, first, false), "first_work");
	assert_string_equal(study_spell(watch.study, second, false), "other_work");
	watch_end(&watch);
}

/* The two libraries are the same in memory, byte for byte. Even GNU ld's build IDs are equal. */
TEST(another_library_at_the_same_address)
{
	const char *options[] = { "", "-Wl,--build-id=none" };

	for (size_t i = 0; i < 2; i++) {
		check_swap(options[i], "./a.so ./b.so");
		check_swap(options[i], "./a.so 'sh=mv b.so a.so' ./a.so");
		check_swap(options[i], "./a.so 'sh=cp b.so a.so' ./a.so");
	}
}

TEST(swap_before_the_first_look)
{
	run_ok(PLUGIN_CC " -o a.so && " PLUGIN_CC " -DWORK=other_work -o b.so");

	struct watch watch = watch_start("./a.so ./b.so");
	struct location location;

	watch_advance(&watch);
	assert_true(address_space_locate(watch.space, watch.work, &location));
	assert_string_equal(lbasename(binary_path(location.binary)), "b.so");
	watch_end(&watch);
}

TEST(large_library_written_over_loses_its_names_only)
{
	run_ok(PLUGIN_CC " -DPADDING=1000000 -o a.so");
	run_ok(PLUGIN_CC " -DPADDING=1000000 -DWORK=other_work -o b.so");

	struct watch watch = watch_start("./a.so 'sh=cp b.so a.so' ./a.so");
	frame_id first = sample(&watch);

	watch_advance(&watch);
	assert_string_equal(study_spell(watch.study, sample(&watch), false), "other_work");
	assert_contains(study_spell(watch.study, first, false), "a.so+0x");
	assert_int_equal(arrlen(watch.study->profile.notes), 1);
	watch_end(&watch);
}

TEST(new_library_among_50000_mappings)
{
	run_ok(PLUGIN_CC " -o a.so");

	struct watch watch = watch_start("mappings=50000 pause ./a.so");
	uint64_t generation = address_space_generation(watch.space), garbage = 1;
	struct location location;

	for (int i = 0; i < 1000; i++)
		address_space_locate(watch.space, garbage *= 0x9e3779b97f4a7c15, &location);
	assert_true(address_space_confirm(watch.space));
	assert_int_equal(address_space_generation(watch.space), generation);

	watch_advance(&watch);
	assert_true(address_space_locate(watch.space, watch.work, &location));
	assert_non_null(location.binary);
	watch_end(&watch);
}

TEST(variable_in_bss)
{
	run_ok(PLUGIN_CC " -o a.so");

	struct watch watch = watch_start("./a.so");
	struct location location;
	struct symbol symbol;

	assert_true(address_space_locate(watch.space, watch.zeros, &location));
	assert_true(binary_object_at(location.binary, location.file_vaddr, &symbol));
	assert_string_equal(symbol.name, "plugin_zeros");
	watch_end(&watch);
}

TEST(device_or_unloaded_elf_file_is_no_binary)
{
	run_ok(PLUGIN_CC " -o a.so");

	struct watch watch = watch_start("map=a.so");
	struct location location;

	assert_true(address_space_locate(watch.space, watch.work, &location));
	assert_null(location.binary);
	watch_end(&watch);
	if (run("\"$TARGETS\"/host map=/dev/zero").status)
		return; /* /dev is mounted noexec. */
	watch = watch_start("map=/dev/zero");
	assert_true(address_space_locate(watch.space, watch.work, &location));
	assert_null(location.binary);
	watch_end(&watch);
}

/* Each segment of a small library from lld maps its first page, and gdb keeps no permissions. */
TEST(mappings_as_a_core_file_gives_them)
{
	run_ok(PLUGIN_CC " -fuse-ld=lld -o a.so");

	struct watch watch = watch_start("./a.so");
	struct target original = watch.process->target;
	size_t count;
	const struct mapping *live = address_space_mappings(watch.space, &count);
	AUTO_ARRAY struct mapping *recorded = NULL;

	for (size_t i = 0; i < count; i++)
		arrput(recorded, ((struct mapping){ live[i].start, live[i].end, live[i].file_offset,
						    .path = live[i].path }));
	watch.process->target.proc_fd = -1;
	watch.space = address_space_create_fixed(&watch.process->target, watch.study->binaries,
						 recorded, count);
	assert_string_equal(study_spell(watch.study, sample(&watch), false), "first_work");
	address_space_destroy(watch.space);
	watch.process->target = original;
	watch_end(&watch);
}

TEST(processes_share_a_binary)
{
	run_ok(PLUGIN_CC " -o a.so");

	struct watch watch = watch_start("./a.so");
	struct watch other = { .study = watch.study,
			       .host = child_start("exec \"$TARGETS\"/host ./a.so") };
	struct error error;

	await_host(&other);
	other.process = process_open(other.host.pid);
	process_load_image(other.process, watch.study->binaries, &error);
	other.space = other.process->target.space;
	assert_int_equal(sample(&watch), sample(&other));
	process_close(other.process);
	child_kill(&other.host);
	watch_end(&watch);
}

TEST(samples_keep_their_names_across_dlclose_and_exec)
{
	run_ok("for w in first other third; do " PLUGIN_CC
	       " -DWORK_MS=400 -DWORK=${w}_work -o $w.so; done");
	run_ok("\"$WALLPROF\" -o out.folded -- \"$TARGETS\"/host ./first.so ./other.so "
	       "exec \"$TARGETS\"/host ./third.so");

	char *folded = run_ok("cat out.folded");
	assert_stack(folded, "main plugin_run first_work");
	assert_stack(folded, "main plugin_run other_work");
	assert_stack(folded, "main plugin_run third_work");
}

TEST(rapid_swaps_never_mix_names)
{
	run_ok("for w in first other; do " PLUGIN_CC
	       " -DWORK_MS=10  -DWORK=${w}_work -o $w.so; done");

	struct child target = target_start("exec \"$TARGETS\"/swapper ./first.so ./other.so");
	char *folded = run_ok("\"$WALLPROF\" -n 500 -s 2 -f folded %d", target.pid);

	assert_stack(folded, "use_first first_work");
	assert_stack(folded, "use_other other_work");
	assert_no_stack(folded, "use_first other_work");
	assert_no_stack(folded, "use_other first_work");
	child_kill(&target);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(another_library_at_the_same_address),
		cmocka_unit_test(swap_before_the_first_look),
		cmocka_unit_test(large_library_written_over_loses_its_names_only),
		cmocka_unit_test(new_library_among_50000_mappings),
		cmocka_unit_test(variable_in_bss),
		cmocka_unit_test(device_or_unloaded_elf_file_is_no_binary),
		cmocka_unit_test(mappings_as_a_core_file_gives_them),
		cmocka_unit_test(processes_share_a_binary),
		cmocka_unit_test(samples_keep_their_names_across_dlclose_and_exec),
		cmocka_unit_test(rapid_swaps_never_mix_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
