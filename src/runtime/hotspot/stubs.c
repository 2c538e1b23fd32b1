/* Leaving generated code that is no Java method. */
#include "base/containers.h"
#include "step.h"

enum { MAX_STUB_FRAME_BYTES = 4096 }; /* Room for every vector register. */

static bool find_caller_by_size(struct step *step)
{
	uint64_t sp = step->at.cursor.registers.value[RSP];

	if (!step->blob->frame_bytes || !step_try_caller_above(step, step->stack, sp))
		return false;
	step->caller.innermost = true;
	return true;
}

/* Most stubs keep rbp, but it is this one's only if it leads to a call to such a stub. */
static bool find_caller_by_rbp(struct step *step)
{
	enum { PUSH_RBP = 0x55 };
	uint64_t fp = register_or_zero(&step->at.cursor.registers, RBP), target;

	if (fp - step->at.cursor.registers.value[RSP] > MAX_STUB_FRAME_BYTES)
		return false;
	step_set_caller_above(step, step->stack, fp + FRAME_END);
	step->caller.innermost = true;
	return step_caller_is_plausible(step) &&
	       pc_follows_call(step->frames->vm, step->caller.cursor.registers.pc, &target) &&
	       blob_contains(step->blob, target) &&
	       vm_uint(step->frames->vm, target, 1) == PUSH_RBP;
}

/* For a stub that passes a call or an exception on, by a jump. */
static bool find_caller_at_jump(struct step *step, struct lookahead *ahead, enum arrival arrival)
{
	struct registers *caller = &step->caller.cursor.registers;
	uint64_t sp = register_or_zero(&ahead->registers, RSP);
	uint64_t start_sp = step->at.cursor.registers.value[RSP];

	/* On its way to a handler, it has just popped the return address. */
	if (sp > start_sp && step->blob->kind != BLOB_ADAPTER) {
		step_set_caller(step, word_at(&ahead->stack, sp, -WORD), sp,
				register_or_zero(&ahead->registers, RBP));
		if (step_caller_is_plausible(step))
			return true;
	}
	step_set_caller_on_top(step, ahead);
	if (!step_caller_is_plausible(step))
		return false;
	if (step->blob->kind != BLOB_ADAPTER || arrival != ARRIVED_COMPUTED)
		return true;
	/* Arguments lie below a compiled caller's sp, which is in r13. Other callers go by rbp. */
	caller->value[RSP] =
		code_cache_find(&step->frames->code, caller->pc)->kind == BLOB_COMPILED
			? MAX(caller->value[RSP], register_or_zero(&ahead->registers, R13))
			: MAX(caller->value[RSP], start_sp);
	return true;
}

static bool find_caller_ahead(struct step *step)
{
	const struct registers *caller = &step->caller.cursor.registers;
	struct lookahead *ahead = step_look_ahead(step);

	for (enum arrival arrival; (arrival = lookahead_next(ahead)) != ARRIVED_NOWHERE;) {
		if (arrival != ARRIVED_RETURN) {
			if (find_caller_at_jump(step, ahead, arrival))
				return true;
			continue;
		}
		step_set_caller_on_top(step, ahead);
		step->caller.innermost = true;
		/* C code calls stubs too. */
		if (step_caller_is_plausible(step) ||
		    (caller->pc && !code_cache_contains(&step->frames->code, caller->pc)))
			return true;
	}
	return false;
}

bool step_stub(struct step *step)
{
	const struct registers *registers = &step->at.cursor.registers;
	bool in_call = step->at.cursor.is_return_address;

	if (in_call && blob_is_return_barrier(step->frames->vm, step->blob, registers->pc)) {
		step_append_unknown(step);
		step_set_caller_above(step, step->stack,
				      register_or_zero(registers, RBP) + FRAME_END);
		return true;
	}
	if ((in_call && find_caller_by_size(step)) || find_caller_by_rbp(step))
		return true;
	/* Those that deliver exceptions overwrite their return address, so no path leads back. */
	return find_caller_ahead(step) || find_caller_by_size(step);
}

/* Once it has replaced a compiled frame, the interpreter's new ones hold garbage for a while. */
bool step_deoptimiser(struct step *step)
{
	if (!step_stub(step))
		return false;

	const struct blob *caller =
		code_cache_find(&step->frames->code, step->caller.cursor.registers.pc);
	return caller && caller->kind == BLOB_COMPILED;
}
