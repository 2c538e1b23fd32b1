/* What an ELF image's header and program headers say. Only little-endian images are known. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	/* The smallest page. Linkers put the headers and notes in it, and core files keep it. */
	ELF_HEAD_SIZE = 4096,
	/* In bytes. Linkers make 8 to 32. */
	BUILD_ID_MAX = 64,
};

struct segment {
	uint64_t file_vaddr, file_offset;
	uint64_t file_size, memory_size;
	bool executable, writable;
};

struct elf_layout {
	uint8_t word_size;
	uint16_t machine;
	uint64_t entry;
	struct segment *loads;		      /* An stb_ds vector. */
	struct segment dynamic, eh_frame_hdr; /* All zeros if absent. */
	char build_id[2 * BUILD_ID_MAX + 1];  /* Lower-case hex; empty if it has none. */
	bool is_go;
	/*
	 * How many leading bytes tell this image from others, and read the same in its file as in
	 * memory: up to the end of the build ID, or else most of the head.
	 */
	size_t identity_size;
};

/* Parses the start of an image, or all of it. On failure there is nothing to release. */
bool elf_layout_parse(struct elf_layout *layout, const uint8_t *bytes, size_t size);
void elf_layout_deinit(struct elf_layout *layout);
