#include "formats.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Reads a hexadecimal number, and the blanks after it, from a line that ends with a newline. */
static bool take_number(const char **text, uint64_t *value)
{
	char *end;

	if (!isxdigit((unsigned char)**text))
		return false;
	*value = strtoull(*text, &end, 16);
	for (*text = end; isblank((unsigned char)**text);)
		++*text;
	return *text != end;
}

/* "START SIZE NAME" */
static void parse_line(struct regions *regions, const char *text, const char *end)
{
	uint64_t start, size;

	while (isblank((unsigned char)*text))
		text++;
	if (!take_number(&text, &start) || !take_number(&text, &size))
		return;
	while (end > text && isspace((unsigned char)end[-1]))
		end--;
	regions_add(regions, start, size, text, (size_t)(end - text));
}

void perf_map_parse(struct jit_log *log, const char *bytes, size_t size)
{
	const char *line = bytes, *end;

	for (; (end = memchr(line, '\n', size - (size_t)(line - bytes))); line = end + 1) {
		if (!log->mid_line)
			parse_line(&log->regions, line, end);
		log->mid_line = false;
	}
	if (line == bytes && size >= JIT_PIECE_BYTES) {
		log->mid_line = true;
		line += size;
	}
	log->offset += (size_t)(line - bytes);
}

enum { JITDUMP_MAGIC = 0x4a695444, JIT_CODE_LOAD = 0, JIT_CODE_MOVE = 1 };

struct jitdump_header {
	uint32_t magic, version, size;
};

struct record_header {
	uint32_t id, size;
	uint64_t timestamp;
};

/* The name follows, and then the code. */
struct load_record {
	struct record_header header;
	uint32_t pid, tid;
	uint64_t mapped_address, address, size, index;
};

struct move_record {
	struct record_header header;
	uint32_t pid, tid;
	uint64_t mapped_address, old_address, new_address, size, index;
};

static void parse_move(struct regions *regions, const char *bytes)
{
	struct move_record move;
	char name[MAX_REGION_NAME + 1] = "";

	memcpy(&move, bytes, sizeof move);

	const struct region *old = regions_find(regions, move.old_address);
	if (old)
		memcpy(name, old->name, strlen(old->name));
	regions_remove(regions, move.old_address, move.size);
	regions_add(regions, move.new_address, move.size, name, sizeof name);
}

/* Returns the record's size, or 0 if too little of it is there. */
static size_t parse_record(struct jit_log *log, const char *bytes, size_t available)
{
	struct record_header header;
	struct load_record load;

	if (available < sizeof header)
		return 0;
	memcpy(&header, bytes, sizeof header);
	/* Some writers extend the file with zeros before they fill it. */
	log->damaged = header.size && header.size < sizeof header;

	size_t wanted = MIN(header.size, sizeof load + MAX_REGION_NAME);
	if (log->damaged || available < wanted)
		return 0;
	if (header.id == JIT_CODE_LOAD && wanted >= sizeof load) {
		memcpy(&load, bytes, sizeof load);
		regions_add(&log->regions, load.address, load.size, bytes + sizeof load,
			    wanted - sizeof load);
	} else if (header.id == JIT_CODE_MOVE && wanted >= sizeof(struct move_record)) {
		parse_move(&log->regions, bytes);
	}
	return header.size;
}

void jitdump_parse(struct jit_log *log, const char *bytes, size_t size)
{
	struct jitdump_header header;
	size_t at = 0, length;

	if (!log->offset) {
		if (size < sizeof header)
			return;
		memcpy(&header, bytes, sizeof header);
		log->damaged = header.magic != JITDUMP_MAGIC || header.size < sizeof header;
		at = header.size;
	}
	while (!log->damaged && at < size && (length = parse_record(log, bytes + at, size - at)))
		at += length;
	log->offset += at;
}
