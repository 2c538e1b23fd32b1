#include "expression.h"

#include <dwarf.h>

/* Real expressions take a dozen steps and three values. A corrupt one may loop. */
enum { STACK_SIZE = 32, MAX_STEPS = 256 };

/* DW_OP_skip and DW_OP_bra count from their own end. */
enum { BRANCH_SIZE = 3 };

struct evaluation {
	const Dwarf_Op *ops;
	size_t count, next;
	const struct snapshot *snapshot;
	const struct registers *registers;
	const uint64_t *cfa;
	struct obstacle *obstacle;
	size_t depth;
	uint64_t stack[STACK_SIZE];
};

static bool push(struct evaluation *state, uint64_t value)
{
	if (state->depth == STACK_SIZE)
		return false;
	state->stack[state->depth++] = arch_word(state->snapshot->arch, value);
	return true;
}

static bool pop(struct evaluation *state, uint64_t *value)
{
	if (!state->depth)
		return false;
	*value = state->stack[--state->depth];
	return true;
}

static bool pick(struct evaluation *state, uint64_t index)
{
	return index < state->depth && push(state, state->stack[state->depth - 1 - index]);
}

static int64_t as_signed(const struct evaluation *state, uint64_t value)
{
	return state->snapshot->arch->word_size == sizeof(int32_t) ? (int32_t)value
								   : (int64_t)value;
}

/* A PLT's expression reads the pc, which on x86 has the return column's number. */
static bool push_register(struct evaluation *state, uint64_t number, uint64_t offset)
{
	const struct arch *arch = state->snapshot->arch;
	uint64_t value = state->registers->pc;
	bool is_pc = number == arch->return_column && !arch->has_link_register;

	return (is_pc || register_get(state->registers, number, &value, state->obstacle)) &&
	       push(state, value + offset);
}

static bool dereference(struct evaluation *state, uint64_t size)
{
	uint64_t address, value;

	if (size > sizeof(value) || !pop(state, &address))
		return false;
	if (memory_read_uint(state->snapshot->memory, address, size, &value))
		return push(state, value);
	state->obstacle->end = UNWIND_UNREADABLE;
	return false;
}

static bool jump(struct evaluation *state, const Dwarf_Op *op)
{
	uint64_t target = op->offset + BRANCH_SIZE + (uint64_t)(int16_t)op->number;

	for (state->next = 0; state->next < state->count; state->next++)
		if (state->ops[state->next].offset == target)
			return true;
	return target > op->offset; /* To the end. */
}

static bool combine(struct evaluation *state, unsigned atom, uint64_t a, uint64_t b)
{
	int64_t signed_a = as_signed(state, a), signed_b = as_signed(state, b);
	uint64_t c;

	switch (atom) {
	case DW_OP_swap:
		return push(state, b) && push(state, a);
	case DW_OP_rot:
		return pop(state, &c) && push(state, b) && push(state, c) && push(state, a);
	case DW_OP_and:
		return push(state, a & b);
	case DW_OP_or:
		return push(state, a | b);
	case DW_OP_xor:
		return push(state, a ^ b);
	case DW_OP_plus:
		return push(state, a + b);
	case DW_OP_minus:
		return push(state, a - b);
	case DW_OP_mul:
		return push(state, a * b);
	case DW_OP_div:
		return b && push(state, signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b));
	case DW_OP_mod:
		return b && push(state, a % b);
	case DW_OP_shl:
		return push(state, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(state, b < 64 ? a >> b : 0);
	case DW_OP_shra:
		return push(state, (uint64_t)(signed_a >> (b < 64 ? b : 63)));
	case DW_OP_eq:
		return push(state, a == b);
	case DW_OP_ne:
		return push(state, a != b);
	case DW_OP_lt:
		return push(state, signed_a < signed_b);
	case DW_OP_le:
		return push(state, signed_a <= signed_b);
	case DW_OP_gt:
		return push(state, signed_a > signed_b);
	case DW_OP_ge:
		return push(state, signed_a >= signed_b);
	default:
		return false;
	}
}

static bool execute(struct evaluation *state, const Dwarf_Op *op)
{
	uint64_t a, b;

	switch (op->atom) {
	case DW_OP_nop:
		return true;
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(state, (uint64_t)op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(state, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(state, (uint64_t)op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(state, op->number, op->number2);
	case DW_OP_call_frame_cfa:
		return state->cfa && push(state, *state->cfa);
	case DW_OP_deref:
		return dereference(state, state->snapshot->arch->word_size);
	case DW_OP_deref_size:
		return dereference(state, op->number);
	case DW_OP_dup:
		return pick(state, 0);
	case DW_OP_over:
		return pick(state, 1);
	case DW_OP_pick:
		return pick(state, op->number);
	case DW_OP_drop:
		return pop(state, &a);
	case DW_OP_plus_uconst:
		return pop(state, &a) && push(state, a + op->number);
	case DW_OP_neg:
		return pop(state, &a) && push(state, -a);
	case DW_OP_not:
		return pop(state, &a) && push(state, ~a);
	case DW_OP_abs:
		return pop(state, &a) && push(state, as_signed(state, a) < 0 ? -a : a);
	case DW_OP_skip:
		return jump(state, op);
	case DW_OP_bra:
		return pop(state, &a) && (!a || jump(state, op));
	default:
		return pop(state, &b) && pop(state, &a) && combine(state, op->atom, a, b);
	}
}

bool expression_evaluate(const Dwarf_Op *ops, size_t count, const struct snapshot *snapshot,
			 const struct registers *registers, const uint64_t *cfa, uint64_t *result,
			 struct obstacle *obstacle)
{
	struct evaluation state = {
		.ops = ops,
		.count = count,
		.snapshot = snapshot,
		.registers = registers,
		.cfa = cfa,
		.obstacle = obstacle,
	};

	obstacle->end = UNWIND_NO_RULE;
	for (unsigned steps = 0; state.next < count; steps++)
		if (steps == MAX_STEPS || !execute(&state, &ops[state.next++]))
			return false;
	return pop(&state, result);
}
