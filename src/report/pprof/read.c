/*
 * Splits a pprof file into its top-level fields, so that protobuf-c unpacks one sample at a time
 * rather than all at once. A recording of ours has its tables first, and its samples go straight
 * into the profile. Other tools put the tables anywhere, so their samples wait, still packed.
 */
#include "../read/bounds.h"
#include "../read/readers.h"
#include "base/bytes.h"
#include "base/containers.h"
#include "foreign.h"
#include "native.h"

#include <libiberty/objalloc.h>
#include <string.h>

enum wire_type { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES, WIRE_FIXED32 = 5 };
enum { SAMPLE_FIELD = 2, STRING_FIELD = 6, MAX_VARINT_BYTES = 10 };

struct wire_field {
	uint64_t number;
	enum wire_type type;
	size_t head_size, body_size; /* Only a field of bytes has a body. */
};

struct reader {
	struct profile *profile;
	uint8_t *table_bytes, *sample_bytes; /* Fields that wait to be unpacked. */
	size_t table_entries, strings;
	bool is_recording;
	bool has_tables; /* They are unpacked, and all that follows is set. */
	struct objalloc *arena;
	size_t arena_left;
	struct pprof_tables tables;
	struct native_reader native;
	struct foreign_reader foreign;
};

static bool read_head(const uint8_t *bytes, size_t size, struct wire_field *field)
{
	struct bytes rest = { bytes, size };
	uint64_t tag, value = 0;
	size_t fixed_size = 0;

	if (!bytes_take_varint(&rest, &tag) || tag >> 3 == 0)
		return false;

	enum wire_type type = tag & 7;

	if (type == WIRE_FIXED64 || type == WIRE_FIXED32)
		fixed_size = type == WIRE_FIXED64 ? 8 : 4;
	else if ((type != WIRE_VARINT && type != WIRE_BYTES) || !bytes_take_varint(&rest, &value))
		return false;
	*field = (struct wire_field){ tag >> 3, type, size - rest.size + fixed_size,
				      type == WIRE_BYTES ? value : 0 };
	return true;
}

static void *arena_allocate(void *context, size_t size)
{
	struct reader *reader = context;

	if (size > reader->arena_left)
		return NULL;
	reader->arena_left -= size;
	return _objalloc_alloc(reader->arena, size);
}

static void arena_keep(void *context, void *pointer)
{
	(void)context;
	(void)pointer;
}

/* An empty message takes two bytes in a file and dozens in memory, hence the bound. */
static void *unpack(struct reader *reader, const ProtobufCMessageDescriptor *type,
		    const uint8_t *bytes, size_t size)
{
	ProtobufCAllocator allocator = { arena_allocate, arena_keep, reader };

	reader->arena_left = INT32_MAX;
	return protobuf_c_message_unpack(type, &allocator, size, bytes);
}

static bool unpack_tables(struct reader *reader, struct error *error)
{
	const Pprof__Profile *message = unpack(reader, &pprof__profile__descriptor,
					       reader->table_bytes, arrlenu(reader->table_bytes));

	arrfree(reader->table_bytes);
	if (!message)
		return pprof_corrupt(error, "its tables do not unpack");
	reader->has_tables = true;
	pprof_tables_init(&reader->tables, reader->profile, message, reader->is_recording);
	return (reader->is_recording ? native_begin(&reader->native, &reader->tables, error)
				     : foreign_begin(&reader->foreign, &reader->tables, error)) &&
	       pprof_tables_add_frames(&reader->tables, error);
}

static bool add_sample(struct reader *reader, const uint8_t *bytes, struct wire_field field,
		       struct error *error)
{
	void *mark = _objalloc_alloc(reader->arena, 1);
	const Pprof__Sample *sample = unpack(reader, &pprof__sample__descriptor,
					     bytes + field.head_size, field.body_size);
	bool ok = !sample		 ? pprof_corrupt(error, "a sample does not unpack")
		  : reader->is_recording ? native_add(&reader->native, sample, error)
					 : foreign_add(&reader->foreign, sample, error);

	objalloc_free_block(reader->arena, mark);
	return ok;
}

