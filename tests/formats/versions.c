/*
 * A recording of each format version, which every release must open whole. The files in versions/
 * were saved by the release that brought the version in, and never change.
 */
#include "saved.h"

#define VERSION_1 "$SOURCE/tests/formats/versions/1"

TEST(version_1_keeps_its_stacks_and_lines)
{
	run_ok("$WALLPROF report --lines -f folded " VERSION_1 ".pb.gz | diff - " VERSION_1
	       ".folded >&2");
}

TEST(version_1_keeps_its_header_threads_and_waits)
{
	run_ok("$WALLPROF report -f json " VERSION_1 ".pb.gz | jq -e --slurpfile parts " VERSION_1
	       ".jsonl '. as $report | $parts | all(. as $part | $report | contains($part))'");

	char *report = run_ok("$WALLPROF report " VERSION_1 ".pb.gz");
	assert_contains(report, "DEADLOCK");
	assert_contains(report, "g_cache, held by pool-1 (15559)");
}

TEST(version_1_keeps_every_label_when_it_is_saved_again)
{
	run_ok("$WALLPROF report " VERSION_1 ".pb.gz -o again.pb.gz;"
	       "go tool pprof -tags " VERSION_1 ".pb.gz | sort > before;"
	       "go tool pprof -tags again.pb.gz | sort > after; grep -q moves: before");
	assert_string_equal(run_ok("comm -23 before after"), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(version_1_keeps_its_stacks_and_lines),
		cmocka_unit_test(version_1_keeps_its_header_threads_and_waits),
		cmocka_unit_test(version_1_keeps_every_label_when_it_is_saved_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
