/* Each format, as a program that is not ours reads it. */
#include "saved.h"

#define CHECK_FORMAT "/usr/bin/python3 $SOURCE/tests/formats/check_formats.py"
#define FLAMEGRAPH "perl $(dpkg -L libdevel-nytprof-perl | grep 'NYTProf/flamegraph.pl$')"

/* known.pb.gz has 2 threads for 1 s. hostile.pb.gz has odd names and every field. */
static int save_both(void **state)
{
	struct profile profile;

	(void)state;
	profile_init(&profile);

	thread_id server = made_thread(&profile, 7, 7, "server");
	made_stay(&profile, server, made_busy(&profile, "main;parse"), 20);
	made_stay(&profile, server, made_sleep(&profile, "main;save;~fsync", WAIT_FILE), 30);
	made_stay(&profile, server, made_busy(&profile, "main;parse"), 50);
	made_stay(&profile, made_thread(&profile, 7, 8, "worker"), made_busy(&profile, "work"),
		  100);
	save_as(&profile, "known.pb.gz");
	random_profile(&profile, 3);
	save_as(&profile, "hostile.pb.gz");
	return 0;
}

static long hostile_samples(void)
{
	return atol(
		run_ok("$WALLPROF report -f json hostile.pb.gz | jq '[.threads[].samples] | add'"));
}

TEST(pprof_shows_wall_time_with_threads_as_labels)
{
	struct run top = run("go tool pprof -top known.pb.gz | tr -s ' '");

	assert_string_equal(top.err, "");
	assert_contains(top.out, "Duration: 1s, Total samples = 2000ms");
	assert_contains(top.out, "700ms 35.00% parse\n");
	assert_lacks(top.out, "#");
	assert_contains(
		run_ok("go tool pprof -top -tagfocus thread=server -tagignore state=running "
		       "known.pb.gz"),
		"accounting for 300ms");
	assert_contains(run_ok("go tool pprof -top -tagfocus tid=8 known.pb.gz"),
			"accounting for 1s");

	top = run("go tool pprof -top -sample_index samples hostile.pb.gz");
	assert_string_equal(top.err, "");
	assert_contains(top.out, text("Total samples = %ld ", hostile_samples()));
}

TEST(flamegraph_reads_every_folded_line)
{
	assert_string_equal(run_ok("$WALLPROF report -f folded known.pb.gz"),
			    "server;main;parse 70\nserver;main;save;fsync 30\nworker;work 100\n");

	struct run graph =
		run("$WALLPROF report -f folded hostile.pb.gz | " FLAMEGRAPH " | tr -d ,");
	assert_string_equal(graph.err, "");
	assert_contains(graph.out, text("all (%ld samples 100%%)", hostile_samples()));
}

TEST(speedscope_passes_its_schema)
{
	assert_string_equal(
		run_ok("$WALLPROF report known.pb.gz -o s.speedscope.json && " CHECK_FORMAT
		       " speedscope s.speedscope.json"),
		"main;parse 700000000\nmain;save;fsync 300000000\nwork 1000000000\n");
	assert_string_equal(run_ok("jq -c '.profiles[] | [.name, .weights]' s.speedscope.json"),
			    "[\"server (7)\",[200000000,300000000,500000000]]\n"
			    "[\"worker (8)\",[1000000000]]\n");
	assert_contains(run_ok("$WALLPROF report --lines hostile.pb.gz -o s.speedscope.json "
			       "&& " CHECK_FORMAT " speedscope s.speedscope.json"),
			"a;b \"q\" \\ </script>\\x09\\x0a\\x1b[2J\\xff größe 7");
}

static char *trace_weights(const char *arguments)
{
	return run_ok("$WALLPROF report %s -o t.trace.json && " CHECK_FORMAT " trace t.trace.json",
		      arguments);
}

TEST(trace_events_nest_and_last_as_long_as_their_samples)
{
	assert_string_equal(trace_weights("known.pb.gz"),
			    "main;parse 700000\nmain;save;fsync;fsync 300000\nwork 1000000\n");
	assert_string_equal(run_ok("jq -c '[.traceEvents[] | select(.name == \"main\") | .ts]' "
				   "t.trace.json"),
			    "[0,1000000]\n");
	assert_string_equal(trace_weights("known.pb.gz --state running"),
			    "main;parse 700000\nwork 1000000\n");
	assert_contains(trace_weights("known.pb.gz known.pb.gz"), "work 2000000\n");
	assert_contains(trace_weights("hostile.pb.gz hostile.pb.gz known.pb.gz"), "größe");
}

TEST(json_gives_a_script_the_deadlock_of_a_dump)
{
	struct child target = target_start("exec $TARGETS/journal");

	await_blocked(target.pid);
	run_ok("$WALLPROF dump -o dump.json %d", target.pid);
	child_kill(&target);
	assert_string_equal(
		run_ok("jq -c '[.schema, .runs[].kind, (.threads | length)]' dump.json"),
		"[1,\"dump\",209]\n");
	assert_string_equal(
		run_ok("jq -c '.findings[0] | [.kind, (.behind | length)], (.threads | "
		       "sort_by(.name)[] |"
		       "[.name, .state, .wait.kind, .wait.object, .wait.owner.name,"
		       " ([.frames[].function | select(test(\"cache|journal\"))] | join(\";\"))])' "
		       "dump.json"),
		"[\"DEADLOCK\",6]\n"
		"[\"pool-0\",\"sleeping\",\"mutex\",\"g_cache\",\"pool-1\","
		"\"journal_rotate;cache_invalidate\"]\n"
		"[\"pool-1\",\"sleeping\",\"mutex\",\"g_journal\",\"pool-0\","
		"\"cache_evict;journal_append\"]\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pprof_shows_wall_time_with_threads_as_labels),
		cmocka_unit_test(flamegraph_reads_every_folded_line),
		cmocka_unit_test(speedscope_passes_its_schema),
		cmocka_unit_test(trace_events_nest_and_last_as_long_as_their_samples),
		cmocka_unit_test(json_gives_a_script_the_deadlock_of_a_dump),
	};

	return cmocka_run_group_tests(tests, save_both, NULL);
}
