#include "cfi_program.h"

#include <dwarf.h>

enum {
	/* x86-64 and aarch64 number fewer than 150. */
	MAX_REGISTERS = 512,
	/* Compilers remember one state at a time. */
	MAX_REMEMBERED = 64,
	/* The opcodes from here on hold a small operand in their low bits. */
	FIRST_COMPACT = DW_CFA_advance_loc,
};

/* r: a register that gets a rule. n: another LEB128. b: a block. a: an address. 1 to 8: bytes. */
static const char *operands_of(uint8_t opcode)
{
	static const char *const operands[FIRST_COMPACT] = {
		[DW_CFA_set_loc] = "a",
		[DW_CFA_advance_loc1] = "1",
		[DW_CFA_advance_loc2] = "2",
		[DW_CFA_advance_loc4] = "4",
		[DW_CFA_offset_extended] = "rn",
		[DW_CFA_restore_extended] = "r",
		[DW_CFA_undefined] = "r",
		[DW_CFA_same_value] = "r",
		[DW_CFA_register] = "rn",
		[DW_CFA_def_cfa] = "nn",
		[DW_CFA_def_cfa_register] = "n",
		[DW_CFA_def_cfa_offset] = "n",
		[DW_CFA_def_cfa_expression] = "b",
		[DW_CFA_expression] = "rb",
		[DW_CFA_offset_extended_sf] = "rn",
		[DW_CFA_def_cfa_sf] = "nn",
		[DW_CFA_def_cfa_offset_sf] = "n",
		[DW_CFA_val_offset] = "rn",
		[DW_CFA_val_offset_sf] = "rn",
		[DW_CFA_val_expression] = "rb",
		[DW_CFA_MIPS_advance_loc8] = "8",
		[DW_CFA_GNU_args_size] = "n",
		[DW_CFA_GNU_negative_offset_extended] = "rn",
	};

	if (opcode >= FIRST_COMPACT)
		return (opcode & -FIRST_COMPACT) == DW_CFA_offset ? "n" : "";
	return operands[opcode] ?: "";
}

/* False for a register that no CPU has. */
static bool skip_operand(struct bytes *program, char operand, size_t address_size)
{
	uint64_t number = 0;

	if (strchr("rnb", operand))
		bytes_take_varint(program, &number);
	if (operand == 'r')
		return number < MAX_REGISTERS;
	if (operand == 'b')
		*program = bytes_from(*program, number);
	else if (operand != 'n')
		*program = bytes_from(*program,
				      operand == 'a' ? address_size : (size_t)(operand - '0'));
	return true;
}

bool cfi_program_is_tame(struct bytes program, size_t address_size)
{
	size_t remembered = 0;

	while (program.size) {
		uint8_t opcode = program.data[0];

		program = bytes_from(program, 1);
		if (opcode == DW_CFA_remember_state && ++remembered > MAX_REMEMBERED)
			return false;
		if (opcode == DW_CFA_restore_state && remembered)
			remembered--;
		for (const char *operand = operands_of(opcode); *operand; operand++)
			if (!skip_operand(&program, *operand, address_size))
				return false;
	}
	return true;
}
