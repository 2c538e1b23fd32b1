#include "input.h"

#include "base/containers.h"
#include "bounds.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* Large enough for zlib to unpack straight into it, and small enough to stay in the CPU's cache. */
enum { CHUNK_BYTES = 128 << 10 };

void input_init(struct input *input, int fd)
{
	struct stat status;

	*input = (struct input){ .file = gzdopen(fd, "rb") };
	if (!fstat(fd, &status))
		input->file_size = (uint64_t)status.st_size;
	if (!input->file)
		xmalloc_failed(0);
}

void input_deinit(struct input *input)
{
	gzclose_r(input->file);
	free(input->buffer);
}

static bool check(const struct input *input, struct error *error)
{
	int status;

	gzerror(input->file, &status);
	if (status == Z_ERRNO)
		return error_set(error, "%s", strerror(errno));
	if (status == Z_BUF_ERROR)
		return error_set(error, "the file is cut short: its gzip stream has no end");
	if (status != Z_OK)
		return error_set(error, "the file is corrupt: its gzip stream does not unpack");
	if (MAX(input->file_size, input->unpacked_size) > MAX_UNPACKED_BYTES)
		return error_set(error, "too large: the limit is %" PRIu64 " GiB, unpacked",
				 MAX_UNPACKED_BYTES >> 30);
	return true;
}

size_t input_peek(struct input *input, size_t wanted)
{
	size_t held = input->end - input->start;

	if (held >= wanted || input->ended)
		return held;
	if (input->capacity < wanted + CHUNK_BYTES) {
		input->capacity = wanted + CHUNK_BYTES;
		input->buffer = xrealloc(input->buffer, input->capacity);
	}
	memmove(input->buffer, input_bytes(input), held);

	size_t room = input->capacity - held;
	size_t count = gzfread(input->buffer + held, 1, room, input->file);
	input->start = 0;
	input->end = held + count;
	input->unpacked_size += count;
	input->failed = !check(input, &input->error);
	input->ended = input->failed || count < room;
	return input->end;
}
