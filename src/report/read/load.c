/* Telling formats apart, and merging files. */
#include "report/recording.h"

#include "base/containers.h"
#include "lines.h"
#include "readers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

/*
 * Text has none of the bytes that protobuf uses for its commonest tags and for zero, and a pprof
 * file soon has one. Its first byte tells nothing: that is often a newline or a letter.
 */
static bool is_text(struct input *input)
{
	enum { HEAD_BYTES = 256 };
	size_t size = input_peek(input, HEAD_BYTES);
	const uint8_t *bytes = input_bytes(input);

	for (size_t i = 0; i < MIN(size, HEAD_BYTES); i++)
		if (bytes[i] == 0x00 || bytes[i] == 0x08 || bytes[i] == 0x12)
			return text_encoding(input) != ENCODING_UTF8;
	return true;
}

static bool read_input(struct profile *profile, struct input *input, struct error *error)
{
	if (!input_peek(input, 1))
		return error_set(error, "the file is empty");
	return (is_text(input) ? folded_read : pprof_read)(profile, input, error);
}

/* Takes over the descriptor, which is negative if it could not be had. */
static bool read_descriptor(struct profile *profile, int fd, struct error *error)
{
	struct input input;

	if (fd < 0)
		return error_set(error, "%s", strerror(errno));
	input_init(&input, fd);

	bool ok = read_input(profile, &input, error) && !input.failed;
	/* What a reader makes of a broken stream is only a symptom. */
	if (input.failed)
		*error = input.error;
	input_deinit(&input);
	return ok;
}

static void add_to_summary(struct profile_header *sum, const struct profile_header *header)
{
	if (!sum->start_unix_ns ||
	    (header->start_unix_ns && header->start_unix_ns < sum->start_unix_ns))
		sum->start_unix_ns = header->start_unix_ns;
	if (header->rounds > sum->rounds) {
		sum->rounds = header->rounds;
		sum->interval_ns = header->interval_ns;
	}
	sum->duration_ns = MAX(sum->duration_ns, header->duration_ns);
	sum->resolution_ns = MAX(sum->resolution_ns, header->resolution_ns);
	sum->stops += header->stops;
	sum->stopped_threads += header->stopped_threads;
	sum->longest_pause_ns = MAX(sum->longest_pause_ns, header->longest_pause_ns);
	sum->kernel = sum->kernel == header->kernel ? sum->kernel : 0;
	sum->version = sum->version == header->version ? sum->version : 0;
	sum->is_dump &= header->is_dump;
	sum->is_imported |= header->is_imported;
}

static void summarise(struct profile *profile)
{
	profile->header = profile->recordings[0];
	for (ptrdiff_t i = 1; i < arrlen(profile->recordings); i++)
		add_to_summary(&profile->header, &profile->recordings[i]);
	if (arrlen(profile->recordings) == 1)
		arrfree(profile->recordings);
}

bool recording_load(struct profile *profile, const char *const *paths, size_t count,
		    struct error *error)
{
	for (size_t i = 0; i < count; i++) {
		bool is_stdin = strcmp(paths[i], "-") == 0;
		int fd = is_stdin ? dup(STDIN_FILENO) : open(paths[i], O_RDONLY | O_CLOEXEC);

		if (!read_descriptor(profile, fd, error))
			return error_set(error, "cannot read %s: %s",
					 is_stdin ? "standard input" : paths[i], error->message);
	}
	if (count)
		summarise(profile);
	return true;
}

bool recording_parse(struct profile *profile, const void *bytes, size_t size, struct error *error)
{
	AUTO_CLOSE int fd = memfd_create("recording", MFD_CLOEXEC);
	bool copied = fd >= 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size;

	if (!read_descriptor(profile, copied ? dup(fd) : -1, error))
		return false;
	summarise(profile);
	return true;
}
