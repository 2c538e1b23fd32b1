#include "tables.h"

#include "../read/bounds.h"
#include "../read/import.h"
#include "base/containers.h"

#include <inttypes.h>
#include <string.h>

struct pprof_mapping {
	uint64_t key;
	struct mapping_record record;
	const Pprof__Mapping *message;
	string_id path;
	binary_id binary; /* 0 unless the addresses in it are a binary's own. */
};

struct pprof_function {
	uint64_t key;
	string_id name, file;
	bool anonymous;
};

struct pprof_location {
	uint64_t key;
	uint32_t first_frame, frame_count;
};

struct pprof_step {
	uint64_t location;
	stack_id stack;
	uint32_t depth;
};

bool pprof_corrupt(struct error *error, const char *how)
{
	return error_set(error, "the file is corrupt: %s", how);
}

void pprof_tables_init(struct pprof_tables *tables, struct profile *profile,
		       const Pprof__Profile *message, bool is_recording)
{
	*tables = (struct pprof_tables){ profile, message, .is_recording = is_recording };
	for (size_t i = 0; i < message->n_strings; i++) {
		ProtobufCBinaryData text = message->strings[i];
		string_id id = profile_intern_bytes(profile, (const char *)text.data, text.len);

		arrput(tables->strings, id);
		arrput(tables->labels, field_find(&sample_labels, profile_string(profile, id)));
	}
}

void pprof_tables_deinit(struct pprof_tables *tables)
{
	arrfree(tables->strings);
	arrfree(tables->labels);
	hmfree(tables->mappings);
	hmfree(tables->functions);
	hmfree(tables->locations);
	arrfree(tables->frames);
	arrfree(tables->previous);
}

static bool string_at(const struct pprof_tables *tables, uint64_t index, string_id *id,
		      struct error *error)
{
	bool exists = index < arrlenu(tables->strings);

	*id = exists ? tables->strings[index] : 0;
	return exists || pprof_corrupt(error, "it refers to a string that it does not hold");
}

void pprof_tables_describe_mapping(struct pprof_tables *tables, struct mapping_record record)
{
	hmputs(tables->mappings, ((struct pprof_mapping){ record.id, .record = record }));
}

/* The binaries of the files that were read before, by path and build ID. */
struct binary_entry {
	struct binary_key {
		string_id path, build_id;
	} key;
	binary_id value;
};

/* A fleet runs the same binaries, which are then listed once and looked up once. */
static binary_id add_binary(struct profile *profile, struct binary_entry **earlier,
			    struct binary_key key, bool lacks_symbols)
{
	binary_id id = key.build_id ? hmget(*earlier, key) : 0;

	if (!id)
		id = profile_add_binary(profile, profile_string(profile, key.path),
					profile_string(profile, key.build_id));
	profile->binaries[id].lacks_symbols |= lacks_symbols;
	return id;
}

static bool add_mappings(struct pprof_tables *tables, struct error *error)
{
	struct profile *profile = tables->profile;
	struct binary_entry *earlier = NULL;
	bool ok = true;

	for (binary_id id = 1; id < arrlenu(profile->binaries); id++) {
		struct binary_key key = { profile->binaries[id].path,
					  profile->binaries[id].build_id };

		hmput(earlier, key, id);
	}
	for (size_t i = 0; ok && i < tables->message->n_mappings; i++) {
		const Pprof__Mapping *message = tables->message->mappings[i];
		struct pprof_mapping mapping = hmgets(tables->mappings, message->id);
		struct binary_key key;

		ok = string_at(tables, message->filename, &key.path, error) &&
		     string_at(tables, message->build_id, &key.build_id, error);
		if (ok && tables->is_recording && !mapping.record.has_no_file)
			mapping.binary =
				add_binary(profile, &earlier, key, mapping.record.lacks_symbols);
		mapping.key = message->id;
		mapping.message = message;
		mapping.path = key.path;
		hmputs(tables->mappings, mapping);
	}
	hmfree(earlier);
	return ok;
}

static bool add_function(struct pprof_tables *tables, const Pprof__Function *message,
			 struct error *error)
{
	struct pprof_function function = { .key = message->id };
	string_id system_name;

	if (!string_at(tables, message->name, &function.name, error) ||
	    !string_at(tables, message->filename, &function.file, error) ||
	    !string_at(tables, message->system_name, &system_name, error))
		return false;
	if (!function.name)
		function.name = system_name;
	function.anonymous = !strcmp(profile_string(tables->profile, system_name), ANONYMOUS_MARK);
	hmputs(tables->functions, function);
	return true;
}

/* Other tools leave a location without lines when they have no name for it. */
static string_id name_address(struct profile *profile, const struct pprof_mapping *mapping,
			      uint64_t address)
{
	const char *file = lbasename(profile_string(profile, mapping->path));

	if (*file)
		address += mapping->message->file_offset - mapping->message->memory_start;

	AUTO_FREE char *name = xasprintf("%s%s0x%" PRIx64, file, *file ? "+" : "", address);
	return profile_intern(profile, name);
}

