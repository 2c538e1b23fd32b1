/* Where reports go, and what is left when that fails. */
#include "saved.h"

#include <signal.h>

#define STACKS "t;main 1\n"

static int make_inputs(void **state)
{
	(void)state;
	run_ok("printf '" STACKS "' > in; seq -f 't;function_%%g 1' 20000 > large");
	return 0;
}

TEST(endings_pick_formats_and_otherwise_the_option_does)
{
	assert_string_equal(
		run_ok("$WALLPROF report in -f folded -o a.txt -o - -o A.JSON -o a.pb.gz "
		       "-o a.html -o a.trace.json -o a.speedscope.json"),
		STACKS);
	assert_string_equal(run_ok("cat a.txt"), STACKS);
	run_ok("jq -e .findings A.JSON && jq -e .traceEvents a.trace.json && "
	       "jq -e .shared a.speedscope.json && gzip -t a.pb.gz && grep -q '<html' a.html");
}

TEST(a_format_that_cannot_be_written_is_a_wrong_command_line)
{
	struct run unknown = run("$WALLPROF report -f svg in");

	assert_int_equal(unknown.status, 2);
	assert_contains(unknown.err, "tree, folded, pprof, speedscope, trace, json, html");
	assert_int_equal(run("$WALLPROF diff in in -o d.pb.gz").status, 2);
	assert_contains(run("script -qec '$WALLPROF report -f pprof in' /dev/null").out,
			"not for a terminal");
}

TEST(a_destination_that_cannot_be_written_is_named_at_once)
{
	assert_contains(refusal("$WALLPROF report in -o no/file"), "no/file: No such file");
	assert_contains(refusal("$WALLPROF report in -o ."), "Is a directory");
	assert_contains(refusal("$WALLPROF report in -o ''"), "No such file");
	assert_contains(refusal("ln -s loop loop; $WALLPROF report in -o loop"), "symbolic links");
	assert_string_equal(run("$WALLPROF report missing -o untouched; ls untouched").out, "");
}

TEST(streams_are_written_and_not_replaced)
{
	assert_string_equal(run_ok("echo first > log; $WALLPROF report in -f folded -o /dev/stdout "
				   ">> log; cat log"),
			    "first\n" STACKS);
	assert_string_equal(run_ok("mkfifo fifo; $WALLPROF report in -f folded -o fifo & cat fifo;"
				   "wait $! && test -p fifo"),
			    STACKS);
	assert_string_equal(run_ok("$WALLPROF report in -f folded -o >(cat) && wait $!"), STACKS);
	assert_string_equal(run_ok("$WALLPROF report in -o /dev/null && test -c /dev/null"), "");
}

TEST(a_link_stays_a_link_and_a_file_keeps_its_mode)
{
	assert_string_equal(
		run_ok("mkdir d; ln -s real d/link; ln -s d/link link.folded; umask 027;"
		       "$WALLPROF report in -o link.folded; stat -c %%a d/real; chmod 604 d/real;"
		       "$WALLPROF report in -o link.folded; stat -c %%a d/real; ls -A d;"
		       "test -L link.folded && cat d/real"),
		"640\n604\nlink\nreal\n" STACKS);
}

TEST(what_a_stranger_left_in_a_shared_folder_is_not_trusted)
{
	if (geteuid())
		skip();
	run_ok("mkdir -m 1777 shared; echo kept > precious; ln -s ../precious shared/link;"
	       "install -m 666 /dev/null shared/file; chown -h nobody shared/*");
	assert_contains(refusal("$WALLPROF report in -o shared/link"), "belongs to another user");
	assert_string_equal(run_ok("umask 077; $WALLPROF report in -o shared/file; cat precious;"
				   "stat -c '%%U %%a' shared/file"),
			    "kept\nroot 600\n");
}

