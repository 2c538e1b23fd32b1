/* The HTML page, in a real browser. This makes the pages; browser.cjs has the checks on each. */
#include "support/test.h"

#include "base/clock.h"
#include "base/containers.h"
#include "report/diff.h"

#include <string.h>

#define ROUND_NS (10 * NS_PER_MS)
enum { ROUNDS = 100 };

static struct child browser;

static void begin(struct profile *profile)
{
	profile_init(profile);
	profile->header.rounds = ROUNDS;
	profile->header.duration_ns = ROUNDS * ROUND_NS;
	profile_add_process(profile, (struct profile_process){
					     .pid = 100, .name = profile_intern(profile, "svc") });
}

static thread_id add_thread(struct profile *profile, const char *name)
{
	return profile_add_thread(profile, 0, 100 + (pid_t)arrlen(profile->threads),
				  profile_intern(profile, name));
}

static stack_id call(struct profile *profile, stack_id caller, const char *function)
{
	struct frame_line line = { .function = profile_intern(profile, function) };

	return profile_intern_stack(profile, caller,
				    profile_intern_named(profile, FRAME_NATIVE, line));
}

static void stay(struct profile *profile, thread_id thread, struct place place, uint32_t from,
		 uint32_t rounds)
{
	profile_add_span(
		profile, thread,
		(struct span){ from * ROUND_NS, (from + rounds - 1) * ROUND_NS, place, rounds, 1 });
}

static void check_page(const char *name)
{
	fprintf(browser.in, "%s\n", name);
	fflush(browser.in);

	const char *verdict = child_read_line(&browser);
	if (!verdict || strcmp(verdict, "ok") != 0)
		FAIL("%s", verdict ?: child_finish(&browser).err);
}

/* Draws a profile, frees it, and runs the check of that name. */
static void check(const char *name, struct profile *profile)
{
	FILE *out = fopen(text("%s.html", name), "w");

	report_write_html(profile, &(struct report_options){ 0 }, out);
	assert_int_equal(fclose(out), 0);
	profile_deinit(profile);
	check_page(name);
}

/* "alpha" parses for the first rounds and then syncs; "beta" compresses throughout. */
static void make_service(struct profile *profile, uint32_t parsing_rounds)
{
	begin(profile);

	stack_id root = call(profile, 0, "main");
	stack_id parse = call(profile, call(profile, root, "parse"), "memcpy");
	stack_id sync = call(profile, call(profile, root, "commit"), "fsync");
	stack_id compress = call(profile, call(profile, root, "compress<int>(long)"), "memcpy");
	thread_id alpha = add_thread(profile, "alpha");

	stay(profile, alpha, (struct place){ parse, 0, STATE_RUNNING }, 0, parsing_rounds);
	stay(profile, alpha, (struct place){ sync, 0, STATE_UNINTERRUPTIBLE }, parsing_rounds,
	     ROUNDS - parsing_rounds);
	stay(profile, add_thread(profile, "beta"), (struct place){ compress, 0, STATE_RUNNING }, 0,
	     ROUNDS);
}

static void check_service(const char *name)
{
	struct profile profile;

	make_service(&profile, 60);
	check(name, &profile);
}

TEST(the_graph_zooms_searches_and_inverts)
{
	check_service("graph");
}

TEST(threads_and_times_filter_the_graph)
{
	check_service("choice");
}

TEST(states_have_colours_in_both_schemes)
{
	check_service("colours");
}

TEST(the_policy_lets_nothing_else_run_or_load)
{
	check_service("policy");
}

TEST(names_stay_text)
{
	static const char markup[] =
		"</script><!--<script><img src=x onerror=alert(1)>\"&amp;$data";
	struct profile profile;

	begin(&profile);
	profile.processes[0].name = profile_intern(&profile, markup);
	profile_note(&profile, "%s", markup);

	struct wait wait = { .kind = WAIT_FILE, .object = profile_intern(&profile, markup) };
	struct place place = { call(&profile, 0, markup), profile_intern_wait(&profile, &wait),
			       STATE_SLEEPING };
	stay(&profile, add_thread(&profile, markup), place, 0, ROUNDS);
	check("markup", &profile);
}

TEST(a_profile_without_samples_says_so)
{
	struct profile profile;

	begin(&profile);
	check("empty", &profile);
}

