#include "support/test.h"

#include "base/alloc.h"
#include "base/text.h"

#include <locale.h>
#include <string.h>

static void assert_escaped(const char *bytes, const char *expected)
{
	AUTO_FREE char *escaped = text_escape(bytes, strlen(bytes));

	assert_string_equal(escaped, expected);
}

TEST(ordinary_text_is_unchanged)
{
	assert_escaped("größe 日本語 🙂 a\\b", "größe 日本語 🙂 a\\b");
}

TEST(controls_and_broken_sequences_are_escaped)
{
	assert_escaped("a\n\x1b[2J\x7f", "a\\x0a\\x1b[2J\\x7f");
	assert_escaped("\xc2\x9b", "\\xc2\\x9b");
	assert_escaped("\xc0\xaf \xed\xa0\x80 \xc3", "\\xc0\\xaf \\xed\\xa0\\x80 \\xc3");
	assert_escaped("\xe2\x80\xa8", "\\xe2\\x80\\xa8");
}

TEST(any_bytes_become_valid_text_that_escapes_to_itself)
{
	unsigned seed = 1;

	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	for (int round = 0; round < 20000; round++) {
		char bytes[12];

		for (size_t i = 0; i < sizeof bytes; i++)
			bytes[i] = (char)rand_r(&seed);
		AUTO_FREE char *escaped = text_escape(bytes, sizeof bytes);
		assert_true(mbstowcs(NULL, escaped, 0) != (size_t)-1);
		assert_escaped(escaped, escaped);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ordinary_text_is_unchanged),
		cmocka_unit_test(controls_and_broken_sequences_are_escaped),
		cmocka_unit_test(any_bytes_become_valid_text_that_escapes_to_itself),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
