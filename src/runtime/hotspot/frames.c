#include "frames.h"

#include "base/containers.h"
#include "step.h"

/* Bytes from rbp. All but the first are the interpreter's. */
enum {
	FRAME_RETURN = 8,
	FRAME_CALLER_SP = -8, /* From before it made room for locals. */
	FRAME_CALL_SP = -16,  /* 0 unless the method is making a call. */
	FRAME_METHOD = -24,
	FRAME_BYTECODE = -64,
};

void frames_init(struct frames *frames, const struct vm *vm)
{
	*frames = (struct frames){
		.vm = vm,
		.code.vm = vm,
		.methods.vm = vm,
		.reader.memory = vm->host->memory,
		.scopes = { &frames->methods, &frames->reader },
	};
}

void frames_deinit(struct frames *frames)
{
	code_cache_deinit(&frames->code);
	methods_deinit(&frames->methods);
	lookahead_deinit(&frames->ahead);
	decoder_deinit(&frames->reader.decoder);
}

void frames_begin(struct frames *frames)
{
	code_cache_begin(&frames->code);
	if (!frames->call_stub_return)
		frames->call_stub_return =
			vm_static(frames->vm, frames->vm->layout.call_stub_return);
}

static void append_all(struct step *step, const frame_id *frames)
{
	if (!frames)
		step_append_unknown(step);
	array_for_each(frame, frames)
		step_append(step, *frame);
}

static bool step_interpreted_frame(struct step *step, struct memory *stack, uint64_t fp)
{
	struct methods *methods = &step->frames->methods;
	struct method method;

	if (!methods_find(methods, word_at(stack, fp, FRAME_METHOD), &method))
		return false;

	/* The method that is running has its position in r13, and saves it only to make a call. */
	uint64_t bci = register_or_zero(&step->at.cursor.registers, R13) - method.bytecodes;
	if (step->at.cursor.is_return_address || bci >= method.bytecode_count) {
		uint64_t saved = word_at(stack, fp, FRAME_BYTECODE);

		bci = saved ? saved - method.bytecodes : 0;
		if (saved && bci > method.bytecode_count)
			return false;
	}
	step_append(step, methods_frame(methods, &method, (uint32_t)bci));
	step_set_caller(step, word_at(stack, fp, FRAME_RETURN), word_at(stack, fp, FRAME_CALLER_SP),
			word_at(stack, fp, 0));
	return true;
}

/* rbp may still be the caller's, on the way into a method, or already, on the way out. */
static bool step_running_interpreter(struct step *step)
{
	struct lookahead *ahead = step_look_ahead(step);
	const struct registers *then = &ahead->registers;
	enum arrival arrival;

	/* The ways out are for exceptions. */
	while ((arrival = lookahead_next(ahead)) == ARRIVED_EXIT)
		continue;
	/* It returns by a jump. */
	if (arrival == ARRIVED_COMPUTED && then->pc && !blob_contains(step->blob, then->pc)) {
		step_set_caller(step, then->pc, register_or_zero(then, RSP),
				register_or_zero(then, RBP));
		if (step_caller_is_plausible(step))
			return true;
	}
	return (arrival != ARRIVED_NOWHERE || !ahead->budget) &&
	       step_interpreted_frame(step, &ahead->stack, register_or_zero(then, RBP));
}

static bool step_interpreter(struct step *step)
{
	uint64_t fp = register_or_zero(&step->at.cursor.registers, RBP), target;

	if (!step->at.cursor.is_return_address)
		return step_running_interpreter(step);
	if (!step->at.innermost ||
	    !pc_follows_call(step->frames->vm, step->at.cursor.registers.pc, &target))
		return step_interpreted_frame(step, step->stack, fp);
	/* Intrinsic methods call their stubs without building a frame. */
	if (code_cache_contains(&step->frames->code, target) && !blob_contains(step->blob, target))
		return step_running_interpreter(step);
	/* An exception has taken down a frame, and compiled ones may lie between that and rbp. */
	if (word_at(step->stack, fp, FRAME_CALL_SP))
		step_append_unknown(step);
	return step_interpreted_frame(step, step->stack, fp);
}

