#include "cfi_ranges.h"

#include "base/containers.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Chromium has about a million functions. */
enum { MAX_ENTRIES = 1 << 24 };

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

static bool decode_range(struct cfi_section *section, const Dwarf_CFI_Entry *entry,
			 struct range *range)
{
	Dwarf_CFI_Entry cie;
	Dwarf_Off next;

	if (dwarf_cfi_cie_p(entry) ||
	    read_entry(section, entry->fde.CIE_pointer, &next, &cie) != 0 || !dwarf_cfi_cie_p(&cie))
		return false;

	struct bytes body = { entry->fde.start, (size_t)(entry->fde.end - entry->fde.start) };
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

bool cfi_range_from_header(const struct image *image, uint64_t file_vaddr, struct range *range)
{
	/* A version and three encodings. Every linker writes these. */
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	uint64_t base = image->layout.eh_frame_hdr.file_vaddr;
	struct bytes header = image_loaded(image, base), table = bytes_from(header, 12);

	if (!table.size || memcmp(header.data, usual, sizeof usual) != 0)
		return false;

	uint64_t low = 0, high = bytes_u32(header, 8);
	while (high - low > 1) {
		uint64_t middle = (low + high) / 2;

		if (base + signed_32(table, 8 * middle) <= file_vaddr)
			low = middle;
		else
			high = middle;
	}

	uint64_t start = base + 4 + signed_32(header, 4);
	struct cfi_section section = cfi_section(image, image_loaded(image, start), start, true);
	uint64_t offset = base + signed_32(table, 8 * low + 4) - start;
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	return offset < section.data.d_size && read_entry(&section, offset, &next, &entry) == 0 &&
	       decode_range(&section, &entry, range) && range->start <= file_vaddr &&
	       file_vaddr < range->end;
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
