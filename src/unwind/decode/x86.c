/* x86-64 and i386 instructions, through Capstone. */
#include "cpu.h"

#include "base/alloc.h"

#include <capstone.h>
#include <string.h>

/* Each register's names, widest first, in the order of x86-64's DWARF numbers. */
static const uint16_t names[][5] = {
	{ X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH },
	{ X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH },
	{ X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH },
	{ X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH },
	{ X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL },
	{ X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL },
	{ X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL },
	{ X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL },
	{ X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B },
	{ X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B },
	{ X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B },
	{ X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B },
	{ X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B },
	{ X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B },
	{ X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B },
	{ X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B },
};

/* i386's DWARF numbers for the first eight. */
static const uint8_t narrow_numbers[] = { 0, 2, 1, 3, 6, 7, 5, 4 };

struct decoding {
	const struct code *code;
	const cs_insn *raw;
	const cs_x86_op *operands;
	struct instruction *out;
	int32_t word;
	unsigned sp, fp;
};

/* The DWARF number of the general register that `name` is, or is part of; else REGISTER_NONE. */
static unsigned number_of(const struct decoding *decoding, unsigned name)
{
	bool is_wide = decoding->word == sizeof(uint64_t);
	size_t count = is_wide ? ARRAY_SIZE(names) : ARRAY_SIZE(narrow_numbers);

	for (unsigned i = 0; name != X86_REG_INVALID && i < count; i++)
		for (size_t j = 0; j < ARRAY_SIZE(names[i]); j++)
			if (names[i][j] == name)
				return is_wide ? i : narrow_numbers[i];
	return REGISTER_NONE;
}

static uint32_t bit_of(const struct decoding *decoding, unsigned name)
{
	unsigned number = number_of(decoding, name);

	return number == REGISTER_NONE ? 0 : UINT32_C(1) << number;
}

/* The register that an operand is, if it is at least `size` bytes of it. */
static unsigned register_of(const struct decoding *decoding, const cs_x86_op *operand, int32_t size)
{
	return operand->type == X86_OP_REG && operand->size >= size
		       ? number_of(decoding, operand->reg)
		       : REGISTER_NONE;
}

/* The register of an operand that is a register plus a displacement. */
static unsigned base_of(const struct decoding *decoding, const cs_x86_op *operand)
{
	bool is_plain = operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID &&
			operand->mem.segment == X86_REG_INVALID &&
			decoding->raw->detail->x86.addr_size == decoding->word;

	return is_plain ? number_of(decoding, operand->mem.base) : REGISTER_NONE;
}

static bool add(const struct decoding *decoding, enum operation operation, unsigned subject,
		unsigned base, int64_t amount)
{
	instruction_add(decoding->out, operation, subject, base, (int32_t)amount);
	return true;
}

static bool push(const struct decoding *decoding, unsigned subject)
{
	decoding->out->is_push = true;
	add(decoding, OPERATION_STORE, subject, decoding->sp, -decoding->word);
	return add(decoding, OPERATION_SET, decoding->sp, decoding->sp, -decoding->word);
}

static bool pop(const struct decoding *decoding, unsigned subject)
{
	add(decoding, OPERATION_LOAD, subject, decoding->sp, 0);
	return subject == decoding->sp ||
	       add(decoding, OPERATION_SET, decoding->sp, decoding->sp, decoding->word);
}

static bool move(const struct decoding *decoding, unsigned to, unsigned from)
{
	const cs_x86_op *destination = &decoding->operands[0], *source = &decoding->operands[1];
	unsigned zero_extended = register_of(decoding, destination, sizeof(uint32_t));
	unsigned base;

	if (to != REGISTER_NONE && from != REGISTER_NONE)
		return add(decoding, OPERATION_SET, to, from, 0);
	if (zero_extended != REGISTER_NONE && source->type == X86_OP_IMM)
		return source->imm >= 0 && source->imm <= INT32_MAX &&
		       add(decoding, OPERATION_SET, zero_extended, REGISTER_NONE, source->imm);
	if (to != REGISTER_NONE && (base = base_of(decoding, source)) != REGISTER_NONE)
		return add(decoding, OPERATION_LOAD, to, base, source->mem.disp);
	return (base = base_of(decoding, destination)) != REGISTER_NONE &&
	       add(decoding, OPERATION_STORE, from, base, destination->mem.disp);
}

static bool arithmetic(const struct decoding *decoding, unsigned to, unsigned from, bool subtracts)
{
	const cs_x86_op *source = &decoding->operands[1];

	if (to == REGISTER_NONE)
		return false;
	if (source->type == X86_OP_IMM)
		return add(decoding, OPERATION_SET, to, to, subtracts ? -source->imm : source->imm);
	return from != REGISTER_NONE &&
	       add(decoding, subtracts ? OPERATION_SUBTRACT : OPERATION_ADD, to, to, from);
}

