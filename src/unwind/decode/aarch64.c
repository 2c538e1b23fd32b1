/*
 * aarch64 instructions. Their few fixed layouts tell which register is written more surely than
 * Capstone 4's tables do, and also for extensions that it does not know.
 */
#include "cpu.h"

#include <string.h>

/* Register 31 is sp in some fields and the zero register in others. */
enum { X17 = 17, LR = 30, SP_OR_ZERO, WORD = 8 };

static unsigned field(uint32_t word, unsigned lowest, unsigned bits)
{
	return word >> lowest & ((1U << bits) - 1);
}

static int32_t signed_field(uint32_t word, unsigned lowest, unsigned bits)
{
	return (int32_t)sign_extend(word >> lowest, bits);
}

static bool matches(uint32_t word, uint32_t mask, uint32_t value)
{
	return (word & mask) == value;
}

/* The register in a field where 31 is the zero register. */
static unsigned general(uint32_t word, unsigned lowest)
{
	return field(word, lowest, 5) == SP_OR_ZERO ? REGISTER_NONE : field(word, lowest, 5);
}

static void clobber(struct instruction *out, unsigned number)
{
	if (number != REGISTER_NONE)
		out->clobbers |= UINT32_C(1) << number;
}

static void jump(struct instruction *out, enum flow flow, int32_t instructions)
{
	out->flow = (uint8_t)flow;
	out->target = out->address + (uint64_t)instructions * out->size;
}

static void decode_branch_to_register(uint32_t word, struct instruction *out)
{
	enum { BR, BLR, RET };
	unsigned kind = field(word, 21, 2), to = field(word, 5, 5);

	if (kind == BLR) {
		out->flow = FLOW_CALL;
	} else if (kind == RET) {
		out->flow = FLOW_RETURN;
		if (to != SP_OR_ZERO) /* Which stands for retaa and retab. */
			instruction_add(out, OPERATION_SET, LR, to, 0);
	} else {
		out->flow = to == X17 ? FLOW_RETURN : FLOW_COMPUTED; /* A PLT uses x17. */
	}
}

static void decode_control(uint32_t word, struct instruction *out)
{
	enum { CONDITION_NE = 1 };

	if (matches(word, 0x7c000000, 0x14000000)) { /* b, bl */
		jump(out, word >> 31 ? FLOW_CALL : FLOW_JUMP, signed_field(word, 0, 26));
	} else if (matches(word, 0xff000000, 0x54000000)) { /* b.cond */
		jump(out, FLOW_BRANCH, signed_field(word, 5, 19));
		out->if_different = field(word, 0, 4) == CONDITION_NE;
	} else if (matches(word, 0x7c000000, 0x34000000)) { /* cbz, tbz */
		jump(out, FLOW_BRANCH, signed_field(word, 5, field(word, 25, 1) ? 14 : 19));
	} else if (matches(word, 0xfe000000, 0xd6000000)) {
		decode_branch_to_register(word, out);
	} else if (matches(word, 0xff000000, 0xd4000000)) { /* svc, brk */
		out->flow = matches(word, 0x00e0001f, 1) ? FLOW_SYSCALL : FLOW_TRAP;
	} else if (matches(word, 0xffe00000, 0xd5200000)) { /* mrs */
		clobber(out, general(word, 0));
	} else {
		/* Of the hints, paciasp and autiasp change only bits that are masked anyway. */
		out->is_padding = word == 0xd503201f;
	}
}

static void transfer(struct instruction *out, bool loads, bool is_word, unsigned subject,
		     unsigned base, int32_t offset)
{
	if (is_word)
		instruction_add(out, loads ? OPERATION_LOAD : OPERATION_STORE, subject, base,
				offset);
	else if (loads)
		clobber(out, subject);
}

static void decode_pair(uint32_t word, struct instruction *out)
{
	enum { POST_INDEX = 1, PRE_INDEX = 3 };
	bool is_vector = field(word, 26, 1), loads = field(word, 22, 1);
	unsigned width = field(word, 30, 2), mode = field(word, 23, 2), base = field(word, 5, 5);
	int32_t offset = signed_field(word, 15, 7) * (4 << (is_vector ? width : width / 2));
	int32_t first = mode == POST_INDEX ? 0 : offset;

	if (!is_vector) {
		bool is_word = width == 2 && !(loads && general(word, 0) == base);

		transfer(out, loads, is_word, general(word, 0), base, first);
		transfer(out, loads, is_word, general(word, 10), base, first + WORD);
	}
	if (mode == POST_INDEX || mode == PRE_INDEX)
		instruction_add(out, OPERATION_SET, base, base, offset);
}

static void decode_single(uint32_t word, struct instruction *out)
{
	enum { POST_INDEX = 1, PRE_INDEX = 3 };
	bool is_scaled = field(word, 24, 1);
	unsigned width = field(word, 30, 2), kind = field(word, 22, 2), base = field(word, 5, 5);
	unsigned mode = is_scaled ? 0 : field(word, 10, 2);
	int32_t offset =
		is_scaled ? (int32_t)(field(word, 10, 12) << width) : signed_field(word, 12, 9);

	if (!field(word, 26, 1))
		transfer(out, kind != 0, width == 3 && kind < 2, general(word, 0), base,
			 mode == POST_INDEX ? 0 : offset);
	if (mode == POST_INDEX || mode == PRE_INDEX)
		instruction_add(out, OPERATION_SET, base, base, offset);
}

