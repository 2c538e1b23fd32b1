/* What the CPUs' tables share. */
#pragma once

#include "arch/arch.h"

extern const struct arch arch_x86_64, arch_i386, arch_aarch64;

const char *x86_64_syscall_name(int64_t number);
const char *i386_syscall_name(int64_t number);
const char *aarch64_syscall_name(int64_t number);

/* Word `index` of a block that need not be aligned. */
uint64_t block_word(const void *block, size_t word_size, size_t index);

/* Sets every register. */
void registers_from_block(const struct register_layout *layout, const void *block, size_t word_size,
			  struct registers *registers);

/* Copy a call's arguments out of, and into, the registers that `carriers` lists. */
void arguments_from_registers(const uint8_t *carriers, const struct registers *registers,
			      struct syscall *syscall);
void registers_from_arguments(const struct arch *arch, const uint8_t *carriers,
			      const struct syscall *syscall, uint64_t sp, uint64_t pc,
			      struct registers *registers);
