/* A function's name, script and line. The collector moves them, so none is kept by its address. */
#include "base/containers.h"
#include "v8.h"

#include <string.h>

enum {
	SCRIPT_LINE_OFFSET = 24,
	SCRIPT_ID = 64,
	DEBUG_INFO_SCRIPT = 24,

	/* A ScopeInfo's slots, the flags for its optional ones, and when locals go to a table. */
	SCOPE_FLAGS = 0,
	SCOPE_LOCAL_COUNT = 2,
	SCOPE_POSITIONS = 3,
	HAS_CLASS_VARIABLE = 1 << 10,
	HAS_FUNCTION_NAME = 3 << 12,
	HAS_INFERRED_NAME = 1 << 14,
	MAX_INLINE_LOCALS = 75,

	/* A longer source takes too long to read in the middle of a walk, and gets no lines. */
	MAX_SOURCE_LENGTH = 32 << 20,
	/* A program that compiles scripts for ever must not fill our memory. */
	MAX_SCRIPTS = 1 << 14,
	MAX_NEWLINES = 1 << 23,
};

uint64_t v8_function_shared(const struct v8 *v8, uint64_t function)
{
	const struct v8_layout *layout = &v8->layout;
	int32_t type = v8_type(v8, function);

	if (type < layout->type.function || type > layout->type.last_function)
		return 0;
	return v8_cast(v8, v8_field(v8, function, layout->function_shared), layout->type.shared);
}

/* An empty string, `undefined` and `null` give 0. False for anything else but a readable string. */
static bool intern_string(const struct v8 *v8, uint64_t string, string_id *id)
{
	uint16_t units[SCRIPT_MAX_CHARS];
	uint32_t length = MIN(v8_string_length(v8, string), SCRIPT_MAX_CHARS);

	if (!v8_is_string(v8, string))
		return v8_type(v8, string) == v8->layout.type.oddball;
	if (!v8_string_read(v8, string, 0, length, units))
		return false;
	/* A module that was loaded from a data: URL has its own source for a name. */
	if (length > strlen("data:") &&
	    !memcmp(units, u"data:", strlen("data:") * sizeof(units[0])))
		length = strlen("data:");
	*id = script_intern_chars(v8->host->profile, units, length, sizeof(units[0]));
	return true;
}

static int64_t slot_offset(int64_t slot)
{
	return 8 + 8 * slot;
}

/* Reads a function's name, or else the one that V8 inferred, and where its source starts. */
static bool read_scope(const struct v8 *v8, uint64_t scope, string_id *name, int32_t *position)
{
	bool positions_come_first = v8->layout.scope_first_variable > SCOPE_POSITIONS;
	/* The flags were a small integer, in the upper half, until they became a plain one. */
	uint64_t flags = v8_word(v8, scope, slot_offset(SCOPE_FLAGS));
	int64_t locals = v8_smi(v8, scope, slot_offset(SCOPE_LOCAL_COUNT));
	int64_t slot = v8->layout.scope_first_variable + locals +
		       (locals < MAX_INLINE_LOCALS ? locals : 1);

	flags = (uint32_t)flags ?: flags >> 32;
	if (flags & HAS_CLASS_VARIABLE)
		slot++;
	if (flags & HAS_FUNCTION_NAME) {
		uint64_t tagged = v8_word(v8, scope, slot_offset(slot));

		if (tagged && !intern_string(v8, v8_object(v8, tagged), name))
			return false;
		slot += 2;
	}
	if (flags & HAS_INFERRED_NAME) {
		if (!*name && !intern_string(v8, v8_field(v8, scope, slot_offset(slot)), name))
			return false;
		slot++;
	}
	*position = v8_smi(v8, scope, slot_offset(positions_come_first ? SCOPE_POSITIONS : slot));
	return true;
}

