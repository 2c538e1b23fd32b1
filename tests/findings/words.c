/* Short names, and other wording. */
#include "made_up.h"

#include "analysis/words.h"

#include <string.h>

static void assert_new_text(char *actual, const char *expected)
{
	assert_string_equal(actual, expected);
	free(actual);
}

TEST(names_lose_their_arguments_and_nothing_else)
{
	static const char *const cases[][3] = {
		{ "main" },
		{ "ceph-osd+0x5d21e4" },
		{ "[truncated: no rule (libc)]" },
		{ "main.(*Server).Run" },
		{ "outer.<locals>.inner" },
		{ "java.lang.Thread.<init>" },
		{ "<module>" },
		{ "Foo<unclosed(int" },
		{ "A::run()", "A::run()", "A::run" },
		{ "std::vector<std::pair<int, int> >::at(unsigned long) const",
		  "std::vector<...>::at(...) const", "std::vector::at" },
		{ "bool Log::put<int>(int)", "bool Log::put<...>(...)", "Log::put" },
		{ "std::ostream& std::operator<< <char>(std::ostream&, char)",
		  "std::ostream& std::operator<<<...>(...)", "std::operator<<" },
		{ "A::operator<(A const&)", "A::operator<(...)", "A::operator<" },
		{ "A::operator->()", "A::operator->()", "A::operator->" },
		{ "operator new(unsigned long)", "operator new(...)", "operator new" },
		{ "A::go(int)::{lambda(char)#1}::operator()(char) const",
		  "A::go(...)::{lambda(...)#1}::operator()(...) const",
		  "A::go::{lambda#1}::operator()" },
		{ "(anonymous namespace)::name[abi:cxx11](int)", "name(...)", "name" },
		{ "<app::Db<K> as core::ops::Drop>::drop::h0123456789abcdef",
		  "<app::Db<...> as core::ops::Drop>::drop", "app::Db::drop" },
		{ "app::call::<fn() -> u8>", "app::call::<...>", "app::call" },
		/* Only a double colon goes with the arguments. */
		{ "é:<T>", "é:<...>", "é:" },
		{ "a :<T>()", "a :<...>()", ":" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_new_text(name_shorten(cases[i][0]), cases[i][1] ?: cases[i][0]);
		assert_new_text(name_bare(cases[i][0]), cases[i][2] ?: cases[i][0]);
	}
}

TEST(any_name_can_be_shortened)
{
	static const char *const parts[] = {
		"<",	    ">",     "(", ")",	  "::",	    "a",  " ",
		"operator", "[abi:", "]", " as ", " const", "->", "(anonymous namespace)::"
	};
	uint64_t seed = 1;

	for (int i = 0; i < 20000; i++) {
		char *name = xstrdup("");

		for (uint32_t count = random_below(&seed, 12); count--;)
			name = reconcat(name, name, parts[random_below(&seed, ARRAY_SIZE(parts))],
					NULL);

		AUTO_FREE char *shorter = name_shorten(name);
		AUTO_FREE char *bare = name_bare(name);
		assert_in_range(strlen(shorter), 0, 2 * strlen(name));
		assert_in_range(strlen(bare), 0, strlen(name));
		free(name);
	}
}

TEST(a_place_is_told_by_the_programs_own_functions)
{
	struct profile profile;
	struct paths paths;

	profile_init(&profile);
	paths_init(&paths, &profile, false);

	path_id path = paths_of_stack(
		&paths,
		made_stack(&profile, "~start_thread;app::Pool::work();walk;walk;Cache::get(int);"
				     "std::mutex::lock();~pthread_mutex_lock;~futex_wait"));
	assert_new_text(path_text(&paths, path, 80),
			"Pool::work > walk > Cache::get > mutex::lock");
	assert_new_text(path_text(&paths, path, 30), "Cache::get > mutex::lock");
	assert_new_text(path_text(&paths, path, 10), "Cache::get");
	assert_new_text(path_text(&paths, path, 8), "...::get");
	paths_deinit(&paths);
	profile_deinit(&profile);
}

TEST(times_and_pools_read_well)
{
	assert_new_text(duration_text(62 * NS_PER_US), "62 us");
	assert_new_text(duration_text(1500 * NS_PER_US), "1.5 ms");
	assert_new_text(duration_text(300 * NS_PER_MS), "300 ms");
	assert_new_text(duration_text(NS_PER_S - 1), "1.0 s");
	assert_new_text(duration_text(7500 * NS_PER_S), "2 h 5 min");
	assert_new_text(moment_text(&(struct profile_header){ .start_unix_ns = 86399 * NS_PER_S },
				    3540 * NS_PER_MS),
			"00:00:02.54");
	assert_new_text(pool_name("pool-12-thread-3"), "pool-*-thread-*");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_lose_their_arguments_and_nothing_else),
		cmocka_unit_test(any_name_can_be_shortened),
		cmocka_unit_test(a_place_is_told_by_the_programs_own_functions),
		cmocka_unit_test(times_and_pools_read_well),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