/* `reached` is as for `scopes_near`. */
static bool append_running(struct step *step, uint64_t reached)
{
	const struct unwind_cursor *cursor = &step->at.cursor;

	append_all(step, scopes_near(&step->frames->scopes, step->blob,
				     cursor->registers.pc - cursor->is_return_address, reached));
	return true;
}

static bool step_running_method(struct step *step)
{
	const struct registers *now = &step->at.cursor.registers;
	struct lookahead *ahead = step_look_ahead(step);

	for (enum arrival arrival; (arrival = lookahead_next(ahead)) != ARRIVED_NOWHERE;) {
		if (arrival == ARRIVED_SAFEPOINT) {
			if (step_try_caller_above(step, &ahead->stack,
						  register_or_zero(&ahead->registers, RSP)))
				return append_running(step, ahead->registers.pc);
			continue;
		}
		/* In a method with a frame, a computed jump is a switch. */
		if (arrival == ARRIVED_COMPUTED && step->blob->frame_bytes > WORD)
			continue;
		step_set_caller_on_top(step, ahead);
		/* Code that jumps out is not yet in the method, or no longer. */
		if (step_caller_is_plausible(step))
			return arrival == ARRIVED_EXIT || append_running(step, 0);
	}

	/* With no end in sight, it is in the method's body, or in the prologue that leads there. */
	uint64_t later_sp = register_or_zero(&ahead->registers, RSP);
	return ((later_sp < now->value[RSP] &&
		 step_try_caller_above(step, &ahead->stack, later_sp)) ||
		step_try_caller_above(step, step->stack, now->value[RSP])) &&
	       append_running(step, now->pc + 1);
}

static bool step_compiled(struct step *step)
{
	struct blob *blob = step->blob;
	uint64_t pc = step->at.cursor.registers.pc, sp = step->at.cursor.registers.value[RSP];

	if (blob_is_deopt_handler(blob, pc))
		pc = word_at(step->stack, sp, blob->original_pc_offset);
	else if (!step->at.cursor.is_return_address)
		return step_running_method(step);
	/* Calls to code that cannot block, such as System.arraycopy, are no safepoints. */
	if (!blob_has_safepoint(blob, pc))
		return step->at.innermost && step_running_method(step);
	append_all(step, scopes_at_safepoint(&step->frames->scopes, blob, pc));
	step_set_caller_above(step, step->stack, sp + blob->frame_bytes);
	return true;
}

static bool step_wrapper(struct step *step)
{
	const struct registers *registers = &step->at.cursor.registers;

	if (!step->at.cursor.is_return_address)
		return step_running_method(step);
	/* The one that calls Java enters a virtual thread, whose arguments lie in between. */
	step_set_caller_above(step, step->stack,
			      step->at.innermost ? registers->value[RSP] + step->blob->frame_bytes
						 : register_or_zero(registers, RBP) + FRAME_END);
	if (!step_caller_is_plausible(step))
		return step_running_method(step);
	return append_running(step, 0);
}

bool frames_step(struct frames *frames, struct memory *stack, struct position *position,
		 struct backtrace *trace)
{
	static bool (*const steppers[])(struct step *) = {
		[BLOB_INTERPRETER] = step_interpreter, [BLOB_COMPILED] = step_compiled,
		[BLOB_NATIVE_WRAPPER] = step_wrapper,  [BLOB_ADAPTER] = step_stub,
		[BLOB_DEOPTIMISER] = step_deoptimiser, [BLOB_STUB] = step_stub,
	};
	struct step step = {
		.frames = frames,
		.stack = stack,
		.blob = code_cache_find(&frames->code, position->cursor.registers.pc),
		.at = *position,
		.trace = trace,
	};

	if (!step.blob || !steppers[step.blob->kind](&step))
		return false;

	const struct registers *caller = &step.caller.cursor.registers;
	/* The interpreter returns by a jump, so at the very end it has nothing left to pop. */
	uint64_t lowest =
		position->cursor.registers.value[RSP] + position->cursor.is_return_address;
	if (caller->value[RSP] < lowest ||
	    (step.blob->kind != BLOB_STUB && !code_cache_contains(&frames->code, caller->pc)))
		return false;
	*position = step.caller;
	return true;
}
