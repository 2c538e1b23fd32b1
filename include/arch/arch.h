/* One table for each CPU, chosen at run time from the target's ELF header. */
#pragma once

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

struct arch {
	const char *name;
	uint16_t elf_machine;
	uint8_t word_size;
	uint8_t sp_register, fp_register;
	uint8_t result_register; /* Of a system call. */

	/* Reads NT_PRSTATUS registers, from ptrace or a core file. False if `size` is not ours. */
	bool (*from_regset)(const void *regset, size_t size, struct registers *registers,
			    struct syscall *syscall);
	/* Where a system call's result lies in that set, for mending an interrupted one. */
	size_t regset_result_offset;

	/* What to put in `sample_regs_user`, and how to read the values that come back. */
	uint64_t perf_register_mask;
	void (*from_perf)(const uint64_t *values, struct registers *registers);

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
