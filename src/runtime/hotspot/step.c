#include "step.h"

#include "base/containers.h"

#include <string.h>

enum { FAR_CALL_BYTES = 13 };

uint64_t register_or_zero(const struct registers *registers, unsigned number)
{
	return registers_has(registers, number) ? registers->value[number] : 0;
}

void step_append(struct step *step, frame_id frame)
{
	const struct registers *registers = &step->at.cursor.registers;
	struct backtrace_frame entry = { registers->pc, registers->value[RSP], .named = frame };

	arrput(step->trace->frames, entry);
}

void step_append_unknown(struct step *step)
{
	step_append(step, runtime_unknown_frame(step->frames->vm->host, FRAME_JAVA));
}

void step_set_caller(struct step *step, uint64_t pc, uint64_t sp, uint64_t fp)
{
	step->caller = (struct position){ .cursor = caller_cursor(pc, sp, fp) };
}

void step_set_caller_above(struct step *step, struct memory *stack, uint64_t sp)
{
	step_set_caller(step, word_at(stack, sp, -WORD), sp,
			word_at(stack, sp, -2 * (int64_t)WORD));
}

bool pc_follows_call(const struct vm *vm, uint64_t pc, uint64_t *target)
{
	uint8_t bytes[FAR_CALL_BYTES];
	struct code code = { .arch = vm->host->target->arch,
			     .bytes = bytes,
			     .address = pc - sizeof bytes,
			     .size = sizeof bytes };

	*target = 0;
	if (!memory_read(vm->host->memory, code.address, bytes, sizeof bytes))
		return false;
	/* mov r10, TARGET; call r10 */
	if (memcmp(bytes, "\x49\xba", 2) != 0 || memcmp(bytes + 10, "\x41\xff\xd2", 3) != 0)
		return code_follows_call(&code, pc, target);
	memcpy(target, bytes + 2, sizeof *target);
	return true;
}

bool blob_is_deopt_handler(const struct blob *blob, uint64_t pc)
{
	return pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1];
}

bool blob_is_return_barrier(const struct vm *vm, const struct blob *blob, uint64_t pc)
{
	enum { LOAD_RSP_FROM_THREAD = 0xa78b49 }; /* mov rsp, [r15 + ...] */

	return blob->kind == BLOB_STUB && vm_uint(vm, pc, 3) == LOAD_RSP_FROM_THREAD;
}

static bool is_return_address(struct frames *frames, uint64_t pc)
{
	const struct blob *blob = code_cache_find(&frames->code, pc);
	uint64_t target;

	return blob &&
	       (blob->kind == BLOB_INTERPRETER || blob_has_safepoint(blob, pc) ||
		blob_is_deopt_handler(blob, pc) || pc_follows_call(frames->vm, pc, &target) ||
		blob_is_return_barrier(frames->vm, blob, pc));
}

bool step_caller_is_plausible(struct step *step)
{
	return is_return_address(step->frames, step->caller.cursor.registers.pc);
}

struct lookahead *step_look_ahead(struct step *step)
{
	struct frames *frames = step->frames;

	lookahead_start(&frames->ahead, &frames->reader, step->blob, step->stack,
			&step->at.cursor.registers);
	return &frames->ahead;
}

void step_set_caller_on_top(struct step *step, struct lookahead *ahead)
{
	uint64_t sp = register_or_zero(&ahead->registers, RSP);

	step_set_caller(step, word_at(&ahead->stack, sp, 0), sp + WORD,
			register_or_zero(&ahead->registers, RBP));
}

bool step_try_caller_above(struct step *step, struct memory *stack, uint64_t sp)
{
	step_set_caller_above(step, stack, sp + step->blob->frame_bytes);
	return step_caller_is_plausible(step);
}
