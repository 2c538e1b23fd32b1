/* Machine code, wherever it lies, and what its bytes tell without a decoder. It is untrusted. */
#pragma once

#include "arch/arch.h"
#include "binary/binary.h"

struct code {
	const struct arch *arch;
	struct binary *binary; /* Addresses are then file_vaddrs. If NULL, the code is: */
	const uint8_t *bytes;
	uint64_t address;
	size_t size;
};

/* The bytes at an address, and how many follow; NULL if there are none. */
const uint8_t *code_bytes(const struct code *code, uint64_t address, size_t *available);

/* The `size` bytes at an address; NULL unless all are there. */
const uint8_t *code_span(const struct code *code, uint64_t address, size_t size);

/* The extent of the function around an address, if symbols or CFI give it. */
bool code_function_range(const struct code *code, uint64_t address, uint64_t *start, uint64_t *end);

/*
 * Whether a call instruction ends at an address. `callee` gets the target of a direct call, and 0
 * for another.
 */
bool code_follows_call(const struct code *code, uint64_t address, uint64_t *callee);

/* The signal trampoline that an address is in, or NULL. A return address is only ever its start. */
const struct signal_trampoline *code_signal_trampoline(const struct code *code, uint64_t address,
						       bool is_return_address);
