/* CFI expressions and machine code come from the target: known answers first, then random bytes. */
#include "support/test.h"

#include "base/alloc.h"
#include "unwind/decode/decode.h"
#include "unwind/expression.h"

#include <dwarf.h>
#include <string.h>

enum { ROUNDS = 3000, RSP = 7 };

static const uint16_t machines[] = { EM_X86_64, EM_386, EM_AARCH64 };

/* Every word holds its own address, plus one. */
static size_t read_pattern(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	(void)memory;
	address++;
	memset(buffer, 0, size);
	memcpy(buffer, &address, size < sizeof(address) ? size : sizeof(address));
	return size;
}

static struct memory pattern = { read_pattern };

static bool evaluate(const Dwarf_Op *ops, size_t count, uint64_t pc, uint64_t *result,
		     struct obstacle *obstacle)
{
	struct snapshot snapshot = { .memory = &pattern, .arch = arch_for_machine(EM_X86_64) };
	struct registers registers = { .pc = pc };

	registers_set(&registers, RSP, 1000);
	return expression_evaluate(ops, count, &snapshot, &registers, NULL, result, obstacle);
}

#define OP(name, operand)                                             \
	{                                                             \
		.atom = DW_OP_##name, .number = (Dwarf_Word)(operand) \
	}

#define assert_yields(expected, pc, ...)                                             \
	do {                                                                         \
		const Dwarf_Op ops[] = { __VA_ARGS__ };                              \
		struct obstacle obstacle;                                            \
		uint64_t result;                                                     \
		assert_true(evaluate(ops, ARRAY_SIZE(ops), pc, &result, &obstacle)); \
		assert_int_equal(result, expected);                                  \
	} while (0)

#define PLT                                                                             \
	OP(breg7, 8), OP(breg16, 0), OP(lit15, 0), OP(and, 0), OP(lit11, 0), OP(ge, 0), \
		OP(lit3, 0), OP(shl, 0), OP(plus, 0)

TEST(expressions_yield_their_values)
{
	assert_yields(1008, 0x1026, PLT);
	assert_yields(1016, 0x102b, PLT);
	assert_yields(1000 - 8 + 1 + 16, 0, OP(breg7, -8), OP(deref, 0), OP(plus_uconst, 16));
	assert_yields(-3, 0, OP(consts, -7), OP(lit2, 0), OP(div, 0));
	assert_yields(1, 0, OP(consts, -1), OP(lit0, 0), OP(lt, 0));
	assert_yields(2, 0, OP(lit1, 0), OP(lit2, 0), OP(lit3, 0), OP(rot, 0));
}

TEST(an_expression_says_which_register_it_lacks)
{
	const Dwarf_Op op = OP(breg6, 0);
	struct obstacle obstacle;
	uint64_t result;

	assert_false(evaluate(&op, 1, 0, &result, &obstacle));
	assert_int_equal(obstacle.end, UNWIND_NEEDS_REGISTER);
	assert_int_equal(obstacle.missing, 6);
}

TEST(an_endless_expression_ends)
{
	const Dwarf_Op op = OP(skip, -3);
	struct obstacle obstacle;
	uint64_t result;

	assert_false(evaluate(&op, 1, 0, &result, &obstacle));
	assert_int_equal(obstacle.end, UNWIND_NO_RULE);
}

TEST(random_expressions_yield_a_value_or_a_reason)
{
	srandom(1);
	for (int round = 0; round < 100 * ROUNDS; round++) {
		Dwarf_Op ops[6];
		struct obstacle obstacle = { .end = UNWIND_COMPLETE };
		uint64_t result;

		for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
			ops[i] = (Dwarf_Op){
				.atom = i < 3 ? DW_OP_consts : (uint8_t)(random() % DW_OP_lit1),
				.number = (uint64_t)(random() % 5 - 2) << random() % 2 * 63,
				.offset = 3 * i,
			};
		if (!evaluate(ops, ARRAY_SIZE(ops), 0, &result, &obstacle))
			assert_int_not_equal(obstacle.end, UNWIND_COMPLETE);
	}
}

/* Whatever the rule, it either moves the cursor or leaves it exactly as it was. */
static void apply(struct rule *rule, const struct arch *arch)
{
	struct snapshot snapshot = { .memory = &pattern, .arch = arch };
	struct unwind_cursor cursor = { 0 };
	struct obstacle obstacle;

	registers_set(&cursor.registers, arch->sp_register, 1000);

	struct registers before = cursor.registers;

	if (rule_apply(rule, &snapshot, &cursor, &obstacle)) {
		assert_true(registers_has(&cursor.registers, arch->sp_register));
	} else {
		assert_int_equal(cursor.registers.known, before.known);
		assert_memory_equal(cursor.registers.value, before.value, sizeof(before.value));
	}
	rule_deinit(rule);
}

TEST(random_code_yields_sound_rules_or_none)
{
	struct decoder decoder = { 0 };
	uint8_t bytes[64];
	int rules = 0;

	srandom(1);
	for (int round = 0; round < ROUNDS; round++) {
		const struct arch *arch = arch_for_machine(machines[round % ARRAY_SIZE(machines)]);
		struct code code = { .arch = arch, .bytes = bytes, .size = sizeof(bytes) };
		struct position position = { &code, (uint64_t)random() % 32, random() % 2 };
		struct machine machine;
		struct rule rule;

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = (uint8_t)random();
		if (decode_to_return(&decoder, &position, true, &rule) && ++rules)
			apply(&rule, arch);
		if (decode_from_entry(&decoder, &position, 0, sizeof(bytes), &machine) &&
		    rule_from_machine(&machine, arch, &rule) && ++rules)
			apply(&rule, arch);
		decode_from_unmarked_entry(&decoder, &position, &machine);
		decode_is_thread_start(&decoder, &position);
	}
	decoder_deinit(&decoder);
	assert_true(rules > ROUNDS / 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(expressions_yield_their_values),
		cmocka_unit_test(an_expression_says_which_register_it_lacks),
		cmocka_unit_test(an_endless_expression_ends),
		cmocka_unit_test(random_expressions_yield_a_value_or_a_reason),
		cmocka_unit_test(random_code_yields_sound_rules_or_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