TEST(a_write_that_fails_keeps_the_old_file_and_prints_the_report)
{
	struct run full = run("mkdir full; echo old > full/f.folded; ulimit -f 8;"
			      "$WALLPROF report large -o full/f.folded | head -c 4000;"
			      "exit ${PIPESTATUS[0]}");

	assert_int_equal(full.status, 1);
	assert_contains(full.err, "cannot write full/f.folded: File too large");
	assert_contains(full.out, "(t) - 20000 samples");
	assert_string_equal(run_ok("ls -A full; cat full/f.folded"), "f.folded\nold\n");

	full = run("$WALLPROF report in -f pprof -o /dev/full");
	assert_contains(full.err, "No space left on device");
	assert_contains(full.out, "100.00% main");
	assert_contains(refusal("$WALLPROF report in > /dev/full"), "standard output: No space");
}

TEST(samples_outlive_a_standard_output_that_is_full)
{
	struct child target = target_start("exec $TARGETS/crowd 1");
	struct run full = run("$WALLPROF -n 2 -f pprof %d > /dev/full", target.pid);

	child_kill(&target);
	assert_int_equal(full.status, 1);
	assert_contains(full.err, "standard output: No space left");
	assert_contains(full.err, "idle_outer");
}

TEST(a_closed_pipe_ends_quietly_and_costs_no_file)
{
	struct run piped =
		run("set -o pipefail; $WALLPROF report large -o - -o kept.folded | head -c 1");

	assert_int_equal(piped.status, 0);
	assert_string_equal(piped.err, "");
	assert_string_equal(run_ok("wc -l < kept.folded"), "20000\n");
}

TEST(an_input_is_replaced_only_by_all_that_it_held)
{
	struct profile profile;

	random_profile(&profile, 3);
	save_as(&profile, "r.pb.gz");
	run_ok("cp r.pb.gz before; $WALLPROF report r.pb.gz -o r.pb.gz; ln -s r.pb.gz alias");
	assert_contains(refusal("$WALLPROF report r.pb.gz --state running -o r.pb.gz"), "will not");
	assert_contains(refusal("$WALLPROF report r.pb.gz -o alias"), "will not replace r.pb.gz");
	assert_contains(refusal("$WALLPROF diff before r.pb.gz -o alias"), "will not");
	run_ok("cmp before r.pb.gz");
}

TEST(a_killed_run_leaves_its_last_checkpoint)
{
	struct child target = target_start("exec $TARGETS/crowd 2");
	struct child profiler = child_start(
		"mkdir run; exec $WALLPROF -d 0 -o run/r.pb.gz -o run/r.txt %d", target.pid);

	/* A second checkpoint must replace the first. */
	run_ok("until cp run/r.pb.gz first 2>/dev/null; do sleep 0.05; done;"
	       "while cmp -s first run/r.pb.gz; do sleep 0.05; done");
	kill(profiler.pid, SIGKILL);
	child_finish(&profiler);
	child_kill(&target);
	assert_string_equal(run_ok("ls -A run"), "r.pb.gz\n");
	assert_contains(run_ok("$WALLPROF report run/r.pb.gz"), "Saved during the run");

	long first = folded_samples(run_ok("$WALLPROF report -f folded first"), "idle_inner");
	assert_true(first > 0);
	assert_true(folded_samples(run_ok("$WALLPROF report -f folded run/r.pb.gz"), "idle_inner") >
		    first);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(endings_pick_formats_and_otherwise_the_option_does),
		cmocka_unit_test(a_format_that_cannot_be_written_is_a_wrong_command_line),
		cmocka_unit_test(a_destination_that_cannot_be_written_is_named_at_once),
		cmocka_unit_test(streams_are_written_and_not_replaced),
		cmocka_unit_test(a_link_stays_a_link_and_a_file_keeps_its_mode),
		cmocka_unit_test(what_a_stranger_left_in_a_shared_folder_is_not_trusted),
		cmocka_unit_test(a_write_that_fails_keeps_the_old_file_and_prints_the_report),
		cmocka_unit_test(samples_outlive_a_standard_output_that_is_full),
		cmocka_unit_test(a_closed_pipe_ends_quietly_and_costs_no_file),
		cmocka_unit_test(an_input_is_replaced_only_by_all_that_it_held),
		cmocka_unit_test(a_killed_run_leaves_its_last_checkpoint),
	};

	return cmocka_run_group_tests(tests, make_inputs, NULL);
}
