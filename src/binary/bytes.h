/* Bounds-checked views of untrusted bytes. What is out of bounds reads as empty, or as 0. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

/* Template-heavy C++ has names of some kilobytes. */
enum { MAX_STRING_SIZE = 64 * 1024 };

struct bytes {
	const uint8_t *data;
	size_t size;
};

static inline struct bytes bytes_from(struct bytes bytes, uint64_t offset)
{
	if (offset >= bytes.size)
		return (struct bytes){ 0 };
	return (struct bytes){ bytes.data + offset, bytes.size - offset };
}

static inline struct bytes bytes_slice(struct bytes bytes, uint64_t offset, uint64_t size)
{
	bytes = bytes_from(bytes, offset);
	return size <= bytes.size ? (struct bytes){ bytes.data, size } : (struct bytes){ 0 };
}

static inline bool bytes_copy(struct bytes bytes, uint64_t offset, void *out, size_t size)
{
	bytes = bytes_slice(bytes, offset, size);
	if (bytes.data)
		memcpy(out, bytes.data, size);
	return bytes.data;
}

/* A little-endian integer of up to 8 bytes. */
static inline uint64_t bytes_uint(struct bytes bytes, uint64_t offset, size_t size)
{
	uint64_t value = 0;

	bytes_copy(bytes, offset, &value, size);
	return value;
}

static inline uint32_t bytes_u32(struct bytes bytes, uint64_t offset)
{
	return (uint32_t)bytes_uint(bytes, offset, sizeof(uint32_t));
}

/* Takes an unsigned LEB128 number off the front. */
static inline uint64_t bytes_take_leb128(struct bytes *bytes)
{
	uint64_t value = 0, byte = 0x80;

	for (unsigned shift = 0; shift < 64 && byte & 0x80; shift += 7) {
		byte = bytes_uint(*bytes, 0, 1);
		value |= (byte & 0x7f) << shift;
		*bytes = bytes_from(*bytes, 1);
	}
	return value;
}

/* The string at an offset; empty unless it ends within bounds. */
static inline const char *bytes_string(struct bytes bytes, uint64_t offset)
{
	bytes = bytes_from(bytes, offset);
	if (!bytes.data || !memchr(bytes.data, 0, MIN(bytes.size, MAX_STRING_SIZE)))
		return "";
	return (const char *)bytes.data;
}

/* A member of the Elf32_ or Elf64_ structure that starts `bytes`. */
#define ELF_FIELD(bytes, word_size, type, member)                             \
	((word_size) == 8 ? bytes_uint(bytes, offsetof(Elf64_##type, member), \
				       sizeof((Elf64_##type){ 0 }.member))    \
			  : bytes_uint(bytes, offsetof(Elf32_##type, member), \
				       sizeof((Elf32_##type){ 0 }.member)))

#define ELF_SIZEOF(word_size, type) ((word_size) == 8 ? sizeof(Elf64_##type) : sizeof(Elf32_##type))
