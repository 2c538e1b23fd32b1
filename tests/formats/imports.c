/* What other tools write, and folded text as people save it. */
#include "saved.h"

static const char clean[] = "main;run;read 1500\nmain;run;größe(int) 🙂 12\nw-1;write_[k] 4\n";

TEST(folded_text_reads_the_same_however_it_was_saved)
{
	static const char *const savers[] = {
		"cat",
		"sed 's/$/\\r/'",
		"tr '\\n' '\\r'",
		"sed '1s/^/\\xef\\xbb\\xbf/'",
		"sed 's/^/\\xef\\xbb\\xbf/'",
		"sed 's/$/ \\t\\n\\n  /; s/^/ /'",
		"sed -E 's/ ([0-9]+)$/\\t\\1/'",
		"sed 's/$/.0/'",
		"sed '1i# saved on day 2'",
		"sed '$anever;seen 0'",
		"sed '1s/1500/1499\\nmain;run;read 1/'",
		"head -c -1",
		"gzip",
		"sed 's/$/\\r/' | iconv -f UTF-8 -t UTF-16",
		"sed '1s/^/\\xef\\xbb\\xbf/' | iconv -f UTF-8 -t UTF-16BE",
	};

	for (size_t i = 0; i < ARRAY_SIZE(savers); i++)
		assert_string_equal(
			run_ok("printf '%s' | %s > saved; $WALLPROF report -f folded saved", clean,
			       savers[i]),
			clean);
}

TEST(folded_text_becomes_trees)
{
	char *report = run_ok("printf '%s' | $WALLPROF report -", clean);

	assert_contains(report, "(main) - 1512 samples\n+ 100.00% run\n + 99.21% read\n");
	assert_lacks(report, "running");
}

TEST(odd_but_true_lines_keep_their_counts)
{
	assert_string_equal(run_ok("printf ' 3\\nalone 2\\nt;worker 7 5\\nt;big 99999999999\\n' |"
				   "$WALLPROF report -f folded -"),
			    "[unnamed] 3\nalone 2\nt;big 99999999999\nt;worker_7 5\n");
}

TEST(a_very_deep_stack_is_read_and_drawn)
{
	run_ok("{ printf t; seq -f ';f%%g' 50000 | tr -d '\\n'; echo ' 1'; } > deep.folded;"
	       "$WALLPROF report deep.folded -o d.pb.gz -o d.json -o d.trace.json -o "
	       "d.speedscope.json;"
	       "$WALLPROF report -f folded d.pb.gz | cmp - deep.folded");
}

TEST(the_profiles_of_go_are_read_gzipped_or_not)
{
	run_ok("go run $SOURCE/tests/formats/targets/profiles.go");

	char *goroutines = run_ok("$WALLPROF report -f folded goroutine.pb.gz");
	/* Go itself now and then leaves one of the seven out. */
	char *parked =
		run_ok("go tool pprof -top goroutine.pb.gz | awk '/main.parked/ { print $4 }'");
	assert_in_range(atol(parked), 6, 7);
	assert_int_equal(folded_samples(goroutines, "main.parked"), atol(parked));
	assert_string_equal(run_ok("zcat goroutine.pb.gz | $WALLPROF report -f folded -"),
			    goroutines);
	assert_contains(run_ok("$WALLPROF report goroutine.pb.gz"),
			"stand for goroutine, in count");

	char *cpu = run_ok("$WALLPROF report -f folded cpu.pb.gz");
	assert_stack(cpu, "runtime.main main.main main.burn");
	assert_contains(run_ok("go tool pprof -top -sample_index samples cpu.pb.gz"),
			text("Total samples = %ld ", folded_samples(cpu, "")));
}

TEST(a_recording_that_pprof_rewrote_keeps_its_threads_and_stacks)
{
	struct profile profile;

	random_profile(&profile, 3);
	save_as(&profile, "ours.pb.gz");
	run_ok("go tool pprof -proto -output theirs.pb.gz ours.pb.gz");
	assert_string_equal(
		run_ok("$WALLPROF report -f folded theirs.pb.gz | sed 's/_.k.//g' | wc -c"),
		run_ok("$WALLPROF report -f folded ours.pb.gz | sed 's/_.k.//g' | wc -c"));
	assert_string_equal(
		run_ok("$WALLPROF report -f json theirs.pb.gz | jq -c '[.runs[].kind]'"),
		"[\"imported\"]\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(folded_text_reads_the_same_however_it_was_saved),
		cmocka_unit_test(folded_text_becomes_trees),
		cmocka_unit_test(odd_but_true_lines_keep_their_counts),
		cmocka_unit_test(a_very_deep_stack_is_read_and_drawn),
		cmocka_unit_test(the_profiles_of_go_are_read_gzipped_or_not),
		cmocka_unit_test(a_recording_that_pprof_rewrote_keeps_its_threads_and_stacks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
