#include "cpu.h"

#include <string.h>

const uint8_t *code_bytes(const struct code *code, uint64_t address, size_t *available)
{
	if (code->binary)
		return binary_bytes(code->binary, address, available);
	if (address - code->address >= code->size)
		return NULL;
	*available = code->size - (address - code->address);
	return code->bytes + (address - code->address);
}

const uint8_t *code_span(const struct code *code, uint64_t address, size_t size)
{
	size_t available;
	const uint8_t *bytes = code_bytes(code, address, &available);

	return bytes && available >= size ? bytes : NULL;
}

bool code_function_range(const struct code *code, uint64_t address, uint64_t *start, uint64_t *end)
{
	return code->binary && binary_function_range(code->binary, address, start, end);
}

size_t x86_modrm_size(const uint8_t *bytes, size_t available)
{
	enum { INDIRECT, DISP8, DISP32, DIRECT, RM_HAS_SIB = 4, BASE_IS_DISP32 = 5 };

	if (!available)
		return 0;

	unsigned mode = bytes[0] >> 6;
	size_t size = mode != DIRECT && (bytes[0] & 7) == RM_HAS_SIB ? 2 : 1;

	if (size > available)
		return 0;
	if (mode == DISP32 || (mode == INDIRECT && (bytes[size - 1] & 7) == BASE_IS_DISP32))
		size += 4;
	else if (mode == DISP8)
		size += 1;
	return size <= available ? size : 0;
}

static bool x86_follows_call(const struct code *code, uint64_t address, uint64_t *callee)
{
	enum { CALL_DIRECT = 0xe8, DIRECT_SIZE = 5, GROUP_5 = 0xff, CALL = 2, LONGEST = 7 };
	const uint8_t *bytes = code_span(code, address - DIRECT_SIZE, DIRECT_SIZE);

	if (bytes && bytes[0] == CALL_DIRECT) {
		int32_t distance;

		memcpy(&distance, bytes + 1, sizeof(distance));
		*callee = arch_word(code->arch, address + (uint64_t)distance);
		if (!code->binary || code_span(code, *callee, 1))
			return true;
		*callee = 0;
	}
	for (size_t size = 2; size <= LONGEST; size++) {
		bytes = code_span(code, address - size, size);
		if (bytes && bytes[0] == GROUP_5 && (bytes[1] >> 3 & 7) == CALL &&
		    x86_modrm_size(bytes + 1, size - 1) == size - 1)
			return true;
	}
	return false;
}

static bool aarch64_follows_call(const struct code *code, uint64_t address, uint64_t *callee)
{
	uint32_t word;
	const uint8_t *bytes = code_span(code, address - sizeof(word), sizeof(word));

	if (!bytes || address % sizeof(word))
		return false;
	memcpy(&word, bytes, sizeof(word));
	if ((word & 0xfc000000) == 0x94000000) { /* bl */
		*callee = address + (uint64_t)(sign_extend(word, 26) - 1) * sizeof(word);
		return true;
	}
	return (word & 0xfefff000) == 0xd63f0000; /* blr, also with authentication */
}

bool code_follows_call(const struct code *code, uint64_t address, uint64_t *callee)
{
	*callee = 0;
	return code->arch->elf_machine == EM_AARCH64 ? aarch64_follows_call(code, address, callee)
						     : x86_follows_call(code, address, callee);
}

const struct signal_trampoline *code_signal_trampoline(const struct code *code, uint64_t address,
						       bool is_return_address)
{
	const struct signal_trampoline *trampoline = code->arch->signal_trampolines;

	for (; trampoline->code_size; trampoline++) {
		size_t deepest = is_return_address ? 0 : trampoline->last_offset;

		for (size_t depth = 0; depth <= deepest; depth++) {
			const uint8_t *bytes =
				code_span(code, address - depth, trampoline->code_size);

			if (bytes && !memcmp(bytes, trampoline->code, trampoline->code_size))
				return trampoline;
		}
	}
	return NULL;
}
