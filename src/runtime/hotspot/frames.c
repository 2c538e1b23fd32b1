#include "frames.h"

#include "base/containers.h"

#include <string.h>

/* Bytes from rbp. All but the first two are the interpreter's. */
enum {
	FRAME_RETURN = 8,
	FRAME_END = 16,
	FRAME_CALLER_SP = -8, /* From before it made room for locals. */
	FRAME_CALL_SP = -16,  /* 0 unless the method is making a call. */
	FRAME_METHOD = -24,
	FRAME_BYTECODE = -64,
};

enum {
	MAX_CALL_BYTES = 13,
	MAX_STUB_FRAME_BYTES = 4096, /* Room for every vector register. */
};

/* One step's surroundings. */
struct step {
	struct frames *frames;
	struct memory *stack;
	struct blob *blob;
	struct position at, caller;
	struct backtrace *trace;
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

static uint64_t value_of(const struct registers *registers, unsigned number)
{
	return registers_has(registers, number) ? registers->value[number] : 0;
}

static void append(struct step *step, frame_id frame)
{
	const struct registers *registers = &step->at.cursor.registers;
	struct backtrace_frame entry = { registers->pc, registers->value[RSP], .named = frame };

	arrput(step->trace->frames, entry);
}

static void append_unknown(struct step *step)
{
	append(step, runtime_unknown_frame(step->frames->vm->host, FRAME_JAVA));
}

static void append_all(struct step *step, const frame_id *frames)
{
	if (!frames)
		append_unknown(step);
	array_for_each(frame, frames)
		append(step, *frame);
}

static void set_caller(struct step *step, uint64_t pc, uint64_t sp, uint64_t fp)
{
	step->caller = (struct position){ .cursor = caller_cursor(pc, sp, fp) };
}

/* For a frame that ends with the caller's rbp and the return address, as all complete ones do. */
static void set_caller_above(struct step *step, struct memory *stack, uint64_t sp)
{
	set_caller(step, word_at(stack, sp, -WORD), sp, word_at(stack, sp, -2 * (int64_t)WORD));
}

/* Whether a call ends at `pc`. Sets `target` if the call names one, as those to stubs do. */
static bool follows_call(const struct vm *vm, uint64_t pc, uint64_t *target)
{
	uint8_t bytes[MAX_CALL_BYTES];
	const uint8_t *end = bytes + sizeof bytes;
	int32_t distance;

	*target = 0;
	if (!memory_read(vm->host->memory, pc - sizeof bytes, bytes, sizeof bytes))
		return false;
	if (end[-2] == 0xff && (end[-1] & 0xf8) == 0xd0) { /* call REGISTER */
		if (bytes[0] == 0x49 && bytes[1] == 0xba)  /* mov r10, TARGET */
			memcpy(target, bytes + 2, sizeof *target);
		return true;
	}
	memcpy(&distance, end - sizeof distance, sizeof distance);
	*target = pc + (uint64_t)distance;
	return end[-5] == 0xe8; /* call DISTANCE */
}

static bool is_deopt_handler(const struct blob *blob, uint64_t pc)
{
	return pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1];
}

/* A virtual thread returns here when its older frames are still in the heap. */
static bool is_return_barrier(const struct vm *vm, const struct blob *blob, uint64_t pc)
{
	enum { LOAD_RSP_FROM_THREAD = 0xa78b49 }; /* mov rsp, [r15 + ...] */

	return blob->kind == BLOB_STUB && vm_uint(vm, pc, 3) == LOAD_RSP_FROM_THREAD;
}

static bool is_return_address(struct frames *frames, uint64_t pc)
{
	const struct blob *blob = code_cache_find(&frames->code, pc);
	uint64_t target;

	return blob && (blob->kind == BLOB_INTERPRETER || blob_has_safepoint(blob, pc) ||
			is_deopt_handler(blob, pc) || follows_call(frames->vm, pc, &target) ||
			is_return_barrier(frames->vm, blob, pc));
}

static bool caller_is_plausible(struct step *step)
{
	return is_return_address(step->frames, step->caller.cursor.registers.pc);
}

static struct lookahead *look_ahead(struct step *step)
{
	struct frames *frames = step->frames;

	lookahead_start(&frames->ahead, &frames->reader, step->blob, step->stack,
			&step->at.cursor.registers);
	return &frames->ahead;
}

/* For code that has no frame left: it is about to return, or to jump to its successor. */
static void set_caller_on_top(struct step *step, struct lookahead *ahead)
{
	uint64_t sp = value_of(&ahead->registers, RSP);

	set_caller(step, word_at(&ahead->stack, sp, 0), sp + WORD,
		   value_of(&ahead->registers, RBP));
}

