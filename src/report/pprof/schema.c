#include "schema.h"

#include "../words.h"
#include "base/alloc.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MEMBER(type, member) offsetof(struct type, member), sizeof(((struct type *)0)->member)
/* clang-format off */
#define RECORD_TYPE(name, fields) { name, fields, ARRAY_SIZE(fields) }
/* clang-format on */

static const struct field label_fields[] = {
	{ "process", MEMBER(sample_record, process_name), FIELD_TEXT, NULL },
	{ "pid", MEMBER(sample_record, pid), FIELD_NUMBER, NULL },
	{ "thread", MEMBER(sample_record, thread_name), FIELD_TEXT, NULL },
	{ "tid", MEMBER(sample_record, tid), FIELD_NUMBER, NULL },
	{ "thread_index", MEMBER(sample_record, thread), FIELD_NUMBER, NULL },
	{ "state", MEMBER(sample_record, span.place.state), FIELD_WORD, state_word },
	{ "wait", MEMBER(sample_record, wait.kind), FIELD_WORD, wait_kind_word },
	{ "syscall", MEMBER(sample_record, wait.syscall), FIELD_TEXT, NULL },
	{ "object", MEMBER(sample_record, wait.object), FIELD_TEXT, NULL },
	{ "address", MEMBER(sample_record, wait.address), FIELD_NUMBER, NULL },
	{ "timed", MEMBER(sample_record, wait.timed), FIELD_NUMBER, NULL },
	{ "owner", MEMBER(sample_record, wait.owner), FIELD_WORD, wait_owner_word },
	{ "owner_pid", MEMBER(sample_record, wait.owner_pid), FIELD_NUMBER, NULL },
	{ "owner_tid", MEMBER(sample_record, wait.owner_tid), FIELD_NUMBER, NULL },
	{ "owner_name", MEMBER(sample_record, wait.owner_name), FIELD_TEXT, NULL },
	{ "moves", MEMBER(sample_record, span.moves), FIELD_NUMBER, NULL },
	{ "time", MEMBER(sample_record, span.first_ns), FIELD_NANOSECONDS, NULL },
	{ "length", MEMBER(sample_record, length_ns), FIELD_NANOSECONDS, NULL },
};
_Static_assert(ARRAY_SIZE(label_fields) <= MAX_LABELS, "MAX_LABELS is too small");

static const struct field contents_fields[] = {
	{ "spans", MEMBER(contents_record, spans), FIELD_NUMBER, NULL },
};

static const struct field run_fields[] = {
	{ "start_unix_ns", MEMBER(profile_header, start_unix_ns), FIELD_NANOSECONDS, NULL },
	{ "duration_ns", MEMBER(profile_header, duration_ns), FIELD_NANOSECONDS, NULL },
	{ "rounds", MEMBER(profile_header, rounds), FIELD_NUMBER, NULL },
	{ "interval_ns", MEMBER(profile_header, interval_ns), FIELD_NANOSECONDS, NULL },
	{ "resolution_ns", MEMBER(profile_header, resolution_ns), FIELD_NANOSECONDS, NULL },
	{ "stall_ns", MEMBER(profile_header, stall_ns), FIELD_NANOSECONDS, NULL },
	{ "stops", MEMBER(profile_header, stops), FIELD_NUMBER, NULL },
	{ "stopped_threads", MEMBER(profile_header, stopped_threads), FIELD_NUMBER, NULL },
	{ "longest_pause_ns", MEMBER(profile_header, longest_pause_ns), FIELD_NANOSECONDS, NULL },
	{ "kernel", MEMBER(profile_header, kernel), FIELD_TEXT, NULL },
	{ "wallprof", MEMBER(profile_header, version), FIELD_TEXT, NULL },
	{ "dump", MEMBER(profile_header, is_dump), FIELD_NUMBER, NULL },
	{ "imported", MEMBER(profile_header, is_imported), FIELD_NUMBER, NULL },
};

static const struct field process_fields[] = {
	{ "run", MEMBER(profile_process, recording), FIELD_NUMBER, NULL },
	{ "pid", MEMBER(profile_process, pid), FIELD_NUMBER, NULL },
	{ "parent_pid", MEMBER(profile_process, parent_pid), FIELD_NUMBER, NULL },
	{ "name", MEMBER(profile_process, name), FIELD_TEXT, NULL },
	{ "title", MEMBER(profile_process, title), FIELD_TEXT, NULL },
	{ "unsampled_children", MEMBER(profile_process, unsampled_children), FIELD_NUMBER, NULL },
};