/* Where an earlier file has the same address, the one that knows more names it. */
static frame_id add_address(struct profile *profile, binary_id binary, uint64_t file_vaddr,
			    const struct frame_line *lines, bool anonymous)
{
	frame_id id = profile_intern_address(profile, binary, file_vaddr);
	struct frame *frame = &profile->frames[id];

	if (!frame->line_count || (!anonymous && (frame->anonymous || lines[0].line))) {
		profile_name_frame(profile, id, lines, (uint32_t)arrlen(lines));
		frame->anonymous = anonymous;
	}
	return id;
}

static bool add_location(struct pprof_tables *tables, const Pprof__Location *message,
			 struct error *error)
{
	struct profile *profile = tables->profile;
	struct pprof_mapping mapping = hmgets(tables->mappings, message->mapping_id);
	struct pprof_location location = { message->id, (uint32_t)arrlen(tables->frames), 0 };
	AUTO_ARRAY struct frame_line *lines = NULL;
	bool anonymous = false;

	if (message->n_lines > MAX_INLINED)
		return error_set(error, "too deep: the limit is %u functions at one address",
				 MAX_INLINED);
	for (size_t i = message->n_lines; i--;) {
		const struct pprof_function *function =
			hmgetp_null(tables->functions, message->lines[i]->function_id);

		if (!function)
			return pprof_corrupt(error,
					     "it refers to a function that it does not hold");
		anonymous = function->anonymous;
		if (function->name)
			arrput(lines, ((struct frame_line){ function->name, function->file,
							    (uint32_t)message->lines[i]->line }));
	}
	if (!lines) {
		anonymous = true;
		arrput(lines, (struct frame_line){ .function = name_address(profile, &mapping,
									    message->address) });
	}

	if (mapping.binary) {
		arrput(tables->frames,
		       add_address(profile, mapping.binary, message->address, lines, anonymous));
	} else {
		array_for_each(line, lines) {
			frame_id frame = import_frame(profile, mapping.record.kind, *line);

			profile->frames[frame].anonymous = anonymous;
			arrput(tables->frames, frame);
		}
	}
	location.frame_count = (uint32_t)arrlen(tables->frames) - location.first_frame;
	hmputs(tables->locations, location);
	return true;
}

bool pprof_tables_add_frames(struct pprof_tables *tables, struct error *error)
{
	const Pprof__Profile *message = tables->message;
	bool ok = add_mappings(tables, error);

	for (size_t i = 0; ok && i < message->n_functions; i++)
		ok = add_function(tables, message->functions[i], error);
	for (size_t i = 0; ok && i < message->n_locations; i++)
		ok = add_location(tables, message->locations[i], error);
	return ok;
}

static const struct pprof_location *find_location(struct pprof_tables *tables, uint64_t id)
{
	/* Nearly every writer counts from 1. */
	if (id - 1 < hmlenu(tables->locations) && tables->locations[id - 1].key == id)
		return &tables->locations[id - 1];
	return hmgetp_null(tables->locations, id);
}

static bool intern_stack(struct pprof_tables *tables, const Pprof__Sample *sample, stack_id *stack,
			 struct error *error)
{
	const uint64_t *ids = sample->location_ids;
	size_t left = sample->n_location_ids, shared = 0;
	struct pprof_step step = { 0 };

	while (left && shared < arrlenu(tables->previous) &&
	       tables->previous[shared].location == ids[left - 1]) {
		step = tables->previous[shared++];
		left--;
	}
	arrsetlen(tables->previous, shared);
	while (left && step.depth <= MAX_DEPTH) {
		const struct pprof_location *location = find_location(tables, ids[--left]);

		if (!location)
			return pprof_corrupt(error,
					     "it refers to a location that it does not hold");
		for (uint32_t i = 0; i < location->frame_count; i++)
			step.stack =
				profile_intern_stack(tables->profile, step.stack,
						     tables->frames[location->first_frame + i]);
		step.location = location->key;
		step.depth += location->frame_count;
		arrput(tables->previous, step);
	}
	*stack = step.stack;
	return import_check_stack(tables->profile, step.depth, error);
}

static bool read_label(const struct pprof_tables *tables, const Pprof__Label *label,
		       struct sample_record *record, struct error *error)
{
	uint64_t value = label->number;
	string_id key, text;

	if (!string_at(tables, label->key, &key, error) ||
	    !string_at(tables, label->text, &text, error))
		return false;

	const struct field *field = tables->labels[label->key];
	if (!field)
		return true;
	if (field->type == FIELD_TEXT)
		value = text;
	else if (field->type == FIELD_WORD)
		value = field_value_of_word(field, profile_string(tables->profile, text));
	/* Another tool may mean something else by the same key. */
	return field_set(field, record, value) || !tables->is_recording ||
	       pprof_corrupt(error, "a label is out of range");
}

bool pprof_tables_sample(struct pprof_tables *tables, const Pprof__Sample *sample,
			 struct sample_record *record, struct error *error)
{
	if (sample->n_values != tables->message->n_sample_types)
		return pprof_corrupt(error, "a sample has the wrong number of values");
	for (size_t i = 0; i < sample->n_labels; i++)
		if (!read_label(tables, sample->labels[i], record, error))
			return false;
	return intern_stack(tables, sample, &record->span.place.stack, error);
}
