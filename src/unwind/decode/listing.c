#include "listing.h"

#include "base/containers.h"

/* Above the largest parsers and interpreter loops, and about 50 ms of decoding. */
enum { MAX_PART_SIZE = 256 * 1024, MAX_LINES = 64 * 1024 };

enum { LONGEST_INSTRUCTION = 15 };

/* x86 falls into step within a few instructions, so the first try nearly always works. */
enum { MAX_SWEEPS = 3 };

bool listing_add(struct listing *listing, uint64_t start, uint64_t end)
{
	if (end - start > MAX_PART_SIZE)
		return false;
	for (uint64_t offset = 0; offset < end - start;) {
		struct listed line = { .key = start + offset };

		if (hmlen(listing->lines) == MAX_LINES)
			return false;
		decode_instruction(listing->decoder, listing->code, line.key, &line.instruction);
		offset += line.instruction.size;
		hmputs(listing->lines, line);
	}
	for (ptrdiff_t i = 0; i < hmlen(listing->lines); i++) {
		const struct instruction *instruction = &listing->lines[i].instruction;
		ptrdiff_t target = instruction_has_target(instruction)
					   ? listing_find(listing, instruction->target)
					   : -1;

		if (target >= 0)
			listing->lines[target].is_target = true;
	}
	return true;
}

bool listing_add_around(struct listing *listing, const struct position *position, size_t before,
			size_t after)
{
	for (size_t sweep = 0; sweep < MAX_SWEEPS; sweep++, before /= 2) {
		uint64_t start = position->address - MIN(before, position->address);

		if (listing_add(listing, start, position->address + after) &&
		    listing_find_position(listing, position) >= 0)
			return true;
		listing_deinit(listing);
	}
	return false;
}

void listing_deinit(struct listing *listing)
{
	hmfree(listing->lines);
}

ptrdiff_t listing_find(struct listing *listing, uint64_t address)
{
	return hmgeti(listing->lines, address);
}

ptrdiff_t listing_find_position(struct listing *listing, const struct position *position)
{
	if (!position->is_return_address)
		return listing_find(listing, position->address);
	for (size_t size = 1; size <= LONGEST_INSTRUCTION; size++) {
		ptrdiff_t index = listing_find(listing, position->address - size);

		if (index >= 0)
			return listing->lines[index].instruction.size == size ? index : -1;
	}
	return -1;
}

bool listing_continues(const struct listing *listing, ptrdiff_t index)
{
	return index + 1 < hmlen(listing->lines) &&
	       listing->lines[index + 1].key == instruction_end(&listing->lines[index].instruction);
}
