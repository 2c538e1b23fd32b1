/* Call trees: their format, their options, grouping and filters. */
#include "made_up.h"

#include "analysis/tree.h"
#include "analysis/words.h"
#include "base/text.h"

#include <string.h>

static void add(struct profile *profile, thread_id thread, const char *names, uint32_t rounds)
{
	made_stay(profile, thread, made_busy(profile, names), rounds);
}

static void make_server(struct profile *profile)
{
	profile_init(profile);

	thread_id thread = made_thread(profile, 7, 7, "srv");
	add(profile, thread, "main;idle", 20);
	add(profile, thread, "main;work;parse;copy", 10);
	add(profile, thread, "main;work;store;copy", 70);
}

static const char *trees_of(const struct profile *profile, struct report_options options)
{
	const char *report = made_report(profile, options);

	return strstr(report, "\nThread ") ?: report;
}

static const char *tree_of(const struct profile *profile, struct report_options options)
{
	return strstr(trees_of(profile, options), "\n+ ") + 1;
}

TEST(a_tree_has_the_format_that_scripts_read)
{
	struct profile profile;

	make_server(&profile);
	assert_string_equal(trees_of(&profile, (struct report_options){ 0 }),
			    "\nThread 7 (srv) - 100 samples\n"
			    "  running 100.0%, waiting for a CPU 0.0%, blocked 0.0%\n"
			    "+ 100.00% main\n"
			    " + 80.00% work\n"
			    " |+ 70.00% store\n"
			    " ||+ 70.00% copy\n"
			    " |+ 10.00% parse\n"
			    " | + 10.00% copy\n"
			    " + 20.00% idle\n");
	assert_string_equal(tree_of(&profile, (struct report_options){ .threshold_percent = 75 }),
			    "+ 100.00% main\n"
			    " + 80.00% work\n"
			    " |+ 70.00% store\n"
			    " |+ 10.00% parse\n"
			    " + 20.00% idle\n");
	assert_string_equal(tree_of(&profile, (struct report_options){ .invert = true,
								       .threshold_percent = 15 }),
			    "+ 80.00% copy\n"
			    "|+ 70.00% store\n"
			    "||+ 70.00% work\n"
			    "|| + 70.00% main\n"
			    "|+ 10.00% parse\n"
			    "+ 20.00% idle\n"
			    " + 20.00% main\n");
	profile_deinit(&profile);
}

TEST(long_names_are_shortened_and_then_wrapped_or_cut)
{
	struct profile profile;
	const char *name = "Store<std::string, int>::put(std::string const&, int)";

	profile_init(&profile);
	add(&profile, made_thread(&profile, 7, 7, "srv"), name, 1);
	assert_string_equal(tree_of(&profile, (struct report_options){ 0 }),
			    text("+ 100.00%% %s\n", name));
	assert_string_equal(tree_of(&profile, (struct report_options){ .max_width = 40 }),
			    "+ 100.00% Store<...>::put(...)\n");
	assert_string_equal(
		tree_of(&profile, (struct report_options){ .max_width = 40, .full_names = true }),
		"+ 100.00% Store<std::string, int>::put(s\n"
		"          td::string const&, int)\n");
	assert_string_equal(
		tree_of(&profile, (struct report_options){ .max_width = 25, .truncate = true }),
		"+ 100.00% Store<...>::...\n");
	profile_deinit(&profile);
}

TEST(no_line_is_wider_than_asked_nor_splits_a_character)
{
	struct profile profile;
	const char *names = "main";

	for (int depth = 0; depth < 60; depth++)
		names = text("%s;größe_ändern_%d", names, depth);
	profile_init(&profile);
	add(&profile, made_thread(&profile, 7, 7, "srv"), names, 3);
	for (unsigned width = 28; width < 90; width += 3) {
		char *rest =
			made_report(&profile, (struct report_options){ .max_width = width,
								       .truncate = width % 2 });

		for (char *line; (line = strsep(&rest, "\n"));) {
			assert_in_range(text_columns(line), 0, width);
			assert_true(text_is_safe(line, strlen(line)));
		}
	}
	profile_deinit(&profile);
}

static void make_pools(struct profile *profile)
{
	profile_init(profile);
	add(profile, made_thread(profile, 7, 10, "io-10"), "start;serve", 4);
	add(profile, made_thread(profile, 7, 9, "io-2"), "start;serve", 2);
	add(profile, made_thread(profile, 7, 8, "io-3"), "start;flush(int)", 4);
	made_stay(profile, made_thread(profile, 7, 7, "srv"),
		  made_sleep(profile, "main;~pause", WAIT_SIGNAL), 4);
}

