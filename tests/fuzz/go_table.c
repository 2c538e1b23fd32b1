/* The specimen is a Go program, and the input damages what it records of its first functions. */
#include "damage.h"

#include "binary/go_table.h"

#include <fcntl.h>

enum {
	CODE_BYTES = 16 * 1024,
	CODE_STRIDE = 61,
	/* About as much of each table as that code uses. */
	TABLE_BYTES = 4096,
	HEADER_BYTES = 72,
	MODULE_BYTES = 41 * 8,
	INDEX_ENTRY_BYTES = 8,
};

static struct image *image;
static struct part *parts;
static uint64_t text;

static void add_part(struct bytes bytes, size_t size)
{
	assert(bytes.size >= size);
	arrput(parts, ((struct part){ (uint8_t *)bytes.data, size }));
}

SET_UP()
{
	AUTO_CLOSE int fd = open(specimen(), O_RDONLY | O_CLOEXEC);
	struct go_table table;

	image_prepare_process();
	image = image_from_file(fd, 0);
	assert(image && go_table_find(&table, image));
	text = table.text;
	add_part(image_loaded(image, go_table_data_base(&table)), TABLE_BYTES);
	add_part(image_loaded(image, table.module), MODULE_BYTES);
	add_part(image_loaded(image, table.file_vaddr), HEADER_BYTES);
	add_part(table.names, TABLE_BYTES);
	add_part(table.units, TABLE_BYTES);
	add_part(table.values, TABLE_BYTES);
	add_part(table.functions, TABLE_BYTES);
	add_part(bytes_from(table.functions, table.function_count * INDEX_ENTRY_BYTES),
		 TABLE_BYTES);
	return 0;
}

static void look_up(struct go_table *table, uint64_t address)
{
	AUTO_ARRAY struct source_line *lines = NULL;
	struct symbol symbol;
	struct go_frame frame;

	if (go_table_function(table, address, &symbol))
		assert(address - symbol.file_vaddr < symbol.size);
	go_table_frame(table, address, &frame);
	go_table_lines(table, address, &lines);
	array_for_each(line, lines)
		assert(strlen(line->function ?: "") + strlen(line->file ?: "") < image->bytes.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct wound *wounds = damage_parts(&(struct feed){ data, size }, parts, arrlenu(parts));
	struct go_table table;

	if (go_table_find(&table, image))
		for (uint64_t offset = 0; offset < CODE_BYTES; offset += CODE_STRIDE)
			look_up(&table, text + offset);
	damage_undo(wounds);
	return 0;
}
