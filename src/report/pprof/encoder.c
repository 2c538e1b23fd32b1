#include "encoder.h"

#include "base/containers.h"
#include "profile/profile.h"

#include <string.h>

enum {
	CHUNK_BYTES = 64 << 10,
	GZIP_WINDOW_BITS = 16 + MAX_WBITS,
	MEMORY_LEVEL = 8, /* zlib's default. */
};

void encoder_init(struct encoder *encoder, FILE *out)
{
	*encoder = (struct encoder){ .out = out };
	/* A long run compresses its recording again and again, beside a busy target. */
	if (deflateInit2(&encoder->deflater, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
			 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		xmalloc_failed(0);
	sh_new_arena(encoder->strings);
	encoder_string(encoder, "");
}

static void compress_pending(struct encoder *encoder, int flush)
{
	z_stream *deflater = &encoder->deflater;
	uint8_t chunk[CHUNK_BYTES];

	deflater->next_in = encoder->pending;
	deflater->avail_in = (uInt)arrlenu(encoder->pending);
	do {
		deflater->next_out = chunk;
		deflater->avail_out = sizeof chunk;
		deflate(deflater, flush);
		fwrite(chunk, 1, sizeof chunk - deflater->avail_out, encoder->out);
	} while (!deflater->avail_out);
	array_clear(encoder->pending);
}

void encoder_deinit(struct encoder *encoder)
{
	compress_pending(encoder, Z_FINISH);
	deflateEnd(&encoder->deflater);
	arrfree(encoder->pending);
	shfree(encoder->strings);
}

void encoder_put(struct encoder *encoder, const Pprof__Profile *piece)
{
	size_t size = pprof__profile__get_packed_size(piece);

	pprof__profile__pack(piece, arraddnptr(encoder->pending, size));
	if (arrlen(encoder->pending) >= CHUNK_BYTES)
		compress_pending(encoder, Z_NO_FLUSH);
}

uint64_t encoder_string(struct encoder *encoder, const char *text)
{
	ptrdiff_t index = shgeti(encoder->strings, text);

	if (index < 0) {
		ProtobufCBinaryData bytes = { strlen(text), (uint8_t *)text };

		index = shlen(encoder->strings);
		shputs(encoder->strings, (struct string_entry){ (char *)text });
		ENCODE(encoder, .n_strings = 1, .strings = &bytes);
	}
	return (uint64_t)index;
}