static void decode_memory(uint32_t word, struct instruction *out)
{
	bool is_vector = field(word, 26, 1);

	if (matches(word, 0x38000000, 0x28000000)) {
		decode_pair(word, out);
	} else if (matches(word, 0x3b000000, 0x39000000) || matches(word, 0x3b200000, 0x38000000)) {
		decode_single(word, out);
	} else if (matches(word, 0xbe800000, 0x0c800000)) { /* ld1 and its kin, with write-back */
		clobber(out, field(word, 5, 5));
	} else if (matches(word, 0x3f000000, 0x08000000)) { /* exclusives, cas */
		clobber(out, general(word, 0));
		clobber(out, general(word, 10));
		clobber(out, general(word, 16));
	} else if (!is_vector &&
		   !matches(word, 0x3be00c00, 0x38200800)) { /* Not an indexed store. */
		clobber(out, general(word, 0));
	}
}

static void decode_data(uint32_t word, struct instruction *out)
{
	unsigned to = field(word, 0, 5), from = field(word, 5, 5);
	bool subtracts = field(word, 30, 1);

	if (matches(word, 0xbf800000, 0x91000000)) { /* add, sub with an immediate */
		int32_t amount = (int32_t)(field(word, 10, 12) << 12 * field(word, 22, 1));

		instruction_add(out, OPERATION_SET, to, from, subtracts ? -amount : amount);
	} else if (matches(word, 0xbfe0fc00, 0x8b206000) && general(word, 16) != REGISTER_NONE) {
		instruction_add(out, subtracts ? OPERATION_SUBTRACT : OPERATION_ADD, to, from,
				(int32_t)field(word, 16, 5));
	} else if (matches(word, 0xffe0ffff, 0xeb2063ff)) { /* cmp sp, xN */
		out->compares_sp = (uint8_t)general(word, 16);
	} else if (matches(word, 0xffe0ffe0, 0xaa0003e0)) { /* mov xN, xM */
		instruction_add(out, OPERATION_SET, general(word, 0), general(word, 16), 0);
	} else if (matches(word, 0x7fe00000, 0x52800000)) { /* movz */
		instruction_add(out, OPERATION_SET, general(word, 0), REGISTER_NONE,
				(int32_t)field(word, 5, 16));
	} else if (matches(word, 0x3f000000, 0x11000000) || matches(word, 0x3fe00000, 0x0b200000) ||
		   (matches(word, 0x1f800000, 0x12000000) && field(word, 29, 2) != 3)) {
		clobber(out, to); /* The other forms of add, sub and and, which may write sp. */
	} else if (!matches(word, 0x1fe00000, 0x1a400000)) { /* ccmp has flags in that field. */
		clobber(out, general(word, 0));
	}
}

/* Few of these write a general register. */
static void decode_vector(uint32_t word, struct instruction *out)
{
	bool converts =
		matches(word, 0x5f20fc00, 0x1e200000) || matches(word, 0x5f200000, 0x1e000000);
	bool to_vector = field(word, 17, 2) == 1 || field(word, 16, 3) == 7;

	if ((converts && !to_vector) || matches(word, 0xbfe0ec00, 0x0e002c00)) /* umov, smov */
		clobber(out, general(word, 0));
}

/* The PLT's first entry pushes two words, which the resolver that it jumps to takes off again. */
static void decode_plt_exit(const struct code *code, struct instruction *out)
{
	static const uint8_t push[] = { 0xf0, 0x7b, 0xbf, 0xa9 }; /* stp x16, x30, [sp, #-16]! */
	enum { DISTANCE = 16 };
	const uint8_t *bytes = code_span(code, out->address - DISTANCE, sizeof(push));

	if (bytes && !memcmp(bytes, push, sizeof(push)))
		instruction_add(out, OPERATION_SET, SP_OR_ZERO, SP_OR_ZERO, 2 * WORD);
}

void aarch64_decode(const struct code *code, struct instruction *instruction)
{
	uint32_t word;
	const uint8_t *bytes = code_span(code, instruction->address, sizeof(word));

	instruction->size = sizeof(word);
	if (!bytes)
		return;
	memcpy(&word, bytes, sizeof(word));
	instruction->flow = FLOW_NEXT;
	if (matches(word, 0x1c000000, 0x14000000)) {
		decode_control(word, instruction);
		if (word == 0xd61f0220) /* br x17 */
			decode_plt_exit(code, instruction);
	} else if (matches(word, 0x0a000000, 0x08000000)) {
		decode_memory(word, instruction);
	} else if (matches(word, 0x1c000000, 0x10000000) || matches(word, 0x0e000000, 0x0a000000)) {
		decode_data(word, instruction);
	} else if (matches(word, 0x0e000000, 0x0e000000)) {
		decode_vector(word, instruction);
	} else if (matches(word, 0xffa0f800, 0x04205000)) { /* addvl, addpl */
		clobber(instruction, field(word, 0, 5));
	} else if (matches(word, 0xffff0000, 0)) { /* udf */
		instruction->flow = FLOW_TRAP;
		instruction->is_padding = true;
	}
}
