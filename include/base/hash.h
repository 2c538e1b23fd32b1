/* Hashes for our own tables. They do not resist an attacker. */
#pragma once

#include "base/containers.h"

#include <stdint.h>

/* The quickest: only the high bits of the result are well mixed. */
static inline uint64_t hash_spread(uint64_t value)
{
	return value * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint64_t hash_scramble(uint64_t value)
{
	value = hash_spread(value ^ value >> 31);
	value = (value ^ value >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
	return value ^ value >> 32;
}

/* These stand in for keys, so near values, such as an address and a flag, must not cancel out. */
static inline uint64_t hash_mix(uint64_t first, uint64_t second)
{
	return hash_scramble(hash_scramble(first + 1) ^ second);
}

static inline uint64_t hash_text(const char *text)
{
	return stbds_hash_bytes((void *)text, strlen(text), 0);
}
