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

/* Takes such an integer off the front. False if too few bytes are left. */
static inline bool bytes_take_uint(struct bytes *bytes, size_t size, uint64_t *value)
{
	*value = bytes_uint(*bytes, 0, size);
	if (size > bytes->size)
		return false;
	*bytes = bytes_from(*bytes, size);
	return true;
}

/*
 * Takes an unsigned LEB128 number: seven bits a byte, low ones first. False if it has no end within
 * bounds or ten bytes; what there was of it is taken all the same.
 */
static inline bool bytes_take_varint(struct bytes *bytes, uint64_t *value)
{
	uint64_t byte;

	*value = 0;
	for (unsigned shift = 0; shift < 64 && bytes_take_uint(bytes, 1, &byte); shift += 7) {
		*value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

/* A signed number that is stored as 0, -1, 1, -2 and so on, in two's complement. */
static inline uint64_t zigzag_decode(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

/* The string at an offset; empty unless it ends within bounds. */
static inline const char *bytes_string(struct bytes bytes, uint64_t offset)
{
	bytes = bytes_from(bytes, offset);
	if (!bytes.data || !memchr(bytes.data, 0, MIN(bytes.size, MAX_STRING_SIZE)))
		return "";
	return (const char *)bytes.data;
}
