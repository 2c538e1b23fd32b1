#include "lookahead.h"

#include "base/containers.h"

#include <string.h>

enum {
	/* Longer than any prologue, epilogue or slow path that moves the stack. */
	METHOD_BUDGET = 256,
	/* Stubs have no safepoints, and those for hashes and ciphers are unrolled at length. */
	STUB_BUDGET = 8192,
	/* A table of branches taken, so that loops end. A collision only costs budget. */
	VISIT_SLOTS = 256,
};

struct word {
	uint64_t value;
	bool known;
};

struct store {
	uint64_t address;
	struct word word;
};

struct path {
	struct registers registers;
	size_t store_count;
};

struct visit {
	uint64_t pc;
	uint32_t run;
};

static struct word get(const struct lookahead *ahead, uint8_t number, uint64_t addend)
{
	if (!registers_has(&ahead->registers, number))
		return (struct word){ 0 };
	return (struct word){ ahead->registers.value[number] + addend, true };
}

static void set(struct lookahead *ahead, uint8_t number, struct word word)
{
	if (number == REGISTER_NONE)
		return;
	registers_set(&ahead->registers, number, word.value);
	if (!word.known)
		ahead->registers.known &= ~(UINT32_C(1) << number);
}

/* Only the stack is followed. */
static struct word stack_address(const struct lookahead *ahead, uint8_t base, uint64_t offset)
{
	return get(ahead, base == RSP || base == RBP ? base : REGISTER_NONE, offset);
}

static struct word load(const struct lookahead *ahead, struct word address)
{
	struct word word = { 0 };

	if (!address.known)
		return word;
	for (ptrdiff_t i = arrlen(ahead->stores); i--;)
		if (ahead->stores[i].address == address.value)
			return ahead->stores[i].word;
	word.known = memory_read(ahead->real_stack, address.value, &word.value, sizeof word.value);
	return word;
}

static void store(struct lookahead *ahead, struct word address, struct word word)
{
	if (address.known)
		arrput(ahead->stores, ((struct store){ address.value, word }));
}

static size_t read_stack(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	struct word word = load((struct lookahead *)memory, (struct word){ address, true });

	size = word.known ? MIN(size, sizeof word.value) : 0;
	memcpy(buffer, &word.value, size);
	return size;
}

static void apply(struct lookahead *ahead, const struct effect *effect)
{
	uint64_t amount = (uint64_t)effect->amount;
	struct word address = stack_address(ahead, effect->base, amount);

	if (effect->operation == OPERATION_STORE)
		store(ahead, address, get(ahead, effect->subject, 0));
	else if (effect->operation == OPERATION_LOAD)
		set(ahead, effect->subject, load(ahead, address));
	else if (effect->operation == OPERATION_SET)
		set(ahead, effect->subject, get(ahead, effect->base, amount));
	else
		set(ahead, effect->subject, (struct word){ 0 });
}

static void execute(struct lookahead *ahead, const struct decoded *decoded)
{
	const struct instruction *instruction = &decoded->instruction;

	for (uint8_t i = 0; i < instruction->effect_count; i++)
		apply(ahead, &instruction->effects[i]);
	if (decoded->sp_mask)
		ahead->registers.value[RSP] &= (uint64_t)decoded->sp_mask;
	else
		ahead->registers.known &= ~instruction->clobbers;
	ahead->registers.pc =
		instruction->flow == FLOW_JUMP ? instruction->target : instruction_end(instruction);
}

static void add_path(struct lookahead *ahead, uint64_t pc)
{
	struct path path = { ahead->registers, arrlenu(ahead->stores) };

	path.registers.pc = pc;
	arrput(ahead->paths, path);
}

static bool first_visit(struct lookahead *ahead, uint64_t pc)
{
	struct visit *visit = &ahead->visits[pc % VISIT_SLOTS];

	if (visit->run == ahead->run && visit->pc == pc)
		return false;
	*visit = (struct visit){ pc, ahead->run };
	return true;
}

/* A load or store through rbp, or `leave`. */
static bool uses_frame(const struct instruction *instruction)
{
	const struct effect *effect = instruction->effects;

	return instruction->effect_count && effect->base == RBP &&
	       (effect->operation != OPERATION_SET || effect->subject == RSP);
}

static enum arrival follow_path(struct lookahead *ahead)
{
	struct blob *blob = ahead->blob;
	uint64_t *pc = &ahead->registers.pc;

	for (; ahead->budget; ahead->budget--) {
		if (!blob_contains(blob, *pc))
			return ARRIVED_EXIT;

		const struct decoded *next =
			code_reader_at(ahead->reader, &blob->instructions, *pc);
		enum flow flow = next->instruction.flow;
		if (flow == FLOW_TRAP || flow == FLOW_INVALID)
			return ARRIVED_NOWHERE;
		if (flow == FLOW_RETURN)
			return ARRIVED_RETURN;
		if (blob->kind == BLOB_INTERPRETER && uses_frame(&next->instruction))
			return ARRIVED_FRAME;
		if (next->is_poll && blob_has_safepoint(blob, *pc))
			return ARRIVED_SAFEPOINT;
		if (flow == FLOW_COMPUTED) {
			*pc = get(ahead, next->jump_register, 0).value;
			return ARRIVED_COMPUTED;
		}
		if (instruction_has_target(&next->instruction) && !first_visit(ahead, *pc))
			return ARRIVED_NOWHERE;

		execute(ahead, next);
		if (flow == FLOW_CALL && blob_has_safepoint(blob, *pc))
			return ARRIVED_SAFEPOINT;
		if (flow == FLOW_BRANCH)
			add_path(ahead, next->instruction.target);
	}
	return ARRIVED_NOWHERE;
}

void lookahead_deinit(struct lookahead *ahead)
{
	arrfree(ahead->paths);
	arrfree(ahead->stores);
	free(ahead->visits);
}

void lookahead_start(struct lookahead *ahead, struct code_reader *reader, struct blob *blob,
		     struct memory *stack, const struct registers *registers)
{
	if (!ahead->visits)
		ahead->visits = XCNEWVEC(struct visit, VISIT_SLOTS);
	ahead->stack.read = read_stack;
	ahead->registers = *registers;
	ahead->real_stack = stack;
	ahead->reader = reader;
	ahead->blob = blob;
	ahead->run++;
	ahead->budget = blob->kind == BLOB_STUB ? STUB_BUDGET : METHOD_BUDGET;
	array_clear(ahead->paths);
	array_clear(ahead->stores);
	add_path(ahead, registers->pc);
}

enum arrival lookahead_next(struct lookahead *ahead)
{
	enum arrival arrival = ARRIVED_NOWHERE;

	while (arrival == ARRIVED_NOWHERE && ahead->budget && arrlen(ahead->paths)) {
		struct path path = arrpop(ahead->paths);

		ahead->registers = path.registers;
		arrsetlen(ahead->stores, path.store_count);
		arrival = follow_path(ahead);
	}
	return arrival;
}
