/* The layouts are those of functab, _func and inlinedCall in Go's runtime. */
#include "go_table.h"

#include "base/containers.h"

/* Offsets in a function's record, past its entry. */
enum {
	FIELD_NAME = 0,
	FIELD_SP_VALUES = 12,
	FIELD_FILE_VALUES = 16,
	FIELD_LINE_VALUES = 20,
	FIELD_VALUE_TABLE_COUNT = 24,
	FIELD_UNIT = 28,
	/* Four bytes: its kind, its flags, nothing, and the count of its further data. */
	FIELD_TAIL_1_16 = 32,
	FIELD_TAIL_1_20 = 36,
};

enum { FLAG_TOP = 1, FLAG_WRITES_SP = 2 };
enum { VALUE_TABLE_INLINED = 2, DATA_INLINED = 3 };

/* The compiler's budget stops it long before this. */
enum { MAX_INLINE_DEPTH = 256 };

struct function {
	uint64_t entry, end;
	struct bytes fields;
	struct bytes tail; /* Those four bytes, then offsets of value tables, then of data. */
	int32_t sp_delta;  /* At the address that it was found by. */
};

static size_t entry_size(const struct go_table *table)
{
	return table->format == GO_1_16 ? table->word_size : sizeof(uint32_t);
}

/* The index is a list of pairs: a function's entry, and the offset of its record. */
static uint64_t entry_of(const struct go_table *table, uint64_t index)
{
	size_t size = entry_size(table);
	uint64_t entry = bytes_uint(table->functions, 2 * index * size, size);

	return table->format == GO_1_16 ? image_unrelocate(table->image, entry)
					: table->text + entry;
}

/*
 * A value that varies over a function's code: pairs of a signed change in it, and of how far it
 * then holds. -1 where the table says nothing.
 */
static int32_t value_at(const struct go_table *table, const struct function *function,
			uint32_t offset, uint64_t file_vaddr)
{
	struct bytes pairs = bytes_from(table->values, offset);
	uint32_t value = UINT32_MAX;
	uint64_t end = function->entry, change, length;

	while (offset && bytes_take_varint(&pairs, &change) && bytes_take_varint(&pairs, &length)) {
		length *= table->instruction_size;
		if (!change && (end != function->entry || !length))
			break;
		value += (uint32_t)zigzag_decode(change);
		end += length;
		if (file_vaddr < end)
			return (int32_t)value;
	}
	return -1;
}

static int32_t field_value_at(const struct go_table *table, const struct function *function,
			      uint64_t field, uint64_t file_vaddr)
{
	return value_at(table, function, bytes_u32(function->fields, field), file_vaddr);
}

static bool find_function(const struct go_table *table, uint64_t file_vaddr,
			  struct function *function)
{
	size_t size = entry_size(table), count = table->function_count;

	if (file_vaddr < entry_of(table, 0) || file_vaddr >= entry_of(table, count))
		return false;

	size_t index = FIRST_INDEX(i, count, entry_of(table, i + 1) > file_vaddr);
	uint64_t record = bytes_uint(table->functions, (2 * index + 1) * size, size);
	function->entry = entry_of(table, index);
	function->end = entry_of(table, index + 1);
	function->fields = bytes_from(bytes_from(table->functions, record), size);
	function->tail = bytes_from(function->fields,
				    table->format == GO_1_20 ? FIELD_TAIL_1_20 : FIELD_TAIL_1_16);
	/* Padding, and C that Go's own linker put between its functions, have no value. */
	function->sp_delta = field_value_at(table, function, FIELD_SP_VALUES, file_vaddr);
	return function->sp_delta >= 0;
}

static const char *function_name(const struct go_table *table, const struct function *function)
{
	return bytes_string(table->names, bytes_u32(function->fields, FIELD_NAME));
}

bool go_table_function(const struct go_table *table, uint64_t file_vaddr, struct symbol *symbol)
{
	struct function function;

	if (!find_function(table, file_vaddr, &function))
		return false;
	*symbol = (struct symbol){ function_name(table, &function), function.entry,
				   function.end - function.entry, .is_plain = true };
	return symbol->name[0];
}

