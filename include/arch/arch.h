/*
 * One table for each CPU, chosen at run time from the target's ELF header.
 * docs/architecture.md says how to add one.
 */
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* General registers, by DWARF number. aarch64 has the most: x0 to x30, and sp. */
enum { ARCH_MAX_REGISTERS = 32, SYSCALL_ARGUMENTS = 6 };

struct registers {
	uint64_t pc;
	uint32_t known; /* Bit N: value[N] holds. */
	uint64_t value[ARCH_MAX_REGISTERS];
};

/* A system call in progress. */
struct syscall {
	int64_t number; /* Negative outside any call. */
	uint64_t argument[SYSCALL_ARGUMENTS];
};

/* Where a block of words keeps the registers: a ptrace set, a perf sample or a signal frame. */
struct register_layout {
	uint8_t pc_word;
	uint8_t count;
	uint8_t word[ARCH_MAX_REGISTERS]; /* By DWARF number. */
};

/* The code that a signal handler returns to, which often has no CFI. */
struct signal_trampoline {
	uint8_t code[9];
	uint8_t code_size;
	uint8_t last_offset;	 /* Of the last instruction that finds sp as it was on arrival. */
	uint16_t context_offset; /* From sp on arrival there to the interrupted registers. */
};

struct arch {
	const char *name;
	uint16_t elf_machine;
	uint8_t word_size;
	uint8_t register_count;
	uint8_t sp_register, fp_register;
	uint8_t result_register; /* Of a system call. */

	uint8_t return_column;	/* Where CFI keeps the return address. */
	bool has_link_register; /* A call leaves the return address in `return_column`, unpushed. */
	uint32_t callee_saved;	/* Bit N: a call preserves register N. */
	uint64_t code_mask;	/* Strips pointer authentication from a return address. */

	const struct signal_trampoline *signal_trampolines; /* Ends with a `code_size` of 0. */
	const struct register_layout *signal_context;

	/* Reads NT_PRSTATUS registers, from ptrace or a core file. False if `size` is not ours. */
	bool (*from_regset)(const void *regset, size_t size, struct registers *registers,
			    struct syscall *syscall);
	/*
	 * NULL unless that set lacks the call's number, so that `from_regset` never finds a call.
	 * Then this finds it from the instructions around pc, and says whether it has returned. If
	 * so, its first argument is lost and reads as -1, and it cannot be run again.
	 */
	bool (*syscall_from_code)(struct memory *memory, const struct registers *registers,
				  struct syscall *syscall);
	/* Where a system call's result lies in that set, for mending an interrupted one. */
	size_t regset_result_offset;

	/*
	 * NULL unless calls use a link register, which a new thread inherits without the stack that
	 * goes with it. Whether the last system call would have made one.
	 */
	bool (*follows_clone)(const struct registers *registers);

	/* What to put in `sample_regs_user`, and how to read the values that come back. */
	uint64_t perf_register_mask;
	void (*from_perf)(const uint64_t *values, struct registers *registers);

	/* Reads the first `kernel_words` of the kernel's own struct pt_regs. */
	void (*from_kernel)(const uint64_t *words, struct registers *registers,
			    struct syscall *syscall);
	uint8_t kernel_words, kernel_sp_word;

	/* The registers that /proc/PID/task/TID/syscall reveals. */
	void (*from_syscall)(const struct syscall *syscall, uint64_t sp, uint64_t pc,
			     struct registers *registers);

	/* The kernel's name for a call, such as "epoll_wait"; NULL if it has none. */
	const char *(*syscall_name)(int64_t number);
};

/* NULL for a CPU that wallprof does not know. */
const struct arch *arch_for_machine(uint16_t elf_machine);

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= UINT32_C(1) << number;
}

static inline bool registers_has(const struct registers *registers, unsigned number)
{
	return number < ARCH_MAX_REGISTERS && (registers->known >> number & 1);
}

/* Cuts a value to the width of the CPU's registers. */
static inline uint64_t arch_word(const struct arch *arch, uint64_t value)
{
	return arch->word_size == sizeof(uint32_t) ? (uint32_t)value : value;
}
