#include "saved.h"

static void save_run(const char *path, const char *thread, uint32_t parsing, uint32_t syncing)
{
	struct profile profile;

	profile_init(&profile);

	thread_id server = made_thread(&profile, 7, 7, thread);
	made_stay(&profile, server, made_busy(&profile, "main;parse"), parsing);
	made_stay(&profile, server, made_sleep(&profile, "main;save;~fsync", WAIT_FILE), syncing);
	made_stay(&profile, made_thread(&profile, 7, 8, "idle"),
		  made_sleep(&profile, "rest;~pause", WAIT_SIGNAL), parsing + syncing);
	save_as(&profile, path);
}

/* The new run is four times as long, which must not show. */
static int save_both(void **state)
{
	(void)state;
	save_run("old.pb.gz", "server-1", 90, 10);
	save_run("new.pb.gz", "server-2", 80, 320);
	return 0;
}

TEST(the_text_leads_with_what_grew_and_shrank_in_average_threads)
{
	assert_contains(run_ok("$WALLPROF diff old.pb.gz new.pb.gz"),
			"Figures are average threads.\n"
			"\n"
			"  change      old      new  grew most\n"
			"   +0.70     0.10     0.80  main > save > fsync\n"
			"\n"
			"  change      old      new  shrank most\n"
			"   -0.70     0.90     0.20  main > parse\n"
			"\n"
			"  change      old      new  call tree, the most changed first\n"
			"    0.00     2.00     2.00  + all\n"
			"    0.00     1.00     1.00   + main\n"
			"   +0.70     0.10     0.80   |+ save\n"
			"   +0.70     0.10     0.80   ||+ fsync\n"
			"   -0.70     0.90     0.20   |+ parse\n"
			"    0.00     1.00     1.00   + rest\n");
	assert_contains(run_ok("$WALLPROF diff old.pb.gz old.pb.gz"), "Nothing changed.");
}

TEST(options_filter_group_and_invert_both_sides)
{
	assert_string_equal(run_ok("$WALLPROF diff old.pb.gz new.pb.gz -f folded --group pool -v "
				   "--match fsync"),
			    "all;server-*;fsync;save;main 100 800\n");
	assert_string_equal(run_ok("$WALLPROF diff old.pb.gz new.pb.gz -f folded --group thread "
				   "--state running"),
			    "all;server-1;main;parse 900 0\nall;server-2;main;parse 0 200\n");
	assert_contains(run_ok("$WALLPROF diff old.pb.gz new.pb.gz --match absent"),
			"Nothing changed.");
}

TEST(json_and_the_page_hold_the_same_tree)
{
	run_ok("$WALLPROF diff old.pb.gz new.pb.gz -o d.json -o d.html; grep -q fsync d.html");
	assert_string_equal(
		run_ok("jq -c '.unit, .places[0], .tree[3]' d.json"),
		"\"threads\"\n"
		"{\"where\":\"main > save > fsync\",\"old\":0.1,\"new\":0.8,\"change\":0.7}\n"
		"{\"name\":\"fsync\",\"depth\":3,\"old\":0.1,\"new\":0.8,\"change\":0.7,"
		"\"self\":{\"old\":0.1,\"new\":0.8,\"change\":0.7}}\n");
}

TEST(a_merged_side_is_the_sum_of_its_runs)
{
	assert_contains(run_ok("$WALLPROF report old.pb.gz new.pb.gz -f pprof |"
			       "$WALLPROF diff old.pb.gz - -f folded"),
			"all;main;save;fsync 100 900\n");
}

TEST(folded_text_is_compared_in_shares)
{
	char *report = run_ok("$WALLPROF report new.pb.gz -f folded | $WALLPROF diff old.pb.gz -");

	assert_contains(report, "percentages of each side's samples");
	assert_contains(report, "  +35.00     5.00    40.00   ||+ fsync\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_text_leads_with_what_grew_and_shrank_in_average_threads),
		cmocka_unit_test(options_filter_group_and_invert_both_sides),
		cmocka_unit_test(json_and_the_page_hold_the_same_tree),
		cmocka_unit_test(a_merged_side_is_the_sum_of_its_runs),
		cmocka_unit_test(folded_text_is_compared_in_shares),
	};

	return cmocka_run_group_tests(tests, save_both, NULL);
}
