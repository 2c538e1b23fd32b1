/*
 * Sorting a large table would cost more than all the rest of a dump, so addresses are found through
 * a hashed grid that takes one pass and about five bytes a symbol. Each level of the grid has wider
 * cells than the last. A symbol is chained to the cell in which it starts, at the first level whose
 * cells are as wide as it is. Whatever covers an address thus starts in its cell or the one before.
 */
#include "symbol_table.h"

#include "base/containers.h"
#include "base/hash.h"
#include "base/text.h"

enum {
	/* Chromium's debug file has about two million. */
	MAX_SYMBOLS = 1 << 24,
	/* Cells of 1 KiB hold most functions, and few of them each. */
	FIRST_CELL_BITS = 10,
	CELL_BITS_PER_LEVEL = 3,
	LEVEL_COUNT = 10,
	SYMBOLS_PER_HEAD = 4,
	/* Folding of identical code gives one address some thousands of names at most. */
	MAX_CHAIN = 1 << 14,
};

struct gnu_hash {
	uint32_t bucket_count, first_symbol;
	struct bytes buckets, chains;
};

static inline Elf64_Sym entry_at(const struct symbol_table *table, uint32_t index)
{
	Elf64_Sym wide;
	Elf32_Sym narrow;

	if (table->word_size == 8) {
		memcpy(&wide, table->entries.data + index * sizeof wide, sizeof wide);
		return wide;
	}
	memcpy(&narrow, table->entries.data + index * sizeof narrow, sizeof narrow);
	return (Elf64_Sym){ narrow.st_name,  narrow.st_info,  narrow.st_other,
			    narrow.st_shndx, narrow.st_value, narrow.st_size };
}

static struct symbol symbol_from(const struct symbol_table *table, Elf64_Sym entry)
{
	return (struct symbol){ .name = bytes_string(table->names, entry.st_name),
				.file_vaddr = entry.st_value,
				.size = entry.st_size };
}

static void set_entries(struct symbol_table *table, struct bytes entries, uint64_t count)
{
	table->entries = entries;
	count = MIN(count, entries.size / ELF_SIZEOF(table->word_size, Sym));
	table->count = count <= MAX_SYMBOLS ? (uint32_t)count : 0;
}

static struct symbol_table table_from_section(const struct image *image, uint32_t type)
{
	const struct section *section = image_section_of_type(image, type);
	struct symbol_table table = { .word_size = image->layout.word_size };

	if (section && section->header.sh_link < arrlenu(image->sections) &&
	    image->sections[section->header.sh_link].header.sh_type == SHT_STRTAB) {
		table.names = image->sections[section->header.sh_link].bytes;
		set_entries(&table, section->bytes, UINT64_MAX);
	}
	return table;
}

struct symbol_table symbol_table_full(const struct image *image)
{
	return table_from_section(image, SHT_SYMTAB);
}

static struct gnu_hash gnu_hash_parse(const struct symbol_table *table)
{
	struct bytes bytes = table->gnu_hash;
	struct gnu_hash hash = { .bucket_count = bytes_u32(bytes, 0),
				 .first_symbol = bytes_u32(bytes, 4) };
	uint64_t filter_size = (uint64_t)bytes_u32(bytes, 8) * table->word_size;

	hash.buckets = bytes_from(bytes, 16 + filter_size);
	hash.chains = bytes_from(hash.buckets, 4 * (uint64_t)hash.bucket_count);
	return hash;
}

/* A symbol's hash, with the lowest bit set if it is the last of its bucket. */
static uint32_t gnu_hash_link(const struct gnu_hash *hash, uint32_t index)
{
	return bytes_u32(hash->chains, 4 * (uint64_t)(index - hash->first_symbol));
}

/* Nothing states the number of dynamic symbols, but the last bucket ends with the last of them. */
static uint32_t gnu_hash_symbol_count(const struct symbol_table *table)
{
	struct gnu_hash hash = gnu_hash_parse(table);
	uint32_t last = 0;

	for (uint64_t i = 0; i < MIN(hash.bucket_count, MAX_SYMBOLS); i++)
		last = MAX(last, bytes_u32(hash.buckets, 4 * i));
	if (!last)
		return hash.first_symbol;
	while (last < MAX_SYMBOLS && !(gnu_hash_link(&hash, last) & 1))
		last++;
	return last < MAX_SYMBOLS ? last + 1 : 0;
}

struct symbol_table symbol_table_dynamic(const struct image *image)
{
	struct symbol_table table = table_from_section(image, SHT_DYNSYM);

	table.gnu_hash = image_dynamic_table(image, DT_GNU_HASH);
	if (table.count)
		return table;

	uint32_t count = table.gnu_hash.size ? gnu_hash_symbol_count(&table)
					     : bytes_u32(image_dynamic_table(image, DT_HASH), 4);
	table.names = bytes_slice(image_dynamic_table(image, DT_STRTAB), 0,
				  image_dynamic_value(image, DT_STRSZ));
	set_entries(&table, image_dynamic_table(image, DT_SYMTAB), count);
	return table;
}

void symbol_table_deinit(struct symbol_table *table)
{
	free(table->heads);
	free(table->next);
}

static bool has_address(Elf64_Sym entry)
{
	return entry.st_shndx != SHN_UNDEF && entry.st_shndx != SHN_ABS;
}

static bool is_of_kind(Elf64_Sym entry, enum symbol_kind kind)
{
	unsigned type = ELF64_ST_TYPE(entry.st_info);

	if (kind == SYMBOL_OBJECT)
		return type == STT_OBJECT;
	/* Assembly language often leaves out the type. */
	return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
	       (entry.st_size == 0) == (kind == SYMBOL_LABEL);
}