static const struct field thread_fields[] = {
	{ "process", MEMBER(profile_thread, process), FIELD_NUMBER, NULL },
	{ "tid", MEMBER(profile_thread, tid), FIELD_NUMBER, NULL },
	{ "name", MEMBER(profile_thread, name), FIELD_TEXT, NULL },
	{ "folded", MEMBER(profile_thread, folded), FIELD_NUMBER, NULL },
};

static const struct field mapping_fields[] = {
	{ "id", MEMBER(mapping_record, id), FIELD_NUMBER, NULL },
	{ "kind", MEMBER(mapping_record, kind), FIELD_WORD, frame_kind_word },
	{ "no_file", MEMBER(mapping_record, has_no_file), FIELD_NUMBER, NULL },
	{ "lacks_symbols", MEMBER(mapping_record, lacks_symbols), FIELD_NUMBER, NULL },
};

static const struct field note_fields[] = {
	{ "text", MEMBER(note_record, text), FIELD_TEXT, NULL },
};

/* pprof does not show comments that begin with '#'. */
const struct record_type sample_labels = RECORD_TYPE("", label_fields);
const struct record_type contents_type = RECORD_TYPE("#contents", contents_fields);
const struct record_type run_type = RECORD_TYPE("#run", run_fields);
const struct record_type process_type = RECORD_TYPE("#process", process_fields);
const struct record_type thread_type = RECORD_TYPE("#thread", thread_fields);
const struct record_type mapping_type = RECORD_TYPE("#mapping", mapping_fields);
const struct record_type note_type = RECORD_TYPE("#note", note_fields);

const struct field *field_find(const struct record_type *type, const char *key)
{
	for (size_t i = 0; i < type->count; i++)
		if (strcmp(type->fields[i].key, key) == 0)
			return &type->fields[i];
	return NULL;
}

uint64_t field_get(const struct field *field, const void *record)
{
	const void *member = (const char *)record + field->offset;

	if (field->size == sizeof(bool))
		return *(const bool *)member;
	return field->size == sizeof(uint32_t) ? *(const uint32_t *)member
					       : *(const uint64_t *)member;
}

bool field_set(const struct field *field, void *record, uint64_t value)
{
	void *member = (char *)record + field->offset;

	if (field->size == sizeof(bool))
		*(bool *)member = value;
	else if (field->size == sizeof(uint32_t))
		*(uint32_t *)member = (uint32_t)value;
	else
		*(uint64_t *)member = value;
	/* So that the sum of two times cannot wrap. */
	return field_get(field, record) == value &&
	       (field->type != FIELD_NANOSECONDS || value <= INT64_MAX);
}

uint64_t field_value_of_word(const struct field *field, const char *word)
{
	const char *known;

	for (uint64_t value = 0; (known = field->word(value)); value++)
		if (known[0] == word[0] && strcmp(known, word) == 0)
			return value;
	return 0;
}

/* A profile's strings hold no tabs. */
char *record_format(const struct record_type *type, const void *record,
		    const struct profile *profile)
{
	char *text = xstrdup(type->name);

	for (const struct field *field = type->fields; field < type->fields + type->count;
	     field++) {
		uint64_t value = field_get(field, record);
		char digits[24];

		if (!value)
			continue;
		snprintf(digits, sizeof digits, "%" PRIu64, value);
		text = reconcat(text, text, "\t", field->key, "=",
				field->type == FIELD_TEXT
					? profile_string(profile, (string_id)value)
				: field->type == FIELD_WORD ? field->word(value)
							    : digits,
				NULL);
	}
	return text;
}

static bool field_parse(const struct field *field, const char *text, void *record,
			struct profile *profile)
{
	char *end;

	if (field->type == FIELD_TEXT)
		return field_set(field, record, profile_intern(profile, text));
	if (field->type == FIELD_WORD)
		return field_set(field, record, field_value_of_word(field, text));
	errno = 0;
	return field_set(field, record, strtoull(text, &end, 10)) && isdigit((uint8_t)*text) &&
	       !*end && !errno;
}

bool record_parse(const struct record_type *type, char *fields, void *record,
		  struct profile *profile)
{
	for (char *value; (value = strsep(&fields, "\t"));) {
		const struct field *field = field_find(type, strsep(&value, "="));

		if (field && (!value || !field_parse(field, value, record, profile)))
			return false;
	}
	return true;
}