static bool step_interpreted_frame(struct step *step, struct memory *stack, uint64_t fp)
{
	struct methods *methods = &step->frames->methods;
	struct method method;

	if (!methods_find(methods, word_at(stack, fp, FRAME_METHOD), &method))
		return false;

	/* The method that is running has its position in r13, and saves it only to make a call. */
	uint64_t bci = value_of(&step->at.cursor.registers, R13) - method.bytecodes;
	if (step->at.cursor.is_return_address || bci >= method.bytecode_count) {
		uint64_t saved = word_at(stack, fp, FRAME_BYTECODE);

		bci = saved ? saved - method.bytecodes : 0;
		if (saved && bci > method.bytecode_count)
			return false;
	}
	append(step, methods_frame(methods, &method, (uint32_t)bci));
	set_caller(step, word_at(stack, fp, FRAME_RETURN), word_at(stack, fp, FRAME_CALLER_SP),
		   word_at(stack, fp, 0));
	return true;
}

/* rbp may still be the caller's, on the way into a method, or already, on the way out. */
static bool step_running_interpreter(struct step *step)
{
	struct lookahead *ahead = look_ahead(step);
	const struct registers *then = &ahead->registers;
	enum arrival arrival;

	/* The ways out are for exceptions. */
	while ((arrival = lookahead_next(ahead)) == ARRIVED_EXIT)
		continue;
	/* It returns by a jump. */
	if (arrival == ARRIVED_COMPUTED && then->pc && !blob_contains(step->blob, then->pc)) {
		set_caller(step, then->pc, value_of(then, RSP), value_of(then, RBP));
		if (caller_is_plausible(step))
			return true;
	}
	return (arrival != ARRIVED_NOWHERE || !ahead->budget) &&
	       step_interpreted_frame(step, &ahead->stack, value_of(then, RBP));
}

static bool step_interpreter(struct step *step)
{
	uint64_t fp = value_of(&step->at.cursor.registers, RBP), target;

	if (!step->at.cursor.is_return_address)
		return step_running_interpreter(step);
	if (!step->at.innermost ||
	    !follows_call(step->frames->vm, step->at.cursor.registers.pc, &target))
		return step_interpreted_frame(step, step->stack, fp);
	/* Intrinsic methods call their stubs without building a frame. */
	if (code_cache_contains(&step->frames->code, target) && !blob_contains(step->blob, target))
		return step_running_interpreter(step);
	/* An exception has taken down a frame, and compiled ones may lie between that and rbp. */
	if (word_at(step->stack, fp, FRAME_CALL_SP))
		append_unknown(step);
	return step_interpreted_frame(step, step->stack, fp);
}

static bool finds_caller_above(struct step *step, struct memory *stack, uint64_t sp)
{
	set_caller_above(step, stack, sp + step->blob->frame_bytes);
	return caller_is_plausible(step);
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
	struct lookahead *ahead = look_ahead(step);

	for (enum arrival arrival; (arrival = lookahead_next(ahead)) != ARRIVED_NOWHERE;) {
		if (arrival == ARRIVED_SAFEPOINT) {
			if (finds_caller_above(step, &ahead->stack,
					       value_of(&ahead->registers, RSP)))
				return append_running(step, ahead->registers.pc);
			continue;
		}
		/* In a method with a frame, a computed jump is a switch. */
		if (arrival == ARRIVED_COMPUTED && step->blob->frame_bytes > WORD)
			continue;
		set_caller_on_top(step, ahead);
		/* Code that jumps out is not yet in the method, or no longer. */
		if (caller_is_plausible(step))
			return arrival == ARRIVED_EXIT || append_running(step, 0);
	}

	/* With no end in sight, it is in the method's body, or in the prologue that leads there. */
	uint64_t later_sp = value_of(&ahead->registers, RSP);
	return ((later_sp < now->value[RSP] && finds_caller_above(step, &ahead->stack, later_sp)) ||
		finds_caller_above(step, step->stack, now->value[RSP])) &&
	       append_running(step, now->pc + 1);
}

static bool step_compiled(struct step *step)
{
	struct blob *blob = step->blob;
	uint64_t pc = step->at.cursor.registers.pc, sp = step->at.cursor.registers.value[RSP];

	if (is_deopt_handler(blob, pc))
		pc = word_at(step->stack, sp, blob->original_pc_offset);
	else if (!step->at.cursor.is_return_address)
		return step_running_method(step);
	/* Calls to code that cannot block, such as System.arraycopy, are no safepoints. */
	if (!blob_has_safepoint(blob, pc))
		return step->at.innermost && step_running_method(step);
	append_all(step, scopes_at_safepoint(&step->frames->scopes, blob, pc));
	set_caller_above(step, step->stack, sp + blob->frame_bytes);
	return true;
}