/* Looks at string 1. A tool that rewrites a recording moves the mark, and so makes it foreign. */
static bool check_mark(struct reader *reader, const uint8_t *bytes, size_t size,
		       struct error *error)
{
	size_t length = strlen(RECORDING_MARK);

	if (size < length || memcmp(bytes, RECORDING_MARK, length) != 0)
		return true;
	reader->is_recording = true;

	AUTO_FREE char *digits = xmemdup(bytes + length, size - length, size - length + 1);
	unsigned long version = strtoul(digits, NULL, 10);
	if (version > RECORDING_VERSION)
		return error_set(
			error,
			"it is in format version %lu, from a newer wallprof; this one (%s) "
			"reads up to version %d",
			version, WALLPROF_VERSION, RECORDING_VERSION);
	return version || pprof_corrupt(error, "it has no format version");
}

static bool add_field(struct reader *reader, const uint8_t *bytes, struct wire_field field,
		      struct error *error)
{
	size_t size = field.head_size + field.body_size;

	if (field.number == SAMPLE_FIELD && field.type == WIRE_BYTES) {
		if (reader->is_recording)
			return (reader->has_tables || unpack_tables(reader, error)) &&
			       add_sample(reader, bytes, field, error);
		memcpy(arraddnptr(reader->sample_bytes, size), bytes, size);
		return true;
	}
	if (reader->has_tables)
		return true;
	if (++reader->table_entries > MAX_TABLE_ENTRIES ||
	    arrlenu(reader->table_bytes) + size > MAX_TABLE_BYTES)
		return error_set(error, "too large: the limit is %u table entries, in %u MiB",
				 MAX_TABLE_ENTRIES, MAX_TABLE_BYTES >> 20);
	memcpy(arraddnptr(reader->table_bytes, size), bytes, size);
	if (field.number == STRING_FIELD && reader->strings++ == 1)
		return check_mark(reader, bytes + field.head_size, field.body_size, error);
	return true;
}

/* The first fields of a file tell whether it is pprof at all. */
static bool explain_break(const struct reader *reader, bool at_end, struct error *error)
{
	if (!reader->strings && !reader->sample_bytes && !at_end)
		return error_set(error, "it is neither a pprof file nor folded text");
	return at_end ? error_set(error, "the file is cut short, in the middle of a field")
		      : pprof_corrupt(error, "a field makes no sense");
}

static bool read_fields(struct reader *reader, struct input *input, struct error *error)
{
	const size_t longest_head = (size_t)2 * MAX_VARINT_BYTES;
	size_t held;

	for (size_t count = 1; (held = input_peek(input, longest_head)); count++) {
		struct wire_field field;

		if (!read_head(input_bytes(input), held, &field))
			return explain_break(reader, held < longest_head, error);
		if (field.body_size > MAX_ENTRY_BYTES || count > MAX_ENTRIES)
			return error_set(error,
					 "too large, or corrupt: the limit is %u fields of %u MiB",
					 MAX_ENTRIES, MAX_ENTRY_BYTES >> 20);

		size_t size = field.head_size + field.body_size;
		if (input_peek(input, size) < size)
			return explain_break(reader, true, error);
		if (!add_field(reader, input_bytes(input), field, error))
			return false;
		input_consume(input, size);
	}
	return !input->failed;
}

static bool finish(struct reader *reader, struct error *error)
{
	const uint8_t *bytes = reader->sample_bytes;
	struct wire_field field;

	if (!reader->has_tables && !unpack_tables(reader, error))
		return false;
	for (size_t at = 0, size = arrlenu(bytes);
	     at < size && read_head(bytes + at, size - at, &field);
	     at += field.head_size + field.body_size)
		if (!add_sample(reader, bytes + at, field, error))
			return false;
	return !reader->is_recording || native_end(&reader->native, error);
}

bool pprof_read(struct profile *profile, struct input *input, struct error *error)
{
	struct reader reader = { .profile = profile, .arena = objalloc_create() };

	if (!reader.arena)
		xmalloc_failed(0);

	bool ok = read_fields(&reader, input, error) && finish(&reader, error);
	foreign_deinit(&reader.foreign);
	pprof_tables_deinit(&reader.tables);
	objalloc_free(reader.arena);
	arrfree(reader.table_bytes);
	arrfree(reader.sample_bytes);
	return ok;
}
