#include "tables.h"

#include "base/alloc.h"

#include <string.h>

const struct arch *arch_for_machine(uint16_t elf_machine)
{
	static const struct arch *const known[] = { &arch_x86_64, &arch_i386, &arch_aarch64 };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i]->elf_machine == elf_machine)
			return known[i];
	return NULL;
}

uint64_t block_word(const void *block, size_t word_size, size_t index)
{
	uint64_t value = 0;

	memcpy(&value, (const char *)block + index * word_size, word_size);
	return value;
}

void registers_from_block(const struct register_layout *layout, const void *block, size_t word_size,
			  struct registers *registers)
{
	*registers = (struct registers){ .pc = block_word(block, word_size, layout->pc_word) };
	for (unsigned i = 0; i < layout->count; i++)
		registers_set(registers, i, block_word(block, word_size, layout->word[i]));
}

void arguments_from_registers(const uint8_t *carriers, const struct registers *registers,
			      struct syscall *syscall)
{
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		syscall->argument[i] = registers->value[carriers[i]];
}

void registers_from_arguments(const struct arch *arch, const uint8_t *carriers,
			      const struct syscall *syscall, uint64_t sp, uint64_t pc,
			      struct registers *registers)
{
	*registers = (struct registers){ .pc = arch_word(arch, pc) };
	registers_set(registers, arch->sp_register, arch_word(arch, sp));
	/* A thread that is blocked in a page fault shows no arguments. */
	if (syscall->number < 0)
		return;
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		registers_set(registers, carriers[i], arch_word(arch, syscall->argument[i]));
}
