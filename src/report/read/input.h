/* A file's bytes, unpacked as they are needed if it is gzipped. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <zlib.h>

struct input {
	gzFile file;
	uint8_t *buffer;
	size_t capacity;
	size_t start, end; /* Of the bytes that are read but not consumed. */
	uint64_t file_size, unpacked_size;
	bool ended;
	bool failed; /* Then it has ended early, and `error` says why. */
	struct error error;
};

/* Takes over the descriptor. */
void input_init(struct input *input, int fd);
void input_deinit(struct input *input);

/* Returns how many bytes are at `input_bytes`: fewer than `wanted` only at the end. */
size_t input_peek(struct input *input, size_t wanted);

/* They last until the next peek. */
static inline const uint8_t *input_bytes(const struct input *input)
{
	return input->buffer + input->start;
}

static inline void input_consume(struct input *input, size_t size)
{
	input->start += size;
}
