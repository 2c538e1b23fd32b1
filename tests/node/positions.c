/* The decoder of source position tables, on random tables and on every cut of them. */
#include "runtime/v8/positions.h"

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
		uint64_t position;

		assert_false(positions_find(format, table, arrlenu(table), 0, &position));
		for (int i = 1; i < ENTRIES; i++) {
			size_t cut = entries[i].end - 1;
			AUTO_FREE uint8_t *part = xmemdup(table, cut, cut);

			assert_true(positions_find(format, table, arrlenu(table), entries[i].offset,
						   &position));
			assert_int_equal(position, entries[i].position);
			assert_true(positions_find(format, part, cut, UINT64_MAX, &position));
			assert_int_equal(position, entries[i - 1].position);
		}
	}
}

TEST(finds_each_entry)
{
	check_format(POSITIONS_SIGNED);
	check_format(POSITIONS_SHIFTED);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(finds_each_entry) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
