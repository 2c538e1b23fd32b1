/* What the decoders of the CPUs share. */
#pragma once

#include "unwind/instruction.h"

#include <string.h>

/* For decode_instruction, which has set the address and the defaults. */
void x86_decode(struct decoder *decoder, const struct code *code, struct instruction *instruction);
void aarch64_decode(const struct code *code, struct instruction *instruction);

static inline void instruction_add(struct instruction *instruction, enum operation operation,
				   unsigned subject, unsigned base, int32_t amount)
{
	instruction->effects[instruction->effect_count++] =
		(struct effect){ (uint8_t)operation, (uint8_t)subject, (uint8_t)base, amount };
}

/* The length of an x86 ModRM byte and all that it brings; 0 if more than `available`. */
size_t x86_modrm_size(const uint8_t *bytes, size_t available);

/* The low `bits` of a value, as a signed number. */
static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* Where the aarch64 instruction at `address` leads, if it is `b` or `bl`; else 0. */
static inline uint64_t aarch64_branch_target(const uint8_t *bytes, uint64_t address, bool *is_call)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	*is_call = word >> 31;
	return (word & 0x7c000000) == 0x14000000
		       ? address + (uint64_t)sign_extend(word, 26) * sizeof(word)
		       : 0;
}
