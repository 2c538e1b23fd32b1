/* The few BPF instructions that we use, as initialisers. Writing them out spares a second compiler.
 */
#pragma once

#include <linux/bpf.h>

/* A call takes R1 to R5, gives R0 and keeps R6 to R9. The stack lies below FP. */
enum { R0, R1, R2, R3, R6 = 6, R7, R8, R9, FP };

/* clang-format off */
#define INSTRUCTION(code, to, from, offset, value) \
	{ (code), (to), (from), (int16_t)(offset), (int32_t)(value) }
/* clang-format on */

#define SET(to, value) INSTRUCTION(BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, value)
#define MOVE(to, from) INSTRUCTION(BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0)
#define ADD(to, value) INSTRUCTION(BPF_ALU64 | BPF_ADD, to, 0, 0, value)
#define ADD_REGISTER(to, from) INSTRUCTION(BPF_ALU64 | BPF_ADD | BPF_X, to, from, 0, 0)
#define AND(to, value) INSTRUCTION(BPF_ALU64 | BPF_AND, to, 0, 0, value)
#define LOAD(to, base, offset) INSTRUCTION(BPF_LDX | BPF_MEM | BPF_DW, to, base, offset, 0)
#define LOAD_32(to, base, offset) INSTRUCTION(BPF_LDX | BPF_MEM, to, base, offset, 0)
#define STORE(base, offset, from) INSTRUCTION(BPF_STX | BPF_MEM | BPF_DW, base, from, offset, 0)
#define CALL(helper) INSTRUCTION(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper)
#define RETURN INSTRUCTION(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)

/* `test` is JEQ, JNE or JLT, and `count` instructions are skipped, backwards if negative. */
#define SKIP_IF(left, test, value, count) INSTRUCTION(BPF_JMP | BPF_##test, left, 0, count, value)
#define SKIP_IF_SAME(left, right, count) \
	INSTRUCTION(BPF_JMP | BPF_JEQ | BPF_X, left, right, count, 0)

/* The address of the first value in a map. It takes two instructions. */
#define SET_TO_MAP(to, fd) \
	INSTRUCTION(BPF_DW | BPF_IMM, to, BPF_PSEUDO_MAP_VALUE, 0, fd), INSTRUCTION(0, 0, 0, 0, 0)
