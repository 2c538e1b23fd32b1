/* Trying out a rule that was made from untrusted bytes. */
#pragma once

#include "fuzz.h"
#include "unwind/rule.h"

/* Even pages can be read, and each of their bytes is the low byte of its address. */
static inline size_t read_even_pages(struct memory *memory, uint64_t address, void *buffer,
				     size_t size)
{
	size_t count = 0;

	(void)memory;
	for (; count < size && (address + count) / 4096 % 2 == 0; count++)
		((uint8_t *)buffer)[count] = (uint8_t)(address + count);
	return count;
}

/* With only sp, and then with every register, it moves the cursor or leaves it as it was. */
static inline void rule_try(const struct rule *rule, const struct arch *arch)
{
	struct snapshot snapshot = { .memory = &(struct memory){ read_even_pages }, .arch = arch };

	for (int all = 0; all < 2; all++) {
		struct registers before = { .pc = 0x1000 };

		for (unsigned i = 0; i < arch->register_count; i++)
			if (all || i == arch->sp_register)
				registers_set(&before, i, 0x2800 + 16 * i);

		struct unwind_cursor cursor = { .registers = before };
		struct obstacle obstacle = { .end = UNWIND_COMPLETE };

		if (rule_apply(rule, &snapshot, &cursor, &obstacle))
			continue;
		assert(obstacle.end != UNWIND_COMPLETE);
		assert(cursor.registers.known == before.known);
		assert(memcmp(cursor.registers.value, before.value, sizeof before.value) == 0);
	}
}
