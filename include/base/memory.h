/* Another address space's bytes: a live process's, a core file's, or a copy of either. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Implementations embed this as their first member. */
struct memory {
	/* Returns how many bytes from `address` on could be read, at most `size`. */
	size_t (*read)(struct memory *memory, uint64_t address, void *buffer, size_t size);
};

/* Reads all of `size` bytes, or fails. */
static inline bool memory_read(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	return memory->read(memory, address, buffer, size) == size;
}

/* Reads a little-endian unsigned integer of up to 8 bytes. */
static inline bool memory_read_uint(struct memory *memory, uint64_t address, size_t size,
				    uint64_t *value)
{
	*value = 0;
	return memory_read(memory, address, value, size);
}

/* The same, as 0 on failure: pointers can then be followed first, and their end checked. */
static inline uint64_t memory_uint(struct memory *memory, uint64_t address, size_t size)
{
	uint64_t value;

	return memory_read_uint(memory, address, size, &value) ? value : 0;
}