static unsigned cell_bits(unsigned level)
{
	return FIRST_CELL_BITS + level * CELL_BITS_PER_LEVEL;
}

static uint32_t *cell_head(const struct symbol_table *table, unsigned level, uint64_t cell)
{
	uint64_t hash = hash_spread(cell * LEVEL_COUNT + level) >> 32;

	return &table->heads[hash * table->head_count >> 32];
}

static void build_index(struct symbol_table *table)
{
	table->head_count = table->count / SYMBOLS_PER_HEAD + 1;
	table->heads = XCNEWVEC(uint32_t, table->head_count);
	table->next = XNEWVEC(uint32_t, table->count);
	for (uint32_t i = 1; i < table->count; i++) {
		Elf64_Sym entry = entry_at(table, i);
		unsigned level = 0;

		while (level < LEVEL_COUNT && entry.st_size >> cell_bits(level))
			level++;
		if (level == LEVEL_COUNT || !has_address(entry))
			continue;

		uint32_t *head = cell_head(table, level, entry.st_value >> cell_bits(level));
		table->next[i] = *head;
		*head = i;
		table->levels |= 1U << level;
	}
}

/* The underscore of a mangled name says nothing about it. */
static size_t leading_underscores(const char *name)
{
	return starts_with(name, "_Z") ? 0 : strspn(name, "_");
}

/* Negative if `a` is the better name for an address that both cover. */
static int compare_choices(const struct symbol_choice *a, const struct symbol_choice *b)
{
	const char *a_name = a->symbol.name, *b_name = b->symbol.name;
	const int orders[] = {
		/* The innermost. */
		COMPARE(b->symbol.file_vaddr, a->symbol.file_vaddr),
		/* Then the public one: `read`, not `__GI___libc_read`; `free`, not `cfree`. */
		COMPARE(a->binding == STB_LOCAL, b->binding == STB_LOCAL),
		COMPARE(leading_underscores(a_name), leading_underscores(b_name)),
		COMPARE(strcspn(a_name, "@"), strcspn(b_name, "@")),
		COMPARE(a->binding == STB_WEAK, b->binding == STB_WEAK),
	};

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
		if (orders[i])
			return orders[i];
	return strcmp(a_name, b_name);
}

static void choose_in_chain(const struct symbol_table *table, uint32_t index, enum symbol_kind kind,
			    uint64_t file_vaddr, struct symbol_choice *choice)
{
	for (int steps = 0; index && steps < MAX_CHAIN; index = table->next[index], steps++) {
		Elf64_Sym entry = entry_at(table, index);

		if (file_vaddr - entry.st_value >= MAX(entry.st_size, 1) ||
		    !is_of_kind(entry, kind))
			continue;

		struct symbol_choice other = { symbol_from(table, entry),
					       ELF64_ST_BIND(entry.st_info) };
		/* On Arm, "$x" and "$d" mark where code and data start. */
		if (!other.symbol.name[0] || (kind == SYMBOL_LABEL && other.symbol.name[0] == '$'))
			continue;
		if (!choice->symbol.name || compare_choices(&other, choice) < 0)
			*choice = other;
	}
}

void symbol_table_choose(struct symbol_table *table, enum symbol_kind kind, uint64_t file_vaddr,
			 struct symbol_choice *choice)
{
	if (table->count && !table->heads)
		build_index(table);
	for (unsigned level = 0; level < LEVEL_COUNT; level++) {
		uint64_t cell = file_vaddr >> cell_bits(level);

		if (!(table->levels >> level & 1))
			continue;
		choose_in_chain(table, *cell_head(table, level, cell), kind, file_vaddr, choice);
		choose_in_chain(table, *cell_head(table, level, cell - 1), kind, file_vaddr,
				choice);
	}
}

/* Whether an entry is defined, and its name starts with these `size` bytes. */
static bool matches(const struct symbol_table *table, uint32_t index, const char *text, size_t size)
{
	Elf64_Sym entry = entry_at(table, index);
	struct bytes name = bytes_slice(table->names, entry.st_name, size);

	return entry.st_shndx != SHN_UNDEF && name.data && memcmp(name.data, text, size) == 0;
}

/* The entries that may have a name: its hash bucket, or else all of them. */
static void candidates(const struct symbol_table *table, const char *name, uint32_t *first,
		       uint32_t *end)
{
	struct gnu_hash hash = gnu_hash_parse(table);
	uint32_t code = 5381;

	*first = 1;
	*end = table->count;
	if (!hash.bucket_count)
		return;
	for (; *name; name++)
		code = code * 33 + (uint8_t)*name;
	*first = *end = bytes_u32(hash.buckets, 4 * (uint64_t)(code % hash.bucket_count));
	while (*first && *end < table->count && !(gnu_hash_link(&hash, (*end)++) & 1))
		;
}

bool symbol_table_find(const struct symbol_table *table, const char *name, struct symbol *symbol)
{
	size_t size = strlen(name) + 1;
	uint32_t index, end;

	for (candidates(table, name, &index, &end); index < end; index++) {
		if (matches(table, index, name, size)) {
			*symbol = symbol_from(table, entry_at(table, index));
			return true;
		}
	}
	return false;
}

void symbol_table_each(const struct symbol_table *table, const char *prefix,
		       void (*visit)(const struct symbol *symbol, void *context), void *context)
{
	size_t size = strlen(prefix);

	for (uint32_t i = 1; i < table->count; i++) {
		if (matches(table, i, prefix, size)) {
			struct symbol symbol = symbol_from(table, entry_at(table, i));

			visit(&symbol, context);
		}
	}
}

const char *symbol_table_name(const struct symbol_table *table, uint64_t index)
{
	return index < table->count ? symbol_from(table, entry_at(table, (uint32_t)index)).name
				    : "";
}
