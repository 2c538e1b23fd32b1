/* Files, lines and inlined functions, from each form of DWARF. */
#include "common.h"

#include "base/alloc.h"

#include <inttypes.h>
#include <string.h>

#define BUILD FLAGS " -g " OWN_SOURCE("inlined.c") " -o program"
#define SPLIT                                                 \
	"objcopy --only-keep-debug program program.debug && " \
	"objcopy --strip-debug --add-gnu-debuglink=program.debug program"

static void check_built(const char *command)
{
	const char *expected = text("%s;%s;%s", marked_line("inlined.c", "", "caller"),
				    marked_line("inlined.c", "", "inlined_outer"),
				    marked_line("inlined.c", "", "inlined_inner"));

	print_message("%s\n", command);
	run_ok("rm -f program*; %s", command);
	assert_true(has_spelling(run_ok("printf %%s \"$PWD\"/program"),
				 symbol_address("program", "caller"), expected));
}

TEST(compilers_and_versions)
{
	check_built("gcc -gdwarf-4 " BUILD);
	check_built("gcc -gdwarf-5 " BUILD);
	check_built("gcc -flto " BUILD);
	/* It writes no .debug_aranges. */
	check_built("clang -gdwarf-5 -ffunction-sections " BUILD);
}

TEST(compressed_sections)
{
	const char *methods[] = { "zlib", "zlib-gnu", "zstd" };

	for (size_t i = 0; i < ARRAY_SIZE(methods); i++)
		check_built(text("gcc " BUILD " && objcopy --compress-debug-sections=%s program",
				 methods[i]));
}

TEST(separate_and_shared_files)
{
	check_built("gcc " BUILD " && " SPLIT);
	check_built("gcc " BUILD
		    " && cp program program2 && dwz -m program.dwz program program2 && " SPLIT);
}

TEST(only_on_request)
{
	run_ok("gcc " BUILD);

	char *folded = stacks_of("exec ./program", "");
	assert_contains(folded, ";main;caller;leaf;");
	assert_lacks(folded, "inlined");
	assert_stack(stacks_of("exec ./program", "--lines"),
		     "main caller inlined_outer inlined_inner leaf");
}

/* Every call in a C++ program, against binutils. */
TEST(lines_agree_with_addr2line)
{
	struct study *study = study_create();

	run_ok("g++ " FLAGS " -gdwarf-4 " OWN_SOURCE("templates.cc") " -o cxx");
	struct binary *binary = study_open(study, "cxx");
	char *calls = run_ok("objdump -d cxx | awk '/^[0-9a-f]+ </ { ours = /app/ } "
			     "ours && /\\t(call|bl)\\s/ { print $1 }'");
	int count = 0;
	for (char *line; (line = strtok_r(calls, "\n", &calls)); count++) {
		uint64_t address = strtoull(line, NULL, 16);
		char *places =
			run_ok("addr2line -sie cxx %" PRIx64 " | cut -d' ' -f1 | tac", address);
		char *ours = study_name(study, binary, address, true);

		for (char *place; (place = strtok_r(places, "\n", &places));)
			assert_string_equal(strrchr(strsep(&ours, ";"), ' ') + 1, place);
		assert_null(ours);
	}
	assert_true(count > 10);
	study_destroy(study);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compilers_and_versions),     cmocka_unit_test(compressed_sections),
		cmocka_unit_test(separate_and_shared_files),  cmocka_unit_test(only_on_request),
		cmocka_unit_test(lines_agree_with_addr2line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
