/* Instructions of generated code, each decoded once. */
#pragma once

#include "unwind/instruction.h"

/* By DWARF number. */
enum { RBP = 6, RSP = 7, R13 = 13 };

/* An entry of an stb_ds map, by address. It adds what matters only in HotSpot's code. */
struct decoded {
	uint64_t key;
	struct instruction instruction;
	uint8_t jump_register; /* Of `jmp REGISTER`; else REGISTER_NONE. */
	int8_t sp_mask;	       /* Of `and rsp, MASK`; else 0. */
	bool is_poll;	       /* It has the form of a safepoint poll: `test [REGISTER], eax`. */
};

struct code_reader {
	struct decoder decoder;
	struct memory *memory;
};

/* The instruction at `pc`, which is remembered in `*cache`. It lasts until the next call. */
const struct decoded *code_reader_at(struct code_reader *reader, struct decoded **cache,
				     uint64_t pc);
