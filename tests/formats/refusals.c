/* A file that cannot be read gets one line, which names it and the cause. */
#include "saved.h"

static void assert_refused(const char *maker, const char *cause)
{
	char *message =
		refusal(text("{ %s; } > bad.file; $WALLPROF report good.pb.gz bad.file", maker));

	assert_contains(message, "cannot read bad.file: ");
	assert_contains(message, cause);
}

static int save_one(void **state)
{
	struct profile profile;

	(void)state;
	random_profile(&profile, 3);
	save_as(&profile, "good.pb.gz");
	return 0;
}

TEST(what_is_no_file)
{
	assert_contains(refusal("$WALLPROF report missing"), "missing: No such file");
	assert_contains(refusal("$WALLPROF report ."), "Is a directory");
	assert_contains(refusal("$WALLPROF diff good.pb.gz missing"), "missing: No such file");
	assert_contains(refusal("$WALLPROF report /dev/zero"),
			"neither a pprof file nor folded text");
}

TEST(what_is_no_profile)
{
	assert_refused("true", "is empty");
	assert_refused("echo", "no stacks");
	assert_refused("cat $WALLPROF", "neither a pprof file nor folded text");
	assert_refused("$WALLPROF report -f html good.pb.gz",
		       "neither folded text nor a recording");
	assert_refused("$WALLPROF report -f json good.pb.gz",
		       "neither folded text nor a recording");
}

TEST(a_cut_or_corrupt_recording)
{
	assert_refused("head -c -3 good.pb.gz", "cut short");
	assert_refused("head -c 500 good.pb.gz; printf XXXX; tail -c +505 good.pb.gz", "corrupt");
}

TEST(a_newer_format_is_refused_before_the_rest_is_read)
{
	assert_contains(
		refusal("{ zcat good.pb.gz | LC_ALL=C sed 's/format version 1/format version 9/';"
			"cat /dev/zero; } 2>/dev/null | $WALLPROF report -"),
		"format version 9, from a newer wallprof");
}

TEST(unknown_labels_and_records_are_ignored)
{
	assert_string_equal(run_ok("zcat good.pb.gz | LC_ALL=C sed 's/#note/#news/; s/timed/later/;"
				   "s/parent_pid/future_key/g' | $WALLPROF report -f folded -"),
			    run_ok("$WALLPROF report -f folded good.pb.gz"));
}

TEST(folded_text_that_could_be_misread)
{
	assert_refused("printf 'a;b 1\\r\\n\\r\\na;c'", "line 3: \"a;c\" does not end in a count");
	assert_refused("echo 'a;b 1.000'", "1.000 is not a whole number");
	assert_refused("echo 'a;b 1,000'", "does not end in a count");
	assert_refused("echo 'a;b -1'", "does not end in a count");
	assert_refused("printf 'a;b 1 2\\na;c 3 4\\n'", "two counts");
}

TEST(what_is_past_a_limit)
{
	assert_refused("echo 'a;b 99999999999999999999999'", "too large");
	assert_refused("head -c 20M /dev/zero | tr '\\0' a | gzip -1", "the limit is 16 MiB");
	assert_refused("yes ';f' | head -1000001 | tr -d '\\n'; echo ' 1'", "1000000 frames");
	assert_refused("printf '\\x32\\x00\\x32\\xff\\xff\\xff\\x7f'", "too large");
	assert_refused("echo 'a;b 1'; truncate -s 5G bad.file", "the limit is 4 GiB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_no_file),
		cmocka_unit_test(what_is_no_profile),
		cmocka_unit_test(a_cut_or_corrupt_recording),
		cmocka_unit_test(a_newer_format_is_refused_before_the_rest_is_read),
		cmocka_unit_test(unknown_labels_and_records_are_ignored),
		cmocka_unit_test(folded_text_that_could_be_misread),
		cmocka_unit_test(what_is_past_a_limit),
	};

	return cmocka_run_group_tests(tests, save_one, NULL);
}
