/*
 * This reads the first page of a mapping as well as whole files, and images whose section headers
 * are corrupt. libelf does neither.
 */
#include "binary/layout.h"

#include "base/containers.h"
#include "elf_field.h"
#include "notes.h"

#include <elf.h>
#include <stdio.h>

enum {
	/* Linkers make about a dozen. */
	MAX_PROGRAM_HEADERS = 256,
	/* The notes that we want come before any long ones, such as lists of probes. */
	MAX_NOTES_SIZE = 4096,
	NT_GO_BUILD_ID = 4,
};

void build_id_format(struct bytes id, char hex[2 * BUILD_ID_MAX + 1])
{
	hex[0] = '\0';
	for (size_t i = 0; i < id.size && id.size <= BUILD_ID_MAX; i++)
		snprintf(hex + 2 * i, 3, "%02x", id.data[i]);
}

size_t notes_parse(struct bytes notes, uint64_t alignment, struct elf_layout *layout)
{
	size_t unit = alignment == 8 ? 8 : 4, build_id_end = 0;
	Elf32_Nhdr note;

	for (size_t at = 0; at < MAX_NOTES_SIZE && bytes_copy(notes, at, &note, sizeof note);) {
		const char *owner = bytes_string(notes, at + sizeof note);

		at = roundup(at + sizeof note + note.n_namesz, unit);
		struct bytes content = bytes_slice(notes, at, note.n_descsz);
		if (note.n_type == NT_GNU_BUILD_ID && strcmp(owner, "GNU") == 0 && content.size) {
			build_id_format(content, layout->build_id);
			build_id_end = at + content.size;
		}
		layout->is_go |= note.n_type == NT_GO_BUILD_ID && strcmp(owner, "Go") == 0;
		at = roundup(at + note.n_descsz, unit);
	}
	return build_id_end;
}

static void add_program_header(struct elf_layout *layout, struct bytes image, struct bytes header)
{
	uint8_t word_size = layout->word_size;
	uint64_t flags = ELF_FIELD(header, word_size, Phdr, p_flags);
	struct segment segment = {
		.file_vaddr = ELF_FIELD(header, word_size, Phdr, p_vaddr),
		.file_offset = ELF_FIELD(header, word_size, Phdr, p_offset),
		.file_size = ELF_FIELD(header, word_size, Phdr, p_filesz),
		.memory_size = ELF_FIELD(header, word_size, Phdr, p_memsz),
		.executable = flags & PF_X,
		.writable = flags & PF_W,
	};
	uint64_t type = ELF_FIELD(header, word_size, Phdr, p_type);

	if (type == PT_LOAD && segment.memory_size) {
		arrput(layout->loads, segment);
	} else if (type == PT_DYNAMIC) {
		layout->dynamic = segment;
	} else if (type == PT_GNU_EH_FRAME) {
		layout->eh_frame_hdr = segment;
	} else if (type == PT_NOTE) {
		struct bytes notes = bytes_from(image, segment.file_offset);

		notes.size = MIN(notes.size, segment.file_size);
		size_t end =
			notes_parse(notes, ELF_FIELD(header, word_size, Phdr, p_align), layout);
		if (end)
			layout->identity_size = segment.file_offset + end;
	}
}

/* Without a build ID, as much as the loader cannot have changed. */
static size_t constant_size(const struct elf_layout *layout)
{
	if (!arrlen(layout->loads) || layout->loads[0].writable)
		return ELF_SIZEOF(layout->word_size, Ehdr);
	return MAX(layout->loads[0].file_size, ELF_SIZEOF(layout->word_size, Ehdr));
}

bool elf_layout_parse(struct elf_layout *layout, const uint8_t *bytes, size_t size)
{
	struct bytes image = { bytes, size };

	*layout = (struct elf_layout){ 0 };
	if (size < sizeof(Elf64_Ehdr) || memcmp(bytes, ELFMAG, SELFMAG) != 0 ||
	    bytes[EI_DATA] != ELFDATA2LSB)
		return false;

	uint8_t word_size = layout->word_size = bytes[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	size_t count = ELF_FIELD(image, word_size, Ehdr, e_phnum);
	size_t stride = ELF_SIZEOF(word_size, Phdr);
	struct bytes headers =
		bytes_slice(image, ELF_FIELD(image, word_size, Ehdr, e_phoff), count * stride);
	if (count > MAX_PROGRAM_HEADERS || headers.size != count * stride)
		return false;

	layout->machine = (uint16_t)ELF_FIELD(image, word_size, Ehdr, e_machine);
	layout->entry = ELF_FIELD(image, word_size, Ehdr, e_entry);
	for (size_t i = 0; i < count; i++)
		add_program_header(layout, image, bytes_from(headers, i * stride));
	if (!layout->identity_size)
		layout->identity_size = constant_size(layout);
	layout->identity_size = MIN(layout->identity_size, MIN(size, ELF_HEAD_SIZE));
	return true;
}

void elf_layout_deinit(struct elf_layout *layout)
{
	arrfree(layout->loads);
}
