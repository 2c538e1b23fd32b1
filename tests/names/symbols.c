/* Which name an address gets. */
#include "common.h"

#include "base/alloc.h"
#include "binary/demangle.h"

#include <inttypes.h>
#include <string.h>

TEST(cxx)
{
	run_ok("g++ " FLAGS " " OWN_SOURCE("templates.cc") " -o cxx");
	assert_stack(stacks_of("exec ./cxx", ""),
		     "app::Worker::run app::invoke_job operator() app::Queue<int>::take");
}

TEST(rust_in_both_manglings)
{
	const char *options[] = { "", "-C symbol-mangling-version=v0" };

	for (size_t i = 0; i < 2; i++) {
		run_ok("rustc -O %s " OWN_SOURCE("chain.rs") " -o rust", options[i]);
		assert_contains(stacks_of("exec ./rust", ""),
				";chain::chain_outer;chain::chain_middle;chain::chain_inner;");
	}
}

TEST(d)
{
	run_ok("gdc -fno-druntime " OWN_SOURCE("chain.d") " -o d");
	assert_stack(stacks_of("exec ./d", ""), "main chain.serve chain.Queue!(uint).Queue.take");
}

TEST(libc_goes_by_its_public_names)
{
	run_ok(CC " " CHAIN_SOURCE " -o chain");

	char *folded = stacks_of("exec ./chain", "");
	assert_contains(folded, ";start_thread;chain_thread;");
	assert_contains(folded, ";clone");
	assert_contains(folded, ";chain_inner;clock_nanosleep");
	assert_contains(folded, ";__libc_start_main;");
	assert_lacks(folded, "__GI_");
	assert_lacks(folded, "@");
}

TEST(symbols_of_odd_shapes)
{
	static const struct {
		const char *label;
		uint64_t offset;
		const char *name; /* NULL if it must have none. */
	} cases[] = {
		{ "wait_here", 15, "wait_here" },
		{ "gap", 0, NULL },
		{ "enclosing", 0x1ffff, "enclosing" },
		{ "enclosed", 15, "enclosed" },
		{ "enclosed", 16, "enclosing" },
		{ "work.isra.0.cold", 0, "work" },
		{ "_ZN3app4workEv.part.3", 0, "app::work()" },
		{ "sizeless", 15, "sizeless" },
		{ "after_sizeless", 4, NULL },
	};
	struct study *study = study_create();

	run_ok("gcc -shared -nostdlib " OWN_SOURCE("oddities.s") " -o odd.so");
	struct binary *binary = study_open(study, "odd.so");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t address = symbol_address("odd.so", cases[i].label) + cases[i].offset;

		assert_string_equal(study_name(study, binary, address, false),
				    cases[i].name ?: text("odd.so+0x%" PRIx64, address));
	}
	study_destroy(study);
}

static void check_merged(const char *options)
{
	struct study *study = study_create();
	const char *functions[] = { "chain_inner", "chain_middle" };

	run_ok(CC " %s " CHAIN_SOURCE
		  " -o whole && strip --keep-section=.debug_frame whole -o bare",
	       options);
	struct binary *binary = study_open(study, "bare");
	for (size_t i = 0; i < 2; i++) {
		uint64_t start = symbol_address("whole", functions[i]);

		for (uint64_t offset = 0; offset < 8; offset++)
			assert_string_equal(study_name(study, binary, start + offset, false),
					    text("bare+0x%" PRIx64, start));
	}
	assert_true(study->profile.binaries[binary_profile_id(binary)].lacks_symbols);
	study_destroy(study);
}

TEST(unnamed_addresses_merge_by_function)
{
	check_merged("");
	check_merged("-static");
	check_merged("-g -gz -fno-asynchronous-unwind-tables");
#ifdef __x86_64__
	check_merged("-m32");
#endif
}

TEST(report_lists_binaries_without_symbols)
{
	run_ok(CC " -s " CHAIN_SOURCE " -o stripped");
	assert_contains(report_of("exec ./stripped", ""), build_id_of("stripped"));
}

TEST(plt_stubs)
{
#ifndef __x86_64__
	skip();
#endif
	const char *options[] = { "", "-fuse-ld=lld", "-fuse-ld=gold",
				  "-fcf-protection -Wl,-z,ibtplt" };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		struct study *study = study_create();

		run_ok(CC " %s " CHAIN_SOURCE " -o chain", options[i]);
		struct binary *binary = study_open(study, "chain");
		char *stubs = run_ok("objdump -d chain | grep -E '^[0-9a-f]+ <\\w+@plt>:'");
		for (char *line; (line = strtok_r(stubs, "\n", &stubs));) {
			char name[64];
			uint64_t address;

			assert_int_equal(sscanf(line, "%" SCNx64 " <%63[^>]", &address, name), 2);
			assert_string_equal(study_name(study, binary, address + 4, false), name);
		}
		study_destroy(study);
	}
}

static void assert_demangled(const char *symbol, const char *expected)
{
	AUTO_FREE char *name = demangle(symbol);

	assert_string_equal(name, expected);
}

TEST(demangling)
{
	assert_demangled(
		"_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE@@GLIBCXX_3.4.30",
		"std::condition_variable::wait(std::unique_lock<std::mutex>&)");
	assert_demangled("_ZN4core3ptr13drop_in_place17h0123456789abcdefE.llvm.42",
			 "core::ptr::drop_in_place");
	assert_demangled("parse.constprop.0.isra.0", "parse");
	assert_demangled("lock.0", "lock.0");
	assert_demangled(".cold", ".cold");
	assert_demangled("_Zjunk", "_Zjunk");
	assert_demangled("_DYNAMIC", "_DYNAMIC");
}

TEST(long_names_are_demangled_too)
{
	char *symbol = "_ZN", *expected = "";

	for (int i = 0; i < 300; i++) {
		symbol = text("%s5space", symbol);
		expected = text("%sspace::", expected);
	}
	assert_demangled(text("%s1fEv", symbol), text("%sf()", expected));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cxx),
		cmocka_unit_test(rust_in_both_manglings),
		cmocka_unit_test(d),
		cmocka_unit_test(libc_goes_by_its_public_names),
		cmocka_unit_test(symbols_of_odd_shapes),
		cmocka_unit_test(unnamed_addresses_merge_by_function),
		cmocka_unit_test(report_lists_binaries_without_symbols),
		cmocka_unit_test(plt_stubs),
		cmocka_unit_test(demangling),
		cmocka_unit_test(long_names_are_demangled_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
