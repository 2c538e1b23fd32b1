/*
 * A gzipped pprof file, written a piece at a time. Protobuf merges messages that follow one
 * another, so each piece is a Profile of its own, and the whole is never in memory.
 */
#pragma once

#include "profile.pb-c.h"

#include <stdio.h>
#include <zlib.h>

struct encoder {
	FILE *out;
	z_stream deflater;
	uint8_t *pending; /* Bytes that are not compressed yet. */
	struct string_entry *strings;
};

void encoder_init(struct encoder *encoder, FILE *out);

/* Ends the file. */
void encoder_deinit(struct encoder *encoder);

void encoder_put(struct encoder *encoder, const Pprof__Profile *piece);

/* The index of `text` in the string table, which gains it if need be. */
uint64_t encoder_string(struct encoder *encoder, const char *text);

/* `ENCODE(encoder, .period = 1)` puts a Profile that has just those fields. */
#define ENCODE(encoder, ...) encoder_put(encoder, &MESSAGE(Profile, profile, __VA_ARGS__))

#define MESSAGE(Type, type, ...)                                                         \
	((Pprof__##Type){ .base = PROTOBUF_C_MESSAGE_INIT(&pprof__##type##__descriptor), \
			  __VA_ARGS__ })
