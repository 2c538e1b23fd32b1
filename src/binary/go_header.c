/* The layouts are those of pcHeader and moduledata in Go's runtime/symtab.go. */
#include "go_header.h"

#include "base/containers.h"
#include "relocations.h"

/* Words of moduledata. */
enum {
	MODULE_NAMES = 1,
	MODULE_TEXT = 22,
	MODULE_DATA_BASE_1_18 = 38,
	MODULE_DATA_BASE_1_20 = 40,
};

enum {
	HEADER_WORDS_OFFSET = 8,
	/* Above the largest Go programs. */
	MAX_SEARCHED_SIZE = 1 << 30,
	MAX_FUNCTIONS = 1 << 24,
	/* Candidates for moduledata, and the pointers read, each may cost a pass over a table. */
	MAX_CANDIDATES = 16,
};

#define NO_MODULE UINT64_MAX

static bool read_format(uint32_t magic, enum go_format *format)
{
	static const uint32_t magics[] = {
		[GO_1_16] = 0xfffffffa, [GO_1_18] = 0xfffffff0, [GO_1_20] = 0xfffffff1
	};

	for (*format = GO_1_16; *format <= GO_1_20; ++*format)
		if (magic == magics[*format])
			return true;
	return false;
}

static bool parse_header(struct go_table *table, const struct image *image, uint64_t file_vaddr,
			 struct bytes bytes)
{
	uint8_t word_size = image->layout.word_size;
	enum go_format format;

	if (!read_format(bytes_u32(bytes, 0), &format) || bytes_uint(bytes, 4, 2) != 0 ||
	    bytes_uint(bytes, 7, 1) != word_size)
		return false;
	*table = (struct go_table){
		.image = image,
		.file_vaddr = file_vaddr,
		.format = format,
		.word_size = word_size,
		.instruction_size = bytes.data[6],
		.function_count = bytes_uint(bytes, HEADER_WORDS_OFFSET, word_size),
	};

	struct bytes *const parts[] = { &table->names, &table->units, &table->files, &table->values,
					&table->functions };
	uint64_t previous = 0, first_word = format == GO_1_16 ? 2 : 3;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		uint64_t offset = bytes_uint(
			bytes, HEADER_WORDS_OFFSET + (first_word + i) * word_size, word_size);

		if (offset <= previous || offset >= bytes.size)
			return false;
		*parts[i] = bytes_from(bytes, previous = offset);
	}
	return table->function_count && table->function_count <= MAX_FUNCTIONS;
}

/* An external linker may merge the table into another section, and sections may be stripped. */
static bool search_segments(struct go_table *table, const struct image *image)
{
	size_t budget = MAX_SEARCHED_SIZE;

	/* From the last, since the code comes early and is the largest. */
	for (size_t i = arrlenu(image->layout.loads); i--;) {
		uint64_t start = image->layout.loads[i].file_vaddr;
		struct bytes bytes = image_loaded(image, start);

		for (size_t at = -start % 4; at + 4 <= bytes.size && budget; at += 4, budget -= 4)
			if (bytes.data[at + 3] == 0xff &&
			    parse_header(table, image, start + at, bytes_from(bytes, at)))
				return true;
	}
	return false;
}

static uint64_t module_word(const struct go_table *table, uint64_t module, uint64_t index)
{
	return relocated_pointer(table->image, module + index * table->word_size);
}

struct module_search {
	const struct go_table *table;
	int candidates;
};

static bool is_module(uint64_t file_vaddr, void *context)
{
	struct module_search *search = context;
	const struct go_table *table = search->table;

	return search->candidates++ < MAX_CANDIDATES &&
	       image_loaded(table->image, module_word(table, file_vaddr, MODULE_NAMES)).data ==
		       table->names.data;
}

static uint64_t read_module(struct go_table *table, uint64_t index)
{
	if (!table->module)
		table->module = find_pointer_to(table->image, table->file_vaddr, is_module,
						&(struct module_search){ table, 0 })
					?: NO_MODULE;
	return table->module == NO_MODULE ? 0 : module_word(table, table->module, index);
}

uint64_t go_table_data_base(struct go_table *table)
{
	return read_module(table, table->format == GO_1_18 ? MODULE_DATA_BASE_1_18
							   : MODULE_DATA_BASE_1_20);
}

bool go_table_find(struct go_table *table, const struct image *image)
{
	const struct section *section = image_section(image, ".gopclntab")
						?: image_section(image, ".data.rel.ro.gopclntab");
	bool is_go = image->layout.is_go || image_section(image, ".go.buildinfo") ||
		     image_section(image, ".note.go.buildid");

	if (section ? !parse_header(table, image, section->header.sh_addr, section->bytes)
		    : !is_go || !search_segments(table, image))
		return false;
	if (table->format == GO_1_16)
		return true;
	/* Go 1.26 no longer puts it in the header. */
	table->text = relocated_pointer(image, table->file_vaddr + HEADER_WORDS_OFFSET +
						       2 * (uint64_t)table->word_size)
			      ?: read_module(table, MODULE_TEXT);
	return table->text;
}
