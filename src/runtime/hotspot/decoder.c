#include "decoder.h"

#include "base/containers.h"

enum { MAX_INSTRUCTION_BYTES = 15, REX_HIGH_REGISTER = 0x41 };

static uint8_t jump_register(const uint8_t *opcode, bool is_high)
{
	static const uint8_t dwarf_numbers[] = { 0, 2, 1, 3, RSP, RBP, 4, 5 };

	if (opcode[0] != 0xff || (opcode[1] & 0xf8) != 0xe0)
		return REGISTER_NONE;
	return is_high ? 8 + (opcode[1] & 7) : dwarf_numbers[opcode[1] & 7];
}

static struct decoded decode(struct code_reader *reader, uint64_t pc)
{
	uint8_t bytes[MAX_INSTRUCTION_BYTES] = { 0 };
	struct code code = {
		.arch = arch_for_machine(EM_X86_64),
		.bytes = bytes,
		.address = pc,
		.size = reader->memory->read(reader->memory, pc, bytes, sizeof bytes),
	};
	bool is_high = bytes[0] == REX_HIGH_REGISTER;
	const uint8_t *opcode = bytes + is_high;
	struct decoded decoded = {
		.key = pc,
		.jump_register = jump_register(opcode, is_high),
		.sp_mask = (int8_t)(memcmp(bytes, "\x48\x83\xe4", 3) ? 0 : bytes[3]),
		.is_poll = opcode[0] == 0x85 && opcode[1] < 8,
	};

	decode_instruction(&reader->decoder, &code, pc, &decoded.instruction);
	return decoded;
}

const struct decoded *code_reader_at(struct code_reader *reader, struct decoded **cache,
				     uint64_t pc)
{
	const struct decoded *known = hmgetp_null(*cache, pc);

	if (known)
		return known;

	struct decoded decoded = decode(reader, pc);
	hmputs(*cache, decoded);
	return &(*cache)[hmlen(*cache) - 1];
}
