/* The parsers of perf maps and jitdumps, and the regions that they fill. */
#include "support/test.h"

#include "base/containers.h"
#include "runtime/jit/formats.h"

#include <string.h>

typedef void parser(struct jit_log *log, const char *bytes, size_t size);

static const char *name_at(const struct jit_log *log, uint64_t address)
{
	const struct region *region = regions_find(&log->regions, address);

	return region ? region->name : "";
}

/* Parses a file as it grows by `step` bytes at a time, each piece in a buffer of its own size. */
static struct jit_log parse_growing(parser *parse, const char *bytes, size_t size, size_t step)
{
	struct jit_log log = { 0 };

	for (size_t end = 0; end < size && !log.damaged;) {
		end = MIN(end + step, size);
		if (log.offset >= end)
			continue;

		AUTO_FREE char *piece =
			xmemdup(bytes + log.offset, end - log.offset, end - log.offset);
		parse(&log, piece, end - log.offset);
	}
	return log;
}

TEST(a_map_reads_as_writers_really_spell_it)
{
	static const char map[] = "100 10 plain\n"
				  "0x0000000000000200 0x10 with prefixes\r\n"
				  "\n"
				  "not an entry\n"
				  "  3A0\t10   JS:*f /a b.js:1  \n"
				  "400 10\n"
				  "500 0 empty\n"
				  "ffffffffffffff00 1000 wraps\n"
				  "600 10 unfinished";

	for (size_t step = 1; step < sizeof map; step++) {
		struct jit_log log = parse_growing(perf_map_parse, map, strlen(map), step);

		assert_string_equal(name_at(&log, 0x10f), "plain");
		assert_string_equal(name_at(&log, 0x110), "");
		assert_string_equal(name_at(&log, 0x200), "with prefixes");
		assert_string_equal(name_at(&log, 0x3a0), "JS:*f /a b.js:1");
		for (uint64_t address = 0x400; address <= 0x600; address += 0x100)
			assert_string_equal(name_at(&log, address), "");
		assert_string_equal(name_at(&log, UINT64_MAX - 1), "");
		regions_clear(&log.regions);
	}
}

TEST(a_new_region_ends_all_that_it_overlaps)
{
	enum { SPACE = 256, ROUNDS = 2000 };
	int owner[SPACE] = { 0 };
	struct jit_log log = { 0 };
	unsigned seed = 1;

	for (int id = 1; id <= ROUNDS; id++) {
		int start = rand_r(&seed) % (SPACE - 16), end = start + 1 + rand_r(&seed) % 16;
		const char *name = text("%d", id);

		regions_add(&log.regions, start, end - start, name, strlen(name));
		for (int i = start; i < end; i++)
			for (int j = 0, old = owner[i]; old && j < SPACE; j++)
				owner[j] = owner[j] == old ? 0 : owner[j];
		for (int i = start; i < end; i++)
			owner[i] = id;
		for (int i = 0; i < SPACE; i++)
			assert_int_equal(atoi(name_at(&log, i)), owner[i]);
	}
	regions_remove(&log.regions, 0, SPACE);
	assert_int_equal(log.regions.weight, 0);
}

#define RECORD(id, words) (id) | (uint64_t)(words)*8 << 32, 0

/* clang-format off */
static const uint64_t jitdump[] = {
	0x4a695444 | UINT64_C(1) << 32, 40, 0, 0, 0,
	/* Each has two ids and a mapped address, then addresses, a size, an index and a name. */
	RECORD(0, 10), 0, 0, 0x100, 0x10, 0, 'a', 0xc3, 0,
	RECORD(2, 4), 0x200, 0, /* Lines. */
	RECORD(0, 8), 0, 0, 0x200, 0x10, 1, 'b',
	RECORD(1, 8), 0, 0, 0x100, 0x300, 0x10, 0, /* A move. */
};
/* clang-format on */

TEST(a_jitdump_loads_and_moves_code)
{
	for (size_t step = 1; step <= sizeof jitdump; step++) {
		struct jit_log log =
			parse_growing(jitdump_parse, (const char *)jitdump, sizeof jitdump, step);

		assert_false(log.damaged);
		assert_string_equal(name_at(&log, 0x100), "");
		assert_string_equal(name_at(&log, 0x200), "b");
		assert_string_equal(name_at(&log, 0x30f), "a");
		regions_clear(&log.regions);
	}
}

TEST(damage_to_a_jitdump_is_survived)
{
	unsigned seed = 1;
	int refused = 0;

	for (int round = 0; round < 5000; round++) {
		char bytes[sizeof jitdump];

		memcpy(bytes, jitdump, sizeof bytes);
		for (int i = 0; i < 4; i++)
			bytes[rand_r(&seed) % sizeof bytes] = (char)rand_r(&seed);

		struct jit_log log = parse_growing(jitdump_parse, bytes, sizeof bytes, 50);
		assert_true(log.damaged || !memcmp(bytes, jitdump, sizeof(uint32_t)));
		refused += log.damaged;
		regions_clear(&log.regions);
	}
	assert_in_range(refused, 1, 2500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_reads_as_writers_really_spell_it),
		cmocka_unit_test(a_new_region_ends_all_that_it_overlaps),
		cmocka_unit_test(a_jitdump_loads_and_moves_code),
		cmocka_unit_test(damage_to_a_jitdump_is_survived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
