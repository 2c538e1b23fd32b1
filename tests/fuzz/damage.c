#include "damage.h"

uint64_t damage_word(struct feed *feed, uint64_t word)
{
	enum { SET, ADD, FLIP, EXTREME, KINDS };
	unsigned kind = feed_take(feed, 1) % KINDS, shape = feed_take(feed, 1);
	uint64_t operand = feed_take(feed, 8);

	/* A field of 1, 2, 4 or 8 bytes, at its natural alignment. */
	unsigned bits = 8U << shape % 4, shift = shape / 4 % (64 / bits) * bits;
	uint64_t ones = UINT64_MAX >> (64 - bits), field = word >> shift;
	const uint64_t extremes[] = { 0, ones, ones / 2, ones / 2 + 1 };
	const uint64_t results[] = {
		[SET] = operand,
		[ADD] = field + (uint64_t)(int8_t)operand,
		[FLIP] = field ^ UINT64_C(1) << operand % bits,
		[EXTREME] = extremes[operand % ARRAY_SIZE(extremes)],
	};

	return (word & ~(ones << shift)) | (results[kind] & ones) << shift;
}

struct wound *damage_parts(struct feed *feed, const struct part *parts, size_t count)
{
	struct wound *wounds = NULL;

	while (feed->size) {
		struct part part = parts[feed_take(feed, 1) % count];
		/* Notes and Go's records are aligned to only half a word. */
		size_t offset = feed_take(feed, 3) % (part.size / 4 - 1) * 4;
		struct wound wound = { .place = part.data + offset };

		memcpy(&wound.original, wound.place, sizeof wound.original);

		uint64_t word = damage_word(feed, wound.original);
		memcpy(wound.place, &word, sizeof word);
		arrput(wounds, wound);
	}
	return wounds;
}

void damage_undo(struct wound *wounds)
{
	while (arrlen(wounds)) {
		struct wound wound = arrpop(wounds);

		memcpy(wound.place, &wound.original, sizeof wound.original);
	}
	arrfree(wounds);
}
