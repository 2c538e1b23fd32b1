#include "native.h"

#include "../read/bounds.h"
#include "base/containers.h"

#include <string.h>

union record {
	struct contents_record contents;
	struct profile_header run;
	struct profile_process process;
	struct profile_thread thread;
	struct mapping_record mapping;
	struct note_record note;
};

/* Each of these returns whether the record makes sense. */
static bool add_contents(struct native_reader *reader, union record *record)
{
	reader->spans_left = record->contents.spans;
	return true;
}

static bool add_run(struct native_reader *reader, union record *record)
{
	arrput(reader->tables->profile->recordings, record->run);
	return true;
}

static bool add_process(struct native_reader *reader, union record *record)
{
	struct profile *profile = reader->tables->profile;

	if (record->process.recording >= arrlenu(profile->recordings) - reader->first_run)
		return false;
	record->process.recording += reader->first_run;
	profile_add_process(profile, record->process);
	return true;
}

static bool add_thread(struct native_reader *reader, union record *record)
{
	struct profile *profile = reader->tables->profile;

	if (record->thread.process >= arrlenu(profile->processes) - reader->first_process)
		return false;
	record->thread.process += reader->first_process;
	arrput(profile->threads, record->thread);
	return true;
}

static bool add_mapping(struct native_reader *reader, union record *record)
{
	pprof_tables_describe_mapping(reader->tables, record->mapping);
	return true;
}

static bool add_note(struct native_reader *reader, union record *record)
{
	struct profile *profile = reader->tables->profile;

	profile_note(profile, "%s", profile_string(profile, record->note.text));
	return arrlenu(profile->notes) <= MAX_NOTES;
}

static bool read_comment(struct native_reader *reader, ProtobufCBinaryData comment)
{
	static const struct {
		const struct record_type *type;
		bool (*add)(struct native_reader *reader, union record *record);
	} handlers[] = {
		{ &contents_type, add_contents }, { &run_type, add_run },
		{ &process_type, add_process },	  { &thread_type, add_thread },
		{ &mapping_type, add_mapping },	  { &note_type, add_note },
	};
	AUTO_FREE char *text =
		xmemdup(comment.len ? comment.data : (uint8_t *)"", comment.len, comment.len + 1);
	char *fields = text;
	const char *name = strsep(&fields, "\t");
	union record record;

	memset(&record, 0, sizeof record);
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		if (strcmp(handlers[i].type->name, name) == 0)
			return record_parse(handlers[i].type, fields, &record,
					    reader->tables->profile) &&
			       handlers[i].add(reader, &record);
	return true;
}

bool native_begin(struct native_reader *reader, struct pprof_tables *tables, struct error *error)
{
	const Pprof__Profile *message = tables->message;
	const struct profile *profile = tables->profile;
	uint64_t bytes = 0;

	*reader = (struct native_reader){
		.tables = tables,
		.first_run = (uint32_t)arrlen(profile->recordings),
		.first_process = (process_id)arrlen(profile->processes),
		.first_thread = (thread_id)arrlen(profile->threads),
	};
	for (size_t i = 0; i < message->n_comments; i++) {
		uint64_t index = message->comments[i];

		/* Many comments could name one long string. */
		if (index >= message->n_strings ||
		    (bytes += message->strings[index].len) > MAX_TABLE_BYTES ||
		    !read_comment(reader, message->strings[index]))
			return pprof_corrupt(error, "one of its records makes no sense");
	}
	if (arrlenu(profile->threads) - reader->first_thread > MAX_THREADS)
		return error_set(error, "too large: the limit is %u threads", MAX_THREADS);
	if (arrlenu(profile->recordings) == reader->first_run || !message->n_sample_types)
		return error_set(error, "the file is cut short: it has no header");
	return true;
}

bool native_add(struct native_reader *reader, const Pprof__Sample *sample, struct error *error)
{
	struct profile *profile = reader->tables->profile;
	struct sample_record record = { 0 };

	if (!pprof_tables_sample(reader->tables, sample, &record, error))
		return false;
	if (record.thread >= arrlenu(profile->threads) - reader->first_thread)
		return pprof_corrupt(error, "it refers to a thread that it does not hold");

	struct span **spans = &profile->threads[reader->first_thread + record.thread].spans;
	if (!reader->spans_left-- || sample->values[0] <= 0 || sample->values[0] > UINT32_MAX ||
	    (*spans && arrlast(*spans).first_ns > record.span.first_ns))
		return pprof_corrupt(error, "one of its samples makes no sense");
	record.span.samples = (uint32_t)sample->values[0];
	record.span.last_ns = record.span.first_ns + record.length_ns;
	record.span.place.wait = profile_intern_wait(profile, &record.wait);

	/* Not profile_add_span, which would join two spans across a gap. */
	arrput(*spans, record.span);
	profile->span_count++;
	return true;
}

bool native_end(const struct native_reader *reader, struct error *error)
{
	return !reader->spans_left ||
	       error_set(error, "the file is cut short: samples are missing");
}
