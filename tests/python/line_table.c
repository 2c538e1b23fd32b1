/* The line tables' decoder, against the interpreter's own and on arbitrary bytes. */
#include "runtime/cpython/line_table.h"

#include "base/alloc.h"
#include "scripting.h"

#include <string.h>

/* Checks one line of line_tables.py: "FIRST_LINE TABLE_IN_HEX LINE_OF_EACH_INSTRUCTION...". */
static void check_code(unsigned minor, char *fields)
{
	uint32_t first_line = (uint32_t)atoi(strsep(&fields, " "));
	const char *hex = strsep(&fields, " ");
	size_t size = strlen(hex) / 2;
	AUTO_FREE uint8_t *table = xmalloc(size);

	for (size_t i = 0; i < size; i++)
		table[i] = (uint8_t)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	for (int64_t index = 0; fields; index++)
		assert_int_equal(line_table_find(minor, table, size, first_line, index),
				 atoi(strsep(&fields, " ")));
}

static void agrees_with_the_interpreter(void **version)
{
	char *rest = run_ok("%s $SOURCE/tests/python/line_tables.py", find_python(*version));
	unsigned minor = (unsigned)atoi(strsep(&rest, "\n"));
	int count = 0;

	for (char *line; (line = strtok_r(rest, "\n", &rest)); count++)
		check_code(minor, line);
	assert_true(count > 100);
}

/* No byte covers more than 128 instructions. */
TEST(stays_inside_arbitrary_tables)
{
	unsigned seed = 1;

	for (int round = 0; round < 20000; round++) {
		size_t size = (size_t)rand_r(&seed) % 40;
		AUTO_FREE uint8_t *table = xmalloc(size);

		for (size_t i = 0; i < size; i++)
			table[i] = (uint8_t)rand_r(&seed);
		for (unsigned minor = 9; minor <= 11; minor++) {
			uint32_t beyond =
				line_table_find(minor, table, size, 7, 128 * (int64_t)size);

			assert_true(minor == 9 || beyond == 0);
			assert_int_equal(line_table_find(minor, table, size, 7, -1), 7);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		VERSION_TEST(agrees_with_the_interpreter, "3.9"),
		VERSION_TEST(agrees_with_the_interpreter, "3.10"),
		VERSION_TEST(agrees_with_the_interpreter, "/usr/bin/python3"),
		VERSION_TEST(agrees_with_the_interpreter, "3.14"),
		cmocka_unit_test(stays_inside_arbitrary_tables),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