/* False for an instruction whose results are not followed. */
static bool describe_data(const struct decoding *decoding)
{
	const cs_x86_op *operands = decoding->operands;
	size_t count = decoding->raw->detail->x86.op_count;
	unsigned to =
		count > 0 ? register_of(decoding, &operands[0], decoding->word) : REGISTER_NONE;
	unsigned from =
		count > 1 ? register_of(decoding, &operands[1], decoding->word) : REGISTER_NONE;

	switch (decoding->raw->id) {
	case X86_INS_NOP:
		return decoding->out->is_padding = true;
	case X86_INS_PUSH:
	case X86_INS_PUSHFD:
	case X86_INS_PUSHFQ:
		return push(decoding, to);
	case X86_INS_POP:
	case X86_INS_POPFD:
	case X86_INS_POPFQ:
		return pop(decoding, to);
	case X86_INS_LEAVE:
		add(decoding, OPERATION_SET, decoding->sp, decoding->fp, 0);
		return pop(decoding, decoding->fp);
	case X86_INS_MOV:
		return move(decoding, to, from);
	case X86_INS_LEA:
		from = base_of(decoding, &operands[1]);
		if (to == REGISTER_NONE || from == REGISTER_NONE)
			return false;
		decoding->out->is_padding = to == from && !operands[1].mem.disp;
		return add(decoding, OPERATION_SET, to, from, operands[1].mem.disp);
	case X86_INS_ADD:
	case X86_INS_SUB:
		return arithmetic(decoding, to, from, decoding->raw->id == X86_INS_SUB);
	case X86_INS_CMP:
		if (to == decoding->sp || from == decoding->sp)
			decoding->out->compares_sp = (uint8_t)(to == decoding->sp ? from : to);
		return true;
	case X86_INS_TEST:
		return true;
	default:
		return false;
	}
}

/* i386 code learns its own address by a call to the next instruction, or to a thunk. */
static void describe_call(const struct decoding *decoding)
{
	const cs_x86_op *operand = decoding->operands;
	struct instruction *out = decoding->out;
	const uint8_t *callee = NULL;

	if (operand->type == X86_OP_IMM && decoding->word == sizeof(uint32_t))
		callee = code_span(decoding->code, (uint32_t)operand->imm, 4);
	if (callee && (uint32_t)operand->imm == instruction_end(out)) {
		push(decoding, REGISTER_NONE);
	} else if (callee && callee[0] == 0x8b && (callee[1] & 0xc7) == 0x04 && callee[2] == 0x24 &&
		   callee[3] == 0xc3) { /* mov (%esp), REGISTER; ret */
		out->clobbers = UINT32_C(1) << (callee[1] >> 3);
	} else if (operand->type == X86_OP_MEM && operand->mem.segment == X86_REG_GS) {
		out->flow = FLOW_SYSCALL; /* Through the vDSO. */
	} else {
		out->flow = FLOW_CALL;
		out->target = operand->type == X86_OP_IMM ? (uint64_t)operand->imm : 0;
	}
}

static enum flow jump_flow(const struct decoding *decoding)
{
	const cs_x86_op *operand = decoding->operands;

	if (operand->type == X86_OP_IMM) {
		decoding->out->target = (uint64_t)operand->imm;
		decoding->out->if_different = decoding->raw->id == X86_INS_JNE;
		return decoding->raw->id == X86_INS_JMP ? FLOW_JUMP : FLOW_BRANCH;
	}
	/* A table needs an index, so this one is a pointer to a function. */
	if (operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID &&
	    (operand->mem.base == X86_REG_RIP || operand->mem.base == X86_REG_EBX ||
	     operand->mem.base == X86_REG_INVALID))
		return FLOW_RETURN;
	return FLOW_COMPUTED;
}

/* False for an instruction that simply goes on to the next. */
static bool describe_flow(const struct decoding *decoding, csh handle)
{
	struct instruction *out = decoding->out;

	switch (decoding->raw->id) {
	case X86_INS_CALL:
		describe_call(decoding);
		return true;
	case X86_INS_RET:
		out->flow = FLOW_RETURN;
		return true;
	case X86_INS_SYSCALL:
		out->clobbers = bit_of(decoding, X86_REG_RCX) | bit_of(decoding, X86_REG_R11);
		out->flow = FLOW_SYSCALL;
		return true;
	case X86_INS_SYSENTER:
	case X86_INS_INT:
		out->flow = decoding->raw->id == X86_INS_INT && decoding->operands->imm == 3
				    ? FLOW_TRAP
				    : FLOW_SYSCALL;
		return true;
	case X86_INS_INT3:
	case X86_INS_HLT:
	case X86_INS_UD2:
		out->is_padding = decoding->raw->id == X86_INS_INT3;
		out->flow = FLOW_TRAP;
		return true;
	case X86_INS_ENTER: /* Capstone does not say that it moves sp. */
		out->flow = FLOW_INVALID;
		return true;
	default:
		if (!cs_insn_group(handle, decoding->raw, X86_GRP_JUMP) &&
		    !cs_insn_group(handle, decoding->raw, X86_GRP_BRANCH_RELATIVE))
			return false;
		out->flow = (uint8_t)jump_flow(decoding);
		return true;
	}
}

