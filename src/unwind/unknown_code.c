/* Such code may be replaced at any time, so nothing about it is cached. */
#include "unknown_code.h"

#include "base/alloc.h"

/* Enough to reach a return from most places, and about 0.1 ms of decoding at worst. */
enum { WINDOW_SIZE = 512 };

/* A register that holds something else is seldom this close above sp. */
enum { MAX_FRAME_SIZE = 1 << 20 };

static bool leave_by_decoding(struct decoder *decoder, const struct snapshot *snapshot,
			      struct unwind_cursor *cursor, struct obstacle *obstacle)
{
	uint8_t window[WINDOW_SIZE];
	uint64_t pc = cursor->registers.pc;
	struct code code = {
		.arch = snapshot->arch,
		.bytes = window,
		.address = pc,
		.size = snapshot->memory->read(snapshot->memory, pc, window, sizeof(window)),
	};
	struct position position = { &code, pc, cursor->is_return_address };
	CLEANUP(rule_deinit) struct rule rule = { 0 };

	return decode_to_return(decoder, &position, true, &rule) &&
	       rule_apply(&rule, snapshot, cursor, obstacle);
}

/* fp points at a record of the caller's fp and the return address. */
static bool leave_by_fp(const struct snapshot *snapshot, struct unwind_cursor *cursor,
			struct obstacle *obstacle)
{
	const struct arch *arch = snapshot->arch;
	struct registers *registers = &cursor->registers;
	uint64_t fp, caller_fp, pc;

	if (!register_get(registers, arch->fp_register, &fp, obstacle))
		return false;
	obstacle->end = UNWIND_NO_RULE;
	if (fp % arch->word_size || fp - registers->value[arch->sp_register] > MAX_FRAME_SIZE ||
	    !word_get(snapshot, fp, &caller_fp, obstacle) ||
	    !word_get(snapshot, fp + arch->word_size, &pc, obstacle))
		return false;
	registers->pc = pc & arch->code_mask;
	registers->known = 0;
	registers_set(registers, arch->fp_register, caller_fp);
	registers_set(registers, arch->sp_register, fp + UINT64_C(2) * arch->word_size);
	/* On aarch64 the record may be anywhere in the frame, so that is only a lower bound. */
	if (arch->has_link_register)
		registers->known &= ~(UINT32_C(1) << arch->sp_register);
	cursor->is_return_address = true;
	return true;
}

/*
 * Code that keeps no frame pointer leaves an ancestor's in place, and following that would skip a
 * frame. If the record's return address follows a direct call, the record is a binary's function's.
 */
static bool may_call_unknown_code(const struct arch *arch, const struct location *caller)
{
	struct code code = { .arch = arch, .binary = caller->binary };
	uint64_t callee;

	return code_follows_call(&code, caller->file_vaddr, &callee) && !callee;
}

bool unknown_code_leave(struct decoder *decoder, struct address_space *space,
			const struct snapshot *snapshot, struct unwind_cursor *cursor,
			struct obstacle *obstacle)
{
	struct unwind_cursor caller = *cursor;
	struct location location;
	struct obstacle ignored;
	bool has_record = leave_by_fp(snapshot, &caller, obstacle) &&
			  address_space_locate(space, caller.registers.pc, &location) &&
			  location.mapping->executable;

	/* Decoding is dear, so it is kept for prologues and for the way back into a binary. */
	if ((!has_record || location.binary || !cursor->is_return_address) &&
	    leave_by_decoding(decoder, snapshot, cursor, &ignored))
		return true;
	if (!has_record || (location.binary && !may_call_unknown_code(snapshot->arch, &location)))
		return false;
	*cursor = caller;
	return true;
}
