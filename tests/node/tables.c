/* The decoders of optimised code's tables, on made-up tables, cut ones and arbitrary bytes. */
#include "runtime/v8/tables.h"

#include "base/containers.h"
#include "support/test.h"

enum { ENTRIES = 20 };

struct entry {
	uint64_t offset, position;
	size_t end; /* In the table. */
};

static void put_varint(uint8_t **table, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		arrput(*table, (uint8_t)(value | 0x80));
	arrput(*table, (uint8_t)value);
}

static uint8_t *random_table(enum position_format format, unsigned *seed, struct entry *entries)
{
	unsigned flag_bits = format == POSITIONS_SIGNED ? 1 : 2;
	struct entry last = { 0 };
	uint8_t *table = NULL;

	for (int i = 0; i < ENTRIES; i++) {
		uint64_t step = 1 + (uint64_t)rand_r(seed) % 300;
		uint64_t position = (uint64_t)(rand_r(seed) % 50) << 31 | (uint64_t)rand_r(seed);
		int64_t change = (int64_t)(position - last.position);

		put_varint(&table, step << flag_bits | (uint64_t)rand_r(seed) % (1U << flag_bits));
		put_varint(&table, (uint64_t)(change < 0 ? -2 * change - 1 : 2 * change));
		last = entries[i] = (struct entry){ last.offset + step, position, arrlenu(table) };
	}
	return table;
}

static void check_format(enum position_format format)
{
	for (unsigned round = 0, seed = 1; round < 200; round++) {
		struct entry entries[ENTRIES];
		AUTO_ARRAY uint8_t *table = random_table(format, &seed, entries);
		struct bytes whole = { table, arrlenu(table) };
		uint64_t position;

		assert_false(positions_find(format, whole, 0, &position));
		for (int i = 1; i < ENTRIES; i++) {
			size_t cut = entries[i].end - 1;
			AUTO_FREE uint8_t *part = xmemdup(table, cut, cut);

			assert_true(positions_find(format, whole, entries[i].offset, &position));
			assert_int_equal(position, entries[i].position);
			assert_true(positions_find(format, (struct bytes){ part, cut }, UINT64_MAX,
						   &position));
			assert_int_equal(position, entries[i - 1].position);
		}
	}
}

TEST(finds_each_entry)
{
	check_format(POSITIONS_SIGNED);
	check_format(POSITIONS_SHIFTED);
}

TEST(repeats_from_the_basis)
{
	static const uint8_t bytes[] = {
		14,	0,  4,	   4,	 /* BEGIN */
		1,	0,  2 * 7, 0, 0, /* A frame of function 7 */
		37,			 /* A value */
		1,	0,  2 * 8, 0, 0, /* A frame of function 8 */
		14,	15, 4,	   4,	 /* BEGIN, with the basis 15 bytes back */
		45 + 2,			 /* Two as before */
		1,	0,  2 * 9, 0, 0, /* A frame of function 9 */
	};
	struct bytes table = { bytes, sizeof(bytes) };
	uint32_t literals[2];

	assert_int_equal(translation_functions(table, 0, literals, 2), 2);
	assert_memory_equal(literals, ((uint32_t[]){ 7, 8 }), sizeof(literals));
	assert_int_equal(translation_functions(table, 15, literals, 2), 2);
	assert_memory_equal(literals, ((uint32_t[]){ 7, 9 }), sizeof(literals));
	assert_int_equal(translation_functions(table, 15, literals, 1), 0);
	assert_int_equal(translation_functions(table, 4, literals, 2), 0);
}

TEST(stays_inside_arbitrary_tables)
{
	for (unsigned round = 0, seed = 1; round < 50000; round++) {
		size_t size = 1 + (size_t)rand_r(&seed) % 60;
		AUTO_FREE uint8_t *bytes = xmalloc(size);
		struct bytes table = { bytes, size };
		uint32_t literals[3];

		for (size_t i = 0; i < size; i++)
			bytes[i] = (uint8_t)(rand_r(&seed) % (round % 2 ? 256 : 16));
		assert_in_range(translation_functions(table, round % 64, literals, 3), 0, 3);
		assert_true(safepoints_find(table, round % 16) >= -1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_each_entry),
		cmocka_unit_test(repeats_from_the_basis),
		cmocka_unit_test(stays_inside_arbitrary_tables),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
