/* An instruction of any CPU, reduced to what it does to the stack and to the flow of control. */
#pragma once

#include "unwind/code.h"

/* What an instruction or a rule may name, beside the CPU's registers. */
enum {
	REGISTER_CFA = ARCH_MAX_REGISTERS,
	REGISTER_PC, /* Only where the caller's pc is not its return column, as after a signal. */
	REGISTER_NONE,
};

enum flow {
	FLOW_NEXT,
	FLOW_SYSCALL,
	FLOW_CALL,
	FLOW_BRANCH, /* To `target`, or on. */
	/* None of the rest goes on to the next instruction. */
	FLOW_JUMP,
	FLOW_COMPUTED, /* A jump table or a tail call. */
	FLOW_RETURN,   /* Also a jump through the GOT, which leaves just the same. */
	FLOW_TRAP,
	FLOW_INVALID,
};

enum operation {
	OPERATION_SET,	    /* subject = base + amount; with no base, the amount alone. */
	OPERATION_ADD,	    /* subject = base + the register `amount`. */
	OPERATION_SUBTRACT, /* subject = base - the register `amount`. */
	OPERATION_LOAD,	    /* subject = the word at base + amount. */
	OPERATION_STORE,    /* The word at base + amount = subject. */
};

struct effect {
	uint8_t operation;
	uint8_t subject, base; /* Either may be REGISTER_NONE. */
	int32_t amount;
};

/* A pair of loads with write-back has the most. */
enum { MAX_EFFECTS = 3 };

struct instruction {
	uint64_t address, target;
	struct effect effects[MAX_EFFECTS]; /* In order. */
	uint32_t clobbers;		    /* Registers that it writes in any other way. */
	uint8_t effect_count;
	uint8_t size;
	uint8_t flow;	       /* enum flow */
	uint8_t compares_sp;   /* With this register; else REGISTER_NONE. */
	bool if_different : 1; /* The condition of a branch. */
	bool is_padding : 1;
	bool is_push : 1;
};

/* It opens Capstone when first needed. */
struct decoder {
	size_t capstone[2]; /* For 32 and 64 bits. */
	struct cs_insn *scratch[2];
};

void decoder_deinit(struct decoder *decoder);

/* Always yields an instruction, of FLOW_INVALID where there is none. */
void decode_instruction(struct decoder *decoder, const struct code *code, uint64_t address,
			struct instruction *instruction);

static inline bool instruction_goes_on(const struct instruction *instruction)
{
	return instruction->flow < FLOW_JUMP;
}

static inline bool instruction_has_target(const struct instruction *instruction)
{
	return instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP;
}

static inline uint64_t instruction_end(const struct instruction *instruction)
{
	return instruction->address + instruction->size;
}
