#include "foreign.h"

#include "base/clock.h"
#include "base/containers.h"

#include <string.h>

/* Empty if there is no such string. */
static const char *text_at(const struct pprof_tables *tables, uint64_t index)
{
	return index < arrlenu(tables->strings)
		       ? profile_string(tables->profile, tables->strings[index])
		       : "";
}

static bool counts_samples(const struct pprof_tables *tables, const Pprof__ValueType *type)
{
	const char *name = text_at(tables, type->type);

	return !strcmp(name, "samples") || !strcmp(name, "sample");
}

/* The count of samples if there is one; otherwise the value that pprof itself would show. */
static size_t choose_value(const struct pprof_tables *tables)
{
	const Pprof__Profile *message = tables->message;
	size_t chosen = message->n_sample_types - 1;

	for (size_t i = 0; i < message->n_sample_types; i++) {
		if (counts_samples(tables, message->sample_types[i]))
			return i;
		if (message->default_sample_type &&
		    message->default_sample_type == message->sample_types[i]->type)
			chosen = i;
	}
	return chosen;
}

/* 0 if the file's period is not a time. */
static uint64_t period_ns(const struct pprof_tables *tables)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = { { "nanoseconds", 1 },
		      { "microseconds", NS_PER_US },
		      { "milliseconds", NS_PER_MS } };
	const Pprof__Profile *message = tables->message;

	for (size_t i = 0; message->period_type && i < ARRAY_SIZE(units); i++)
		if (!strcmp(text_at(tables, message->period_type->unit), units[i].name))
			return message->period * units[i].ns;
	return 0;
}

bool foreign_begin(struct foreign_reader *reader, struct pprof_tables *tables, struct error *error)
{
	const Pprof__Profile *message = tables->message;
	struct profile_header header = { .start_unix_ns = MIN(message->time_nanos, INT64_MAX),
					 .duration_ns = MIN(message->duration_nanos, INT64_MAX) };

	*reader = (struct foreign_reader){ .tables = tables };
	if (!message->n_sample_types || !message->n_strings)
		return error_set(error, "the file is cut short, or is no pprof file: it has no %s",
				 message->n_strings ? "sample types" : "strings");
	reader->value = choose_value(tables);

	const Pprof__ValueType *type = message->sample_types[reader->value];
	if (counts_samples(tables, type))
		header.interval_ns = MIN(period_ns(tables), INT64_MAX);
	else
		profile_note(tables->profile, "The samples of this pprof file stand for %s, in %s.",
			     text_at(tables, type->type), text_at(tables, type->unit));
	if (header.interval_ns)
		header.rounds = (header.duration_ns + header.interval_ns / 2) / header.interval_ns;
	import_init(&reader->import, tables->profile, header);

	const char *program =
		message->n_mappings ? text_at(tables, message->mappings[0]->filename) : "";
	reader->program = profile_intern(tables->profile, *program ? lbasename(program) : "all");
	return true;
}

bool foreign_add(struct foreign_reader *reader, const Pprof__Sample *sample, struct error *error)
{
	struct sample_record record = { 0 };

	if (!pprof_tables_sample(reader->tables, sample, &record, error))
		return false;
	if (sample->values[reader->value] < 0)
		return error_set(error, "it has negative values, as a difference of two profiles "
					"does; give wallprof diff those two");

	struct import_thread thread = {
		.pid = record.pid,
		.tid = record.tid,
		.process_name = record.process_name ? record.process_name : reader->program,
	};
	thread.name = record.thread_name ? record.thread_name : thread.process_name;
	return import_add(&reader->import, thread, record.span.place.stack,
			  (uint64_t)sample->values[reader->value], error);
}

void foreign_deinit(struct foreign_reader *reader)
{
	import_deinit(&reader->import);
}