TEST(threads_are_grouped)
{
	struct profile profile;

	make_pools(&profile);

	const char *trees = trees_of(&profile, (struct report_options){ 0 });
	assert_contains(
		trees,
		"Thread 9 (io-2) - 2 samples\n  2 threads with this tree: io-2 (9), io-10 (10)\n");
	assert_int_equal(occurrences(trees, "\nThread "), 3);
	trees = trees_of(&profile, (struct report_options){ .group = GROUP_THREAD });
	assert_int_equal(occurrences(trees, "\nThread "), 4);
	trees = trees_of(&profile, (struct report_options){ .group = GROUP_POOL });
	assert_contains(trees, "Thread 9 (io-*) - 10 samples\n");
	assert_contains(trees, " + 60.00% serve\n + 40.00% flush(int)\n");
	trees = trees_of(&profile, (struct report_options){ .group = GROUP_ALL });
	assert_contains(trees, " (all) - 14 samples\n");
	profile_deinit(&profile);
}

/* The ids of the threads that pass. */
static const char *passing(const char *thread, const char *match, const char *exclude,
			   uint32_t states)
{
	struct profile profile, view;
	struct filter filter = { .states = states };
	const char *tids = "";

	if (thread)
		arrput(filter.threads, thread);
	if (match)
		arrput(filter.matches, match);
	if (exclude)
		arrput(filter.excludes, exclude);
	make_pools(&profile);
	filter_view_init(&view, &profile, &filter);
	array_for_each(kept, view.threads)
		tids = kept->spans ? text("%s %d", tids, kept->tid) : tids;
	filter_view_deinit(&view);
	profile_deinit(&profile);
	arrfree(filter.threads);
	arrfree(filter.matches);
	arrfree(filter.excludes);
	return tids;
}

TEST(filters_take_text_expressions_and_ids)
{
	assert_string_equal(passing("io", NULL, NULL, 0), " 10 9 8");
	assert_string_equal(passing("^io-.$", NULL, NULL, 0), " 9 8");
	assert_string_equal(passing("9", NULL, NULL, 0), " 9");
	assert_string_equal(passing(NULL, "flush(int)", NULL, 0), " 8");
	assert_string_equal(passing(NULL, "flush|pause", NULL, 0), " 8 7");
	assert_string_equal(passing(NULL, "start", "serve", 0), " 8");
	assert_string_equal(passing(NULL, NULL, NULL, 1 << STATE_SLEEPING), " 7");

	struct filter filter = { 0 };
	struct error error;
	arrput(filter.excludes, "open(");
	assert_false(filter_check(&filter, &error));
	assert_contains(error.message, "--exclude 'open('");
	arrfree(filter.excludes);
}

TEST(a_dump_groups_stacks_and_tells_their_waits_apart)
{
	struct profile profile;

	profile_init(&profile);
	for (pid_t tid = 7; tid < 10; tid++)
		made_stay(&profile, made_thread(&profile, 7, tid, "w"),
			  made_lock(&profile, "run;~pthread_mutex_lock", tid == 9 ? 0x20 : 0x10, 3),
			  1);
	profile.header.is_dump = true;
	assert_string_equal(trees_of(&profile, (struct report_options){ 0 }),
			    "\nThread 7 (w) - 1 samples\n"
			    "  3 threads with this stack: w (7 8 9)\n"
			    "  w (7 8): mutex 0x10, held by thread (3)\n"
			    "  w (9): mutex 0x20, held by thread (3)\n"
			    "  #0  pthread_mutex_lock\n"
			    "  #1  run\n");
	profile_deinit(&profile);
}

enum { RANDOM_STACKS = 40, RANDOM_DEPTH = 6 };

/* Stacks of one-letter functions, as strings of those letters. */
struct random_profile {
	char stacks[RANDOM_STACKS][RANDOM_DEPTH + 1];
	uint32_t samples[RANDOM_STACKS];
};

static void fill(struct profile *profile, const struct random_profile *random)
{
	thread_id thread = made_thread(profile, 1, 1, "t");

	for (int i = 0; i < RANDOM_STACKS; i++) {
		stack_id stack = 0;

		for (const char *letter = random->stacks[i]; *letter; letter++) {
			stack_id single = made_stack(profile, (char[]){ *letter, '\0' });

			stack = profile_intern_stack(profile, stack,
						     profile->stacks[single].key.frame);
		}
		made_stay(profile, thread, (struct place){ stack, 0, STATE_SLEEPING },
			  random->samples[i]);
	}
}

static struct random_profile random_profile(uint64_t seed)
{
	struct random_profile random = { 0 };

