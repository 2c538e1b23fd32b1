/* Writes a recording: its mark, its records and tables, then one sample for each span. */
#include "report/formats.h"

#include "../words.h"
#include "base/containers.h"
#include "encoder.h"
#include "schema.h"

struct function_key {
	string_id name, file;
	uint32_t anonymous;
};

struct function_entry {
	struct function_key key;
};

struct writer {
	const struct profile *profile;
	struct encoder encoder;
	uint64_t *strings;   /* The file's index for each of the profile's; 0 until written. */
	uint64_t *locations; /* The same for frames. */
	uint64_t location_count;
	uint32_t kinds; /* Bit N: the mapping for frames of kind N is written. */
	struct function_entry *functions;
	uint64_t label_keys[MAX_LABELS];
	uint64_t nanoseconds;
};

static uint64_t put_string(struct writer *writer, string_id id)
{
	if (id && !writer->strings[id])
		writer->strings[id] =
			encoder_string(&writer->encoder, profile_string(writer->profile, id));
	return writer->strings[id];
}

static void put_comment(struct writer *writer, const char *text)
{
	uint64_t index = encoder_string(&writer->encoder, text);

	ENCODE(&writer->encoder, .n_comments = 1, .comments = &index);
}

static void put_record(struct writer *writer, const struct record_type *type, const void *record)
{
	AUTO_FREE char *text = record_format(type, record, writer->profile);

	put_comment(writer, text);
}

static void put_records(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	struct contents_record contents = { 0 };

	array_for_each(thread, profile->threads)
		contents.spans += arrlenu(thread->spans);
	put_record(writer, &contents_type, &contents);
	if (!profile->recordings)
		put_record(writer, &run_type, &profile->header);
	array_for_each(header, profile->recordings)
		put_record(writer, &run_type, header);
	array_for_each(process, profile->processes)
		put_record(writer, &process_type, process);
	array_for_each(thread, profile->threads)
		put_record(writer, &thread_type, thread);
	array_for_each(note, profile->notes)
		put_record(writer, &note_type, &(struct note_record){ *note });
}

static void put_value_types(struct writer *writer)
{
	const struct profile_header *header = &writer->profile->header;
	struct encoder *encoder = &writer->encoder;
	Pprof__ValueType count = PPROF__VALUE_TYPE__INIT, wall = PPROF__VALUE_TYPE__INIT;

	count.type = encoder_string(encoder, "samples");
	count.unit = encoder_string(encoder, "count");
	wall.type = encoder_string(encoder, "wall");
	wall.unit = writer->nanoseconds = encoder_string(encoder, "nanoseconds");

	uint64_t period_ns = sample_length_ns(header);
	ENCODE(encoder, .n_sample_types = 2,
	       .sample_types = (Pprof__ValueType *[]){ &count, &wall },
	       .default_sample_type = period_ns ? wall.type : count.type, .period_type = &wall,
	       .period = period_ns, .time_nanos = header->start_unix_ns,
	       .duration_nanos = header->duration_ns);
}

/* A mapping of the whole address space tells pprof that addresses are the file's own. */
static void put_mapping(struct writer *writer, struct mapping_record record, uint64_t filename,
			uint64_t build_id)
{
	Pprof__Mapping *mapping =
		&MESSAGE(Mapping, mapping, .id = record.id, .memory_limit = UINT64_MAX,
			 .filename = filename, .build_id = build_id, .has_functions = true);

	ENCODE(&writer->encoder, .n_mappings = 1, .mappings = &mapping);
	put_record(writer, &mapping_type, &record);
}

static void put_binaries(struct writer *writer)
{
	for (binary_id id = 1; id < arrlenu(writer->profile->binaries); id++) {
		const struct profile_binary *binary = &writer->profile->binaries[id];
		struct mapping_record record = { .id = id, .lacks_symbols = binary->lacks_symbols };
		uint64_t filename = put_string(writer, binary->path);

		put_mapping(writer, record, filename, put_string(writer, binary->build_id));
	}
}

/* Frames that lie in no binary get a mapping for their kind, such as "[python]". */
static uint64_t put_mapping_of(struct writer *writer, const struct frame_key *frame)
{
	if (frame->binary)
		return frame->binary;

	struct mapping_record record = { .id = arrlenu(writer->profile->binaries) + frame->kind,
					 .kind = frame->kind,
					 .has_no_file = true };
	if (!(writer->kinds & 1U << frame->kind)) {
		AUTO_FREE char *name = xasprintf("[%s]", frame_kind_word(frame->kind));

		writer->kinds |= 1U << frame->kind;
		put_mapping(writer, record, encoder_string(&writer->encoder, name), 0);
	}
	return record.id;
}

static uint64_t put_function(struct writer *writer, struct function_key key)
{
	ptrdiff_t known = hmgeti(writer->functions, key);

	if (known >= 0)
		return (uint64_t)known + 1;
	hmputs(writer->functions, (struct function_entry){ key });

	Pprof__Function *function = &MESSAGE(Function, function, .id = hmlenu(writer->functions));
	function->name = put_string(writer, key.name);
	function->filename = put_string(writer, key.file);
	if (key.anonymous)
		function->system_name = encoder_string(&writer->encoder, ANONYMOUS_MARK);
	ENCODE(&writer->encoder, .n_functions = 1, .functions = &function);
	return function->id;
}