/* Go 1.16 recorded no flags. These are what 1.17 gives the functions where threads are found. */
static unsigned flags_by_name(const char *name)
{
	static const struct {
		const char *name;
		unsigned flags;
	} known[] = {
		{ "runtime.goexit", FLAG_TOP },
		{ "runtime.mstart", FLAG_TOP },
		{ "runtime.rt0_go", FLAG_TOP },
		{ "runtime.asmcgocall", FLAG_WRITES_SP },
		{ "runtime.callCgoMmap", FLAG_WRITES_SP },
		{ "runtime.callCgoMunmap", FLAG_WRITES_SP },
		{ "runtime.callCgoSigaction", FLAG_WRITES_SP },
		{ "runtime.cgocallback", FLAG_WRITES_SP },
		{ "runtime.clone", FLAG_WRITES_SP },
		{ "runtime.gogo", FLAG_WRITES_SP },
		{ "runtime.jmpdefer", FLAG_WRITES_SP },
		{ "runtime.mcall", FLAG_WRITES_SP },
		{ "runtime.morestack", FLAG_WRITES_SP },
		{ "runtime.nanotime1", FLAG_WRITES_SP },
		{ "runtime.sigfwd", FLAG_WRITES_SP },
		{ "runtime.systemstack", FLAG_WRITES_SP },
		{ "runtime.walltime1", FLAG_WRITES_SP },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (strcmp(name, known[i].name) == 0)
			return known[i].flags;
	return 0;
}

bool go_table_frame(const struct go_table *table, uint64_t file_vaddr, struct go_frame *frame)
{
	struct function function;

	if (!find_function(table, file_vaddr, &function))
		return false;

	uint64_t flags = bytes_uint(function.tail, 1, 1);
	if (!flags && table->format == GO_1_16)
		flags = flags_by_name(function_name(table, &function));
	*frame = (struct go_frame){ (uint32_t)function.sp_delta, flags & FLAG_TOP,
				    flags & FLAG_WRITES_SP };
	return true;
}

/* Where the innermost function is. */
static struct source_line position_at(const struct go_table *table, const struct function *function,
				      uint64_t file_vaddr)
{
	int32_t file = field_value_at(table, function, FIELD_FILE_VALUES, file_vaddr);
	int32_t line = field_value_at(table, function, FIELD_LINE_VALUES, file_vaddr);
	uint64_t index = bytes_u32(function->fields, FIELD_UNIT) + (uint64_t)file;

	if (file < 0 || line < 0)
		return (struct source_line){ .is_plain = true };
	return (struct source_line){
		.file = bytes_string(table->files, bytes_u32(table->units, 4 * index)),
		.line = (uint32_t)line,
		.is_plain = true,
	};
}

/* The index, among the function's inlined calls, of the innermost at an address; or -1. */
static int32_t inlined_index_at(const struct go_table *table, const struct function *function,
				uint64_t file_vaddr)
{
	if (bytes_u32(function->fields, FIELD_VALUE_TABLE_COUNT) <= VALUE_TABLE_INLINED)
		return -1;
	return value_at(table, function, bytes_u32(function->tail, 4 + 4 * VALUE_TABLE_INLINED),
			file_vaddr);
}

static struct bytes inlined_calls(struct go_table *table, const struct function *function)
{
	uint64_t tables = bytes_u32(function->fields, FIELD_VALUE_TABLE_COUNT);
	struct bytes data = bytes_from(function->tail, 4 + 4 * tables);
	size_t word_size = table->word_size;

	if (bytes_uint(function->tail, 3, 1) <= DATA_INLINED)
		return (struct bytes){ 0 };
	if (table->format == GO_1_16) {
		data = bytes_from(data, -(uintptr_t)data.data % word_size);
		return image_loaded(
			table->image,
			image_unrelocate(table->image,
					 bytes_uint(data, DATA_INLINED * word_size, word_size)));
	}

	uint64_t base = go_table_data_base(table);
	return base ? image_loaded(table->image,
				   base + bytes_u32(data, DATA_INLINED * sizeof(uint32_t)))
		    : (struct bytes){ 0 };
}

/*
 * Names an inlined call and moves `file_vaddr` to its caller's side. moduledata changes without
 * notice, so this checks that it has been led to a call at all.
 */
static const char *leave_inlined(struct go_table *table, const struct function *function,
				 int32_t index, uint64_t *file_vaddr)
{
	size_t size = table->format == GO_1_20 ? 16 : 20,
	       skipped = table->format == GO_1_20 ? 4 : 12;
	struct bytes call = bytes_slice(inlined_calls(table, function), (size_t)index * size, size);
	uint32_t name = bytes_u32(call, skipped);

	*file_vaddr = function->entry + bytes_u32(call, skipped + 4);
	if (!name || bytes_uint(table->names, name - 1, 1) != 0 ||
	    name >= table->names.size - table->units.size || *file_vaddr >= function->end ||
	    inlined_index_at(table, function, *file_vaddr) == index)
		return NULL;
	return bytes_string(table->names, name);
}

void go_table_lines(struct go_table *table, uint64_t file_vaddr, struct source_line **lines)
{
	struct function function;

	if (!find_function(table, file_vaddr, &function))
		return;
	for (int depth = 0; depth < MAX_INLINE_DEPTH; depth++) {
		struct source_line line = position_at(table, &function, file_vaddr);
		int32_t index = inlined_index_at(table, &function, file_vaddr);

		line.function = index < 0 ? function_name(table, &function)
					  : leave_inlined(table, &function, index, &file_vaddr);
		if (!line.function)
			break;
		arrput(*lines, line);
		if (index < 0)
			return;
	}
	array_clear(*lines);
}
