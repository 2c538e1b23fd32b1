/*
 * Names and lines, from code objects. A code object and its strings may be freed, and others made
 * at the very same addresses, so a remembered frame is used only after its name is read again.
 */
#include "base/containers.h"
#include "line_table.h"
#include "python.h"

/* That of a module with about 100,000 lines. */
enum { MAX_LINE_TABLE_BYTES = 4 << 20 };

static int64_t instruction_index(const struct python *python, const struct python_frame *frame)
{
	const struct python_layout *layout = &python->layout;
	uint64_t bytecode = frame->code + layout->code.bytecode;

	if (layout->minor < 11) {
		int32_t last = (int32_t)frame->instruction;

		return layout->minor == 9 && last > 0 ? last / 2 : last;
	}
	if (layout->code.tlbc) {
		/* Each thread runs its own copy, listed in an array that starts with its size. */
		uint64_t copies = python_word(python, frame->code + layout->code.tlbc);
		uint64_t index = python_uint(python, frame->address + layout->frame.tlbc_index,
					     sizeof(int32_t));

		bytecode = python_word(python, copies + 8 + 8 * index);
	}
	return (int64_t)(frame->instruction - bytecode) / 2;
}

static uint32_t executing_line(const struct python *python, const struct python_frame *frame,
			       uint32_t first_line)
{
	uint64_t table = python_word(python, frame->code + python->layout.code.line_table);
	uint64_t size = python_field(python, table, OB_SIZE);

	if (!python_is(python, table, python->types.bytes) || size > MAX_LINE_TABLE_BYTES)
		return 0;

	AUTO_FREE uint8_t *bytes = xmalloc(size);
	if (!memory_read(python->host->memory, table + python->layout.object_size + BYTES_DATA,
			 bytes, size))
		return 0;
	return line_table_find(python->layout.minor, bytes, size, first_line,
			       instruction_index(python, frame));
}

static struct code_key read_key(const struct python *python, const struct python_frame *frame)
{
	const struct python_layout *layout = &python->layout;
	struct code_key key = {
		.code = frame->code,
		.instruction = python->host->lines ? frame->instruction : 0,
		.name = python_word(python, frame->code + layout->code.name),
		.filename = python_word(python, frame->code + layout->code.filename),
		.line_table = python_word(python, frame->code + layout->code.line_table),
		.definition.line = (uint32_t)python_uint(
			python, frame->code + layout->code.first_line, sizeof(int32_t)),
	};

	key.definition.function = python_string(python, key.name);
	/* Every file has a <module> at line 1, so such a name tells nothing apart. */
	if (*profile_string(python->host->profile, key.definition.function) == '<')
		key.definition.file = python_string(python, key.filename);
	return key;
}

static frame_id name_frame(struct python *python, const struct python_frame *frame,
			   const struct code_key *key)
{
	struct frame_line line = key->definition;

	line.file = python_string(python, key->filename);
	if (!line.function)
		return python->unknown;
	/* From 3.13 a constructor returns through a stub: `__init__`, in a file of that name. */
	if (line.function == line.file && !line.line)
		return 0;
	if (python->layout.minor < 11)
		line.function = python_qualname(python, frame, line);
	if (python->host->lines)
		line.line = executing_line(python, frame, line.line);
	return script_frame(python->host, FRAME_PYTHON, line, false);
}

static frame_id find_name(struct python *python, const struct python_frame *frame)
{
	struct named_entry entry = { .key = read_key(python, frame) };
	const struct named_entry *known = hmgetp_null(python->named, entry.key);

	if (known)
		return known->value;
	entry.value = name_frame(python, frame, &entry.key);
	if (hmlen(python->named) == PYTHON_MAX_REMEMBERED)
		hmfree(python->named);
	hmputs(python->named, entry);
	return entry.value;
}

void python_name_frames(struct python *python)
{
	array_for_each(frame, python->frames) {
		bool recurs = frame > python->frames && frame->code == frame[-1].code &&
			      frame->instruction == frame[-1].instruction;

		frame->name = recurs ? frame[-1].name : find_name(python, frame);
	}
}