static void put_location(struct writer *writer, frame_id id)
{
	const struct frame *frame = &writer->profile->frames[id];
	AUTO_FREE Pprof__Line *lines = XNEWVEC(Pprof__Line, frame->line_count);
	AUTO_FREE Pprof__Line **pointers = XNEWVEC(Pprof__Line *, frame->line_count);

	for (uint32_t i = 0; i < frame->line_count; i++) {
		struct frame_line line = writer->profile->lines[frame->first_line + i];
		struct function_key key = { line.function, line.file, frame->anonymous };

		lines[i] = MESSAGE(Line, line, .function_id = put_function(writer, key),
				   .line = line.line);
		pointers[frame->line_count - 1 - i] = &lines[i];
	}
	writer->locations[id] = ++writer->location_count;

	Pprof__Location *location = &MESSAGE(Location, location, .id = writer->locations[id],
					     .mapping_id = put_mapping_of(writer, &frame->key),
					     .address = frame->key.file_vaddr,
					     .n_lines = frame->line_count, .lines = pointers);
	ENCODE(&writer->encoder, .n_locations = 1, .locations = &location);
}

/* Returns how many of `labels` it filled. */
static size_t put_labels(struct writer *writer, const struct profile_thread *thread,
			 const struct span *span, Pprof__Label labels[static MAX_LABELS])
{
	const struct profile *profile = writer->profile;
	const struct sample_record record = {
		.span = *span,
		.length_ns = span->last_ns - span->first_ns,
		.wait = *profile_wait(profile, span->place.wait),
		.thread = (thread_id)(thread - profile->threads),
		.pid = profile->processes[thread->process].pid,
		.tid = thread->tid,
		.process_name = profile->processes[thread->process].name,
		.thread_name = thread->name,
	};
	bool has_state = !profile_header_of(profile, record.thread)->is_imported;
	size_t count = 0;

	for (size_t i = 0; i < sample_labels.count; i++) {
		const struct field *field = &sample_labels.fields[i];
		uint64_t value = field_get(field, &record);

		/* Running is state 0, which we could leave out; but people filter pprof on it. */
		if (!value && !(field->word == state_word && has_state))
			continue;

		Pprof__Label *label = &labels[count++];
		*label = MESSAGE(Label, label, .key = writer->label_keys[i]);
		if (field->type == FIELD_TEXT)
			label->text = put_string(writer, (string_id)value);
		else if (field->type == FIELD_WORD)
			label->text = encoder_string(&writer->encoder, field->word(value));
		else
			label->number = value;
		if (field->type == FIELD_NANOSECONDS)
			label->unit = writer->nanoseconds;
	}
	return count;
}

/* Writes all that the samples will refer to, so that a reader need not hold them back. */
static void put_tables(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	AUTO_FREE bool *seen = XCNEWVEC(bool, hmlenu(profile->stacks));
	Pprof__Label labels[MAX_LABELS];

	put_binaries(writer);
	for (size_t i = 0; i < sample_labels.count; i++)
		writer->label_keys[i] =
			encoder_string(&writer->encoder, sample_labels.fields[i].key);
	array_for_each(thread, profile->threads) {
		array_for_each(span, thread->spans) {
			put_labels(writer, thread, span, labels);
			for (stack_id at = span->place.stack; at && !seen[at];
			     at = profile->stacks[at].key.caller) {
				seen[at] = true;
				if (!writer->locations[profile->stacks[at].key.frame])
					put_location(writer, profile->stacks[at].key.frame);
			}
		}
	}
}

static void put_samples(struct writer *writer, thread_id id)
{
	const struct profile *profile = writer->profile;
	uint64_t length_ns = sample_length_ns(profile_header_of(profile, id));
	AUTO_ARRAY uint64_t *locations = NULL;
	Pprof__Label labels[MAX_LABELS], *pointers[MAX_LABELS];

	for (size_t i = 0; i < MAX_LABELS; i++)
		pointers[i] = &labels[i];
	array_for_each(span, profile->threads[id].spans) {
		int64_t values[] = { span->samples, (int64_t)(span->samples * length_ns) };

		array_clear(locations);
		for (stack_id at = span->place.stack; at; at = profile->stacks[at].key.caller)
			arrput(locations, writer->locations[profile->stacks[at].key.frame]);

		Pprof__Sample *sample = &MESSAGE(
			Sample, sample, .n_location_ids = arrlenu(locations),
			.location_ids = locations, .n_values = ARRAY_SIZE(values), .values = values,
			.n_labels = put_labels(writer, &profile->threads[id], span, labels),
			.labels = pointers);
		ENCODE(&writer->encoder, .n_samples = 1, .samples = &sample);
	}
}

void report_write_pprof(const struct profile *profile, const struct report_options *options,
			FILE *out)
{
	AUTO_FREE char *mark = xasprintf(RECORDING_MARK "%d", RECORDING_VERSION);
	struct profile view;
	struct writer writer = {
		.profile = &view,
		.strings = XCNEWVEC(uint64_t, shlenu(profile->strings)),
		.locations = XCNEWVEC(uint64_t, hmlenu(profile->frames)),
	};

	filter_view_init(&view, profile, &options->filter);
	encoder_init(&writer.encoder, out);
	put_comment(&writer, mark);
	put_value_types(&writer);
	put_records(&writer);
	if (view.span_count != profile->span_count)
		put_comment(&writer, "#note\ttext=This recording was saved through a filter.");
	put_tables(&writer);
	for (thread_id id = 0; id < arrlenu(view.threads); id++)
		put_samples(&writer, id);
	encoder_deinit(&writer.encoder);
	hmfree(writer.functions);
	free(writer.locations);
	free(writer.strings);
	filter_view_deinit(&view);
}