void v8_forget_scripts(struct v8 *v8)
{
	for (ptrdiff_t i = 0; i < hmlen(v8->scripts); i++)
		arrfree(v8->scripts[i].newlines);
	hmfree(v8->scripts);
	v8->newline_count = 0;
}

static bool find_newlines(const struct v8 *v8, uint64_t source, struct script_entry *entry)
{
	uint16_t units[16384];

	for (uint32_t at = 0, count; at < entry->key.length; at += count) {
		count = MIN(entry->key.length - at, ARRAY_SIZE(units));
		if (!v8_string_read(v8, source, at, count, units))
			return false;
		for (uint32_t i = 0; i < count; i++)
			if (units[i] == '\n')
				arrput(entry->newlines, at + i);
	}
	return true;
}

/* V8 works out where lines end only when it needs to, so we count them in the source. */
static const struct script_entry *script_lines(struct v8 *v8, uint64_t script, string_id name)
{
	uint64_t source = v8_field(v8, script, v8->layout.script_source);
	struct script_entry entry = {
		.key = { name, (uint32_t)v8_smi(v8, script, SCRIPT_ID),
			 v8_string_length(v8, source) },
	};
	const struct script_entry *known = hmgetp_null(v8->scripts, entry.key);

	if (known || !entry.key.length || entry.key.length > MAX_SOURCE_LENGTH)
		return known;
	if (!find_newlines(v8, source, &entry)) {
		arrfree(entry.newlines);
		return NULL;
	}
	if (hmlen(v8->scripts) >= MAX_SCRIPTS || v8->newline_count >= MAX_NEWLINES)
		v8_forget_scripts(v8);
	v8->newline_count += arrlenu(entry.newlines);
	hmputs(v8->scripts, entry);
	return hmgetp(v8->scripts, entry.key);
}

static uint32_t line_at(struct v8 *v8, uint64_t script, string_id name, int32_t position)
{
	const struct script_entry *entry = script_lines(v8, script, name);

	if (!entry || position < 0 || (uint32_t)position > entry->key.length)
		return 0;

	size_t above =
		FIRST_INDEX(i, arrlenu(entry->newlines), entry->newlines[i] >= (uint32_t)position);
	int64_t line = (int64_t)above + 1 + v8_smi(v8, script, SCRIPT_LINE_OFFSET);
	return line > 0 ? (uint32_t)line : 0;
}

/* `undefined` for a built-in. Before V8 12, a debugger or coverage puts a record between. */
static uint64_t find_script(const struct v8 *v8, uint64_t shared)
{
	const struct v8_layout *layout = &v8->layout;
	uint64_t script = v8_field(v8, shared, layout->shared_script);

	if (layout->major < 12 && v8_type(v8, script) == layout->type.debug_info)
		return v8_field(v8, script, DEBUG_INFO_SCRIPT);
	return script;
}

frame_id v8_function_frame(struct v8 *v8, uint64_t shared)
{
	const struct v8_layout *layout = &v8->layout;
	uint64_t name = v8_field(v8, shared, layout->shared_name);
	uint64_t script = find_script(v8, shared);
	uint64_t file = v8_cast(v8, script, layout->type.oddball);
	struct frame_line line = { 0 };
	int32_t position = -1;
	bool readable = v8_type(v8, name) == layout->type.scope_info
				? read_scope(v8, name, &line.function, &position)
				: !v8_word(v8, shared, layout->shared_name) ||
					  intern_string(v8, name, &line.function);

	if (v8_type(v8, script) == layout->type.script)
		file = v8_field(v8, script, layout->script_name);
	if (!readable || !intern_string(v8, file, &line.file))
		return runtime_unknown_frame(v8->host, FRAME_JS);

	bool anonymous = !line.function;
	if (anonymous)
		line.function = profile_intern(v8->host->profile, "<anonymous>");
	if (line.file && (anonymous || v8->host->lines))
		line.line = line_at(v8, script, line.file, position);
	return script_frame(v8->host, FRAME_JS, line, anonymous);
}
