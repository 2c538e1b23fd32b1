#include "support/test.h"

#include "capture/kernel_types.h"

#include <linux/btf.h>
#include <stdlib.h>

#define INFO(kind, count) (BTF_KIND_##kind << 24 | (count))

/* Offsets among the strings. */
enum { TASK = 1, STATE = 6, FLAG = 12, VISIT = 17 };

static const struct {
	struct btf_header header;
	uint32_t types[36];
	char strings[24];
} sample = {
	{ BTF_MAGIC, BTF_VERSION, 0, sizeof sample.header, 0, sizeof sample.types,
	  sizeof sample.types, sizeof sample.strings },
	/* clang-format off */
	{
		STATE, INFO(INT, 0), 4, 32,
		TASK, INFO(FWD, 0), 0,
		TASK, INFO(UNION, 1), 4, STATE, 1, 0,
		0, INFO(FUNC_PROTO, 1), 1, TASK, 1,
		VISIT, INFO(TYPEDEF, 0), 1,
		TASK, 1U << 31 | INFO(STRUCT, 2), 16, FLAG, 1, 1 << 24 | 32, STATE, 1, 64,
		VISIT, INFO(FUNC, 0), 4,
		0, INFO(PTR, 0), 1,
	},
	/* clang-format on */
	"\0task\0state\0flag\0visit",
};

static const struct kernel_question questions[] = { { "task", "state" }, { "visit", NULL } };

static bool ask(void *bytes, size_t size, const struct kernel_question *asked, size_t count,
		uint32_t *answers)
{
	FILE *file = fmemopen(bytes, size, "r");
	bool answered = kernel_types_ask(file, asked, count, answers);

	fclose(file);
	return answered;
}

TEST(members_and_functions_are_found_among_their_namesakes)
{
	uint32_t answers[2];

	assert_true(ask((void *)&sample, sizeof sample, questions, 2, answers));
	assert_int_equal(answers[0], 8);
	assert_int_equal(answers[1], 7);
}

TEST(what_is_not_there_has_no_answer)
{
	static const struct kernel_question hopeless[] = {
		{ "task", "flag" },   { "task", "visit" }, { "task", "other" },
		{ "other", "state" }, { "task", NULL },	   { "other", NULL },
	};
	uint32_t answer;

	for (size_t i = 0; i < sizeof hopeless / sizeof *hopeless; i++)
		assert_false(ask((void *)&sample, sizeof sample, hopeless + i, 1, &answer));
}

TEST(a_kind_of_the_future_ends_the_search)
{
	__auto_type changed = sample;
	uint32_t answers[2];

	changed.types[5] = 31 << 24;
	assert_false(ask(&changed, sizeof changed, questions, 2, answers));
}

TEST(damage_gives_no_id_beyond_the_types)
{
	unsigned seed = 1;

	for (int round = 0; round < 5000; round++) {
		__auto_type damaged = sample;
		size_t size = round % 2 ? sizeof damaged : 1 + rand_r(&seed) % sizeof damaged;
		uint32_t answers[2];

		((uint8_t *)&damaged)[rand_r(&seed) % sizeof damaged] = (uint8_t)rand_r(&seed);
		if (ask(&damaged, size, questions, 2, answers))
			assert_in_range(answers[1], 1, sizeof damaged / sizeof(struct btf_type));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(members_and_functions_are_found_among_their_namesakes),
		cmocka_unit_test(what_is_not_there_has_no_answer),
		cmocka_unit_test(a_kind_of_the_future_ends_the_search),
		cmocka_unit_test(damage_gives_no_id_beyond_the_types),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
