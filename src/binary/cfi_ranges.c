#include "cfi_ranges.h"

#include "base/containers.h"
#include "cfi_program.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Chromium has about a million functions. */
enum { MAX_ENTRIES = 1 << 24 };

enum { SEARCH_TABLE_OFFSET = 12 };

struct cfi_section {
	const struct image *image;
	Elf_Data data;
	uint64_t file_vaddr;
	bool is_eh_frame;
};

static struct cfi_section cfi_section(const struct image *image, struct bytes bytes,
				      uint64_t file_vaddr, bool is_eh_frame)
{
	Elf_Data data = { .d_buf = (void *)bytes.data, .d_size = bytes.size };

	return (struct cfi_section){ image, data, file_vaddr, is_eh_frame };
}

/* The size of a pointer in that encoding; 0 for those of varying size, which no linker uses. */
static size_t encoded_size(const struct image *image, uint64_t encoding)
{
	switch (encoding & 7) {
	case DW_EH_PE_absptr:
		return image->layout.word_size;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		return 0;
	}
}

static uint64_t signed_32(struct bytes bytes, uint64_t offset)
{
	return (uint64_t)(int64_t)(int32_t)bytes_u32(bytes, offset);
}

/* Returns 0 for an entry, a positive number at the end, and a negative one for an error. */
static int read_entry(struct cfi_section *section, uint64_t offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	return dwarf_next_cfi(section->image->bytes.data, &section->data, section->is_eh_frame,
			      offset, next, entry);
}

/* How a CIE's functions spell their addresses: the datum for the letter R of its augmentation. */
static uint64_t address_encoding(const struct image *image, const Dwarf_CIE *cie)
{
	struct bytes data = { cie->augmentation_data, cie->augmentation_data_size };

	for (const char *letter = cie->augmentation; *letter && data.size; letter++) {
		if (*letter == 'R')
			return data.data[0];
		if (*letter == 'L')
			data = bytes_from(data, 1);
		else if (*letter == 'P')
			data = bytes_from(data, 1 + encoded_size(image, data.data[0]));
	}
	return DW_EH_PE_absptr;
}

/* False unless the entry is a function's, and leads to a CIE. */
static bool read_cie(struct cfi_section *section, const Dwarf_CFI_Entry *entry,
		     Dwarf_CFI_Entry *cie)
{
	Dwarf_Off next;

	return !dwarf_cfi_cie_p(entry) &&
	       read_entry(section, entry->fde.CIE_pointer, &next, cie) == 0 && dwarf_cfi_cie_p(cie);
}

static struct bytes bytes_between(const uint8_t *start, const uint8_t *end)
{
	return (struct bytes){ start, start < end ? (size_t)(end - start) : 0 };
}

static bool entry_is_tame(struct cfi_section *section, const Dwarf_CFI_Entry *entry)
{
	Dwarf_CFI_Entry parent;
	const Dwarf_CIE *cie = &parent.cie;

	if (!read_cie(section, entry, &parent))
		return true;

	size_t size = encoded_size(section->image, address_encoding(section->image, cie));
	struct bytes program =
		bytes_from(bytes_between(entry->fde.start, entry->fde.end), 2 * size);
	uint64_t augmentation = cie->fde_augmentation_data_size;

	if (*cie->augmentation == 'z')
		bytes_take_varint(&program, &augmentation);
	return size && cfi_program_is_tame(bytes_from(program, augmentation), size) &&
	       cfi_program_is_tame(
		       bytes_between(cie->initial_instructions, cie->initial_instructions_end),
		       size);
}

static bool decode_range(struct cfi_section *section, const Dwarf_CFI_Entry *entry,
			 struct range *range)
{
	Dwarf_CFI_Entry cie;

	if (!read_cie(section, entry, &cie))
		return false;

	struct bytes body = bytes_between(entry->fde.start, entry->fde.end);
	uint64_t encoding = address_encoding(section->image, &cie.cie);
	size_t size = encoded_size(section->image, encoding);
	range->start = (encoding & 0xf) == DW_EH_PE_sdata4 ? signed_32(body, 0)
							   : bytes_uint(body, 0, size);
	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		range->start += section->file_vaddr +
				(uint64_t)(body.data - (const uint8_t *)section->data.d_buf);
	range->end = range->start + bytes_uint(body, size, size);
	/* Functions that the linker discarded start at 0. */
	return range->start && range->start < range->end;
}

bool cfi_has_search_table(const struct image *image)
{
	/* A version and three encodings. Every linker writes these. */
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct bytes header = image_loaded(image, image->layout.eh_frame_hdr.file_vaddr);

	return header.size > SEARCH_TABLE_OFFSET && memcmp(header.data, usual, sizeof usual) == 0;
}

/* The last entry of the search table to start at or before an address. */
static bool search_entry(const struct image *image, uint64_t file_vaddr,
			 struct cfi_section *section, Dwarf_CFI_Entry *entry)
{
	if (!cfi_has_search_table(image))
		return false;

	uint64_t base = image->layout.eh_frame_hdr.file_vaddr;
	struct bytes header = image_loaded(image, base);
	struct bytes table = bytes_from(header, SEARCH_TABLE_OFFSET);
	uint64_t low = 0, high = bytes_u32(header, 8);
	while (high - low > 1) {
		uint64_t middle = (low + high) / 2;

		if (base + signed_32(table, 8 * middle) <= file_vaddr)
			low = middle;
		else
			high = middle;
	}

	uint64_t start = base + 4 + signed_32(header, 4);
	uint64_t offset = base + signed_32(table, 8 * low + 4) - start;
	Dwarf_Off next;
	*section = cfi_section(image, image_loaded(image, start), start, true);
	return offset < section->data.d_size && read_entry(section, offset, &next, entry) == 0;
}

bool cfi_range_from_header(const struct image *image, uint64_t file_vaddr, struct range *range)
{
	struct cfi_section section;
	Dwarf_CFI_Entry entry;

	return search_entry(image, file_vaddr, &section, &entry) &&
	       decode_range(&section, &entry, range) && range->start <= file_vaddr &&
	       file_vaddr < range->end;
}

bool cfi_is_tame_at(const struct image *image, uint64_t file_vaddr)
{
	struct cfi_section section;
	Dwarf_CFI_Entry entry;

	return !search_entry(image, file_vaddr, &section, &entry) ||
	       entry_is_tame(&section, &entry);
}

bool cfi_is_tame(const struct image *image, struct bytes bytes, bool is_eh_frame)
{
	struct cfi_section section = cfi_section(image, bytes, 0, is_eh_frame);
	Dwarf_CFI_Entry entry;

	/* Like libdw, this goes on past an entry of which only the length can be read. */
	for (Dwarf_Off offset = 0, next = 0; offset < bytes.size; offset = next) {
		int result = read_entry(&section, offset, &next, &entry);

		if (result == 0 && !entry_is_tame(&section, &entry))
			return false;
		if (next <= offset)
			break;
	}
	return true;
}

void cfi_ranges_collect(struct range **ranges, const struct image *image, struct bytes bytes,
			uint64_t section_vaddr, bool is_eh_frame)
{
	struct cfi_section section = cfi_section(image, bytes, section_vaddr, is_eh_frame);
	Dwarf_CFI_Entry entry;
	Dwarf_Off offset = 0;

	for (int i = 0; i < MAX_ENTRIES && read_entry(&section, offset, &offset, &entry) == 0;
	     i++) {
		struct range range = { 0 };

		if (decode_range(&section, &entry, &range))
			arrput(*ranges, range);
	}
	ranges_sort(*ranges);
}
