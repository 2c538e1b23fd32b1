#include "cpu.h"

void decode_instruction(struct decoder *decoder, const struct code *code, uint64_t address,
			struct instruction *instruction)
{
	const struct arch *arch = code->arch;

	*instruction = (struct instruction){
		.address = address,
		.size = 1,
		.flow = FLOW_INVALID,
		.compares_sp = REGISTER_NONE,
	};
	if (arch->elf_machine == EM_AARCH64)
		aarch64_decode(code, instruction);
	else
		x86_decode(decoder, code, instruction);

	if (instruction->flow == FLOW_CALL) {
		instruction->clobbers = ~(arch->callee_saved | UINT32_C(1) << arch->sp_register);
	} else if (instruction->flow == FLOW_SYSCALL) {
		instruction->clobbers |= UINT32_C(1) << arch->result_register;
	} else if (instruction->flow == FLOW_RETURN && !arch->has_link_register) {
		instruction_add(instruction, OPERATION_LOAD, arch->return_column, arch->sp_register,
				0);
		instruction_add(instruction, OPERATION_SET, arch->sp_register, arch->sp_register,
				arch->word_size);
	}
}