static void describe_clobbers(const struct decoding *decoding, csh handle)
{
	cs_regs read, written;
	uint8_t read_count, written_count = 0;

	cs_regs_access(handle, decoding->raw, read, &read_count, written, &written_count);
	for (size_t i = 0; i < written_count; i++)
		decoding->out->clobbers |= bit_of(decoding, written[i]);
	/* Its tables miss some destinations. */
	if (decoding->raw->detail->x86.op_count > 1 && decoding->operands->type == X86_OP_REG)
		decoding->out->clobbers |= bit_of(decoding, decoding->operands->reg);
}

/*
 * The length of an instruction that is newer than Capstone may be; 0 if it is of no such family.
 * These are the vector instructions (VEX, EVEX) and the shadow stack's, which leave sp alone.
 */
static size_t recent_size(const uint8_t *bytes, size_t available)
{
	enum { LONGEST_HEAD = 5, MAP_0F = 1, MAP_0F3A = 3 };
	size_t head; /* Up to and including the opcode. */
	unsigned map = MAP_0F;

	if (available <= LONGEST_HEAD)
		return 0;
	if (bytes[0] == 0x62 || bytes[0] == 0xc4) {
		head = bytes[0] == 0x62 ? 5 : 4;
		map = bytes[1] & 7;
	} else if (bytes[0] == 0xc5) {
		head = 3;
	} else if (bytes[0] == 0xf3 || bytes[0] == 0x0f) {
		head = bytes[0] == 0x0f ? 2 : (bytes[1] & 0xf0) == 0x40 ? 4 : 3;
		if (bytes[head - 2] != 0x0f)
			return 0;
	} else {
		return 0;
	}

	unsigned opcode = bytes[head - 1];
	bool has_immediate =
		map == MAP_0F3A || (map == MAP_0F && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 ||
						      (opcode >= 0xc4 && opcode <= 0xc6)));
	size_t modrm = x86_modrm_size(bytes + head, available - head);

	return modrm ? head + modrm + has_immediate : 0;
}

static bool open_capstone(struct decoder *decoder, bool is_wide)
{
	if (decoder->scratch[is_wide])
		return true;
	if (cs_open(CS_ARCH_X86, is_wide ? CS_MODE_64 : CS_MODE_32, &decoder->capstone[is_wide]))
		return false;
	cs_option(decoder->capstone[is_wide], CS_OPT_DETAIL, CS_OPT_ON);
	decoder->scratch[is_wide] = cs_malloc(decoder->capstone[is_wide]);
	return decoder->scratch[is_wide];
}

void decoder_deinit(struct decoder *decoder)
{
	for (size_t i = 0; i < ARRAY_SIZE(decoder->scratch); i++) {
		if (decoder->scratch[i]) {
			cs_free(decoder->scratch[i], 1);
			cs_close(&decoder->capstone[i]);
		}
	}
}

void x86_decode(struct decoder *decoder, const struct code *code, struct instruction *instruction)
{
	const struct arch *arch = code->arch;
	bool is_wide = arch->word_size == sizeof(uint64_t);
	uint64_t address = instruction->address;
	size_t available;
	const uint8_t *bytes = code_bytes(code, address, &available);

	if (!bytes || !open_capstone(decoder, is_wide))
		return;

	csh handle = decoder->capstone[is_wide];
	cs_insn *raw = decoder->scratch[is_wide];
	/* Capstone 4 gets the length of some EVEX instructions wrong. */
	bool is_evex = is_wide && bytes[0] == 0x62;

	if (is_evex || !cs_disasm_iter(handle, &bytes, &available, &address, raw)) {
		size_t size = recent_size(bytes, available);

		if (size) {
			instruction->size = (uint8_t)size;
			instruction->flow = FLOW_NEXT;
			instruction->clobbers =
				~(arch->callee_saved | UINT32_C(1) << arch->sp_register);
		}
		return;
	}

	struct decoding decoding = {
		.code = code,
		.raw = raw,
		.operands = raw->detail->x86.operands,
		.out = instruction,
		.word = arch->word_size,
		.sp = arch->sp_register,
		.fp = arch->fp_register,
	};

	instruction->size = (uint8_t)raw->size;
	instruction->flow = FLOW_NEXT;
	if (!describe_data(&decoding) && !describe_flow(&decoding, handle))
		describe_clobbers(&decoding, handle);
}