static bool step_wrapper(struct step *step)
{
	const struct registers *registers = &step->at.cursor.registers;

	if (!step->at.cursor.is_return_address)
		return step_running_method(step);
	/* The one that calls Java enters a virtual thread, whose arguments lie in between. */
	set_caller_above(step, step->stack,
			 step->at.innermost ? registers->value[RSP] + step->blob->frame_bytes
					    : value_of(registers, RBP) + FRAME_END);
	if (!caller_is_plausible(step))
		return step_running_method(step);
	return append_running(step, 0);
}

static bool find_caller_by_size(struct step *step)
{
	uint64_t sp = step->at.cursor.registers.value[RSP];

	if (!step->blob->frame_bytes || !finds_caller_above(step, step->stack, sp))
		return false;
	step->caller.innermost = true;
	return true;
}

/* Most stubs keep rbp, but it is this one's only if it leads to a call to such a stub. */
static bool find_caller_by_rbp(struct step *step)
{
	enum { PUSH_RBP = 0x55 };
	uint64_t fp = value_of(&step->at.cursor.registers, RBP), target;

	if (fp - step->at.cursor.registers.value[RSP] > MAX_STUB_FRAME_BYTES)
		return false;
	set_caller_above(step, step->stack, fp + FRAME_END);
	step->caller.innermost = true;
	return caller_is_plausible(step) &&
	       follows_call(step->frames->vm, step->caller.cursor.registers.pc, &target) &&
	       blob_contains(step->blob, target) &&
	       vm_uint(step->frames->vm, target, 1) == PUSH_RBP;
}

/* For a stub that passes a call or an exception on, by a jump. */
static bool find_caller_at_jump(struct step *step, struct lookahead *ahead, enum arrival arrival)
{
	struct registers *caller = &step->caller.cursor.registers;
	uint64_t sp = value_of(&ahead->registers, RSP),
		 start_sp = step->at.cursor.registers.value[RSP];

	/* On its way to a handler, it has just popped the return address. */
	if (sp > start_sp && step->blob->kind != BLOB_ADAPTER) {
		set_caller(step, word_at(&ahead->stack, sp, -WORD), sp,
			   value_of(&ahead->registers, RBP));
		if (caller_is_plausible(step))
			return true;
	}
	set_caller_on_top(step, ahead);
	if (!caller_is_plausible(step))
		return false;
	if (step->blob->kind != BLOB_ADAPTER || arrival != ARRIVED_COMPUTED)
		return true;
	/* Arguments lie below a compiled caller's sp, which is in r13. Other callers go by rbp. */
	caller->value[RSP] = code_cache_find(&step->frames->code, caller->pc)->kind == BLOB_COMPILED
				     ? MAX(caller->value[RSP], value_of(&ahead->registers, R13))
				     : MAX(caller->value[RSP], start_sp);
	return true;
}

static bool find_caller_ahead(struct step *step)
{
	const struct registers *caller = &step->caller.cursor.registers;
	struct lookahead *ahead = look_ahead(step);

	for (enum arrival arrival; (arrival = lookahead_next(ahead)) != ARRIVED_NOWHERE;) {
		if (arrival != ARRIVED_RETURN) {
			if (find_caller_at_jump(step, ahead, arrival))
				return true;
			continue;
		}
		set_caller_on_top(step, ahead);
		step->caller.innermost = true;
		/* C code calls stubs too. */
		if (caller_is_plausible(step) ||
		    (caller->pc && !code_cache_contains(&step->frames->code, caller->pc)))
			return true;
	}
	return false;
}

/* Stubs are the JVM's plumbing, and are not shown. */
static bool step_stub(struct step *step)
{
	const struct registers *registers = &step->at.cursor.registers;
	bool in_call = step->at.cursor.is_return_address;

	if (in_call && is_return_barrier(step->frames->vm, step->blob, registers->pc)) {
		append_unknown(step);
		set_caller_above(step, step->stack, value_of(registers, RBP) + FRAME_END);
		return true;
	}
	if ((in_call && find_caller_by_size(step)) || find_caller_by_rbp(step))
		return true;
	/* Those that deliver exceptions overwrite their return address, so no path leads back. */
	return find_caller_ahead(step) || find_caller_by_size(step);
}

/* Once it has replaced a compiled frame, the interpreter's new ones hold garbage for a while. */
static bool step_deoptimiser(struct step *step)
{
	if (!step_stub(step))
		return false;

	const struct blob *caller =
		code_cache_find(&step->frames->code, step->caller.cursor.registers.pc);
	return caller && caller->kind == BLOB_COMPILED;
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