	for (int i = 0; i < RANDOM_STACKS; i++) {
		for (uint32_t depth = random_below(&seed, RANDOM_DEPTH + 1); depth--;)
			random.stacks[i][depth] = (char)('a' + random_below(&seed, 3));
		random.samples[i] = 1 + random_below(&seed, 3);
	}
	return random;
}

/* The samples whose stacks begin, or inverted end, with `depth` letters. */
static uint64_t count_by_hand(const struct random_profile *random, const char *letters,
			      size_t depth, bool invert, bool exactly)
{
	uint64_t samples = 0;

	for (int i = 0; i < RANDOM_STACKS; i++) {
		size_t length = strlen(random->stacks[i]), same = 0;

		while (same < MIN(depth, length) &&
		       letters[same] == random->stacks[i][invert ? length - 1 - same : same])
			same++;
		samples += same == depth && (!exactly || length == depth) ? random->samples[i] : 0;
	}
	return samples;
}

static void check_tree(struct paths *paths, const struct random_profile *random, bool invert)
{
	AUTO_ARRAY struct call_node *nodes =
		call_tree_build(paths, &(thread_id){ 0 }, 1, (struct tree_shape){ invert, 0 });
	char letters[RANDOM_DEPTH + 1] = "";

	for (uint32_t i = 0; i < arrlenu(nodes); i++) {
		uint64_t below = 0, previous = UINT64_MAX;

		if (i)
			letters[nodes[i].depth - 1] = *profile_string(
				paths->profile, paths->labels[nodes[i].label].key.function);
		assert_int_equal(nodes[i].samples,
				 count_by_hand(random, letters, nodes[i].depth, invert, false));
		assert_int_equal(nodes[i].self,
				 count_by_hand(random, letters, nodes[i].depth, invert, true));
		for (uint32_t child = i + 1; child < nodes[i].end; child = nodes[child].end) {
			assert_int_equal(nodes[child].parent, i);
			assert_true(nodes[child].samples <= previous);
			below += previous = nodes[child].samples;
		}
		assert_int_equal(nodes[i].self + below, nodes[i].samples);
	}
}

TEST(random_trees_agree_with_a_count_by_hand)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		struct random_profile random = random_profile(seed);
		struct profile profile;
		struct paths paths;

		profile_init(&profile);
		fill(&profile, &random);
		paths_init(&paths, &profile, false);
		check_tree(&paths, &random, false);
		check_tree(&paths, &random, true);
		paths_deinit(&paths);
		profile_deinit(&profile);
	}
}

TEST(a_report_does_not_depend_on_how_things_are_numbered)
{
	for (uint64_t seed = 0; seed < 100; seed++) {
		struct random_profile random = random_profile(seed);
		struct report_options options = { .invert = seed % 2 };
		struct profile plain, shuffled;

		profile_init(&plain);
		profile_init(&shuffled);
		made_stack(&shuffled, "c;c;b;a");
		made_stack(&shuffled, "b;c;a");
		fill(&plain, &random);
		fill(&shuffled, &random);
		assert_string_equal(made_report(&plain, options), made_report(&shuffled, options));
		profile_deinit(&plain);
		profile_deinit(&shuffled);
	}
}

TEST(very_deep_stacks_need_no_recursion)
{
	enum { DEPTH = 200000 };
	struct profile profile;
	struct paths paths;

	profile_init(&profile);

	stack_id stack = made_stack(&profile, "again");
	frame_id frame = profile.stacks[stack].key.frame;
	for (int i = 1; i < DEPTH; i++)
		stack = profile_intern_stack(&profile, stack, frame);
	made_stay(&profile, made_thread(&profile, 1, 1, "t"), (struct place){ .stack = stack }, 1);
	paths_init(&paths, &profile, false);
	for (int invert = 0; invert < 2; invert++) {
		AUTO_ARRAY struct call_node *nodes = call_tree_build(
			&paths, &(thread_id){ 0 }, 1, (struct tree_shape){ invert, 0 });

		assert_int_equal(arrlast(nodes).depth, DEPTH);
	}
	paths_deinit(&paths);
	profile_deinit(&profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tree_has_the_format_that_scripts_read),
		cmocka_unit_test(long_names_are_shortened_and_then_wrapped_or_cut),
		cmocka_unit_test(no_line_is_wider_than_asked_nor_splits_a_character),
		cmocka_unit_test(threads_are_grouped),
		cmocka_unit_test(filters_take_text_expressions_and_ids),
		cmocka_unit_test(a_dump_groups_stacks_and_tells_their_waits_apart),
		cmocka_unit_test(random_trees_agree_with_a_count_by_hand),
		cmocka_unit_test(a_report_does_not_depend_on_how_things_are_numbered),
		cmocka_unit_test(very_deep_stacks_need_no_recursion),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
