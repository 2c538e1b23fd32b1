/* The bytes of one ELF file, with its segments and sections. It holds no descriptor. */
#pragma once

#include "base/memory.h"
#include "binary/layout.h"
#include "elf_field.h"

#include <gelf.h>

struct section {
	const char *name;
	struct bytes bytes; /* Empty if the file does not hold them. */
	GElf_Shdr header;
	Elf_Scn *handle;
};

struct image {
	struct bytes bytes;
	struct elf_layout layout;
	Elf *elf;
	struct section *sections; /* An stb_ds vector, by index. */
	uint64_t bias;		  /* Of a copy from memory, whose pointers have been relocated. */
	uint64_t checksum;
	bool is_mapped;
};

/*
 * Makes the whole process survive a mapped file that shrinks: the pages that are lost read as
 * zeros. Call it before opening any image.
 */
void image_prepare_process(void);

/* Gives back the pages of a mapped file's segments. They return from the page cache on use. */
void image_shed(const struct image *image);

/*
 * Each returns NULL unless it is given an ELF image. A file is mapped, unless its size is at most
 * `max_copied`.
 */
struct image *image_from_file(int fd, size_t max_copied);
struct image *image_from_bytes(const void *bytes, size_t size);
struct image *image_from_memory(struct memory *memory, const struct elf_layout *layout,
				uint64_t bias, size_t max_size);
void image_destroy(struct image *image);

/* False once the file has been cut short or written over. */
bool image_is_intact(const struct image *image);

/* The first section of that name or type that has contents; NULL if there is none. */
const struct section *image_section(const struct image *image, const char *name);
const struct section *image_section_of_type(const struct image *image, uint32_t type);

/* From an address to the end of what the file holds of its segment. */
struct bytes image_loaded(const struct image *image, uint64_t file_vaddr);

/* The file's own address for a pointer that was read from it. */
uint64_t image_unrelocate(const struct image *image, uint64_t pointer);

/* The value of a tag in the dynamic section, and the bytes that it points to; 0 or empty. */
uint64_t image_dynamic_value(const struct image *image, uint64_t tag);
struct bytes image_dynamic_table(const struct image *image, uint64_t tag);