TEST(every_one_of_5000_threads_and_100000_stacks_is_in_reach)
{
	struct profile profile;
	char name[32];

	begin(&profile);
	for (unsigned i = 0; i < 5000; i++) {
		thread_id thread = add_thread(&profile, text("worker-%u", i));

		for (unsigned j = 0; j < 20; j++) {
			stack_id stack = call(&profile, 0, "main");

			for (unsigned digits = 20 * i + j, level = 0; level < 5; level++) {
				sprintf(name, "step_%u_%u", level, digits % 10);
				stack = call(&profile, stack, name);
				digits /= 10;
			}
			sprintf(name, "leaf_%u", 20 * i + j);
			stay(&profile, thread,
			     (struct place){ call(&profile, stack, name), 0, j % STATE_COUNT },
			     5 * j, 5);
		}
	}
	check("large", &profile);
}

TEST(both_ends_of_10000_frames_are_in_sight)
{
	struct profile profile;

	begin(&profile);

	stack_id stack = call(&profile, 0, "main");
	for (int depth = 0; depth < 10000; depth++)
		stack = call(&profile, stack, depth % 2 ? "odd" : "even");
	stay(&profile, add_thread(&profile, "deep"),
	     (struct place){ call(&profile, stack, "bottom"), 0, STATE_RUNNING }, 0, ROUNDS);
	check("deep", &profile);
}

TEST(a_diff_shows_what_grew_and_shrank)
{
	struct report_options options = { .group = GROUP_ALL };
	FILE *out = fopen("diff.html", "w");
	struct profile old, new;
	struct diff diff;

	make_service(&old, 60);
	make_service(&new, 10);
	diff_init(&diff, &old, &new, &options);
	diff_write_html(&diff, &options, out);
	assert_int_equal(fclose(out), 0);
	diff_deinit(&diff);
	profile_deinit(&old);
	profile_deinit(&new);
	check_page("diff");
}

TEST(a_real_deadlock_leads_the_page)
{
	struct child target = target_start("exec $TARGETS/tangle");

	await_blocked(target.pid);
	run_ok("$WALLPROF -d 1.2 -o live.html -o live.pb.gz %d", target.pid);
	run_ok("$WALLPROF dump -o dump.html %d", target.pid);
	child_kill(&target);
	check_page("live");
	check_page("dump");
	run_ok("$WALLPROF report -f html live.pb.gz | cmp - live.html");
}

TEST(folded_text_becomes_a_page)
{
	run_ok("printf 'a;b;c 30\\na;b;d 10\\n' >in.folded && $WALLPROF report -o folded.html "
	       "in.folded");
	check_page("folded");
}

TEST(the_scripts_match_their_types_and_are_formatted)
{
	run_ok("PATH=$SOURCE/.cache/views/node_modules/.bin:$PATH; cd "
	       "$SOURCE/src/report/html/page; "
	       "tsc && prettier --check --use-tabs --print-width 100 *.js *.ts *.css");
}

static int start_browser(void **state __attribute__((unused)))
{
	browser = child_start("NODE_PATH=$SOURCE/.cache/views/node_modules exec node "
			      "$SOURCE/tests/views/browser.cjs");
	return 0;
}

static int stop_browser(void **state __attribute__((unused)))
{
	return child_finish(&browser).status;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_graph_zooms_searches_and_inverts),
		cmocka_unit_test(threads_and_times_filter_the_graph),
		cmocka_unit_test(states_have_colours_in_both_schemes),
		cmocka_unit_test(the_policy_lets_nothing_else_run_or_load),
		cmocka_unit_test(names_stay_text),
		cmocka_unit_test(a_profile_without_samples_says_so),
		cmocka_unit_test(every_one_of_5000_threads_and_100000_stacks_is_in_reach),
		cmocka_unit_test(both_ends_of_10000_frames_are_in_sight),
		cmocka_unit_test(a_diff_shows_what_grew_and_shrank),
		cmocka_unit_test(a_real_deadlock_leads_the_page),
		cmocka_unit_test(folded_text_becomes_a_page),
		cmocka_unit_test(the_scripts_match_their_types_and_are_formatted),
	};

	return cmocka_run_group_tests(tests, start_browser, stop_browser);
}
