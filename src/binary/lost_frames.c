#include "lost_frames.h"

#include "base/containers.h"

/* In entries and words looked at: enough for the largest static programs. */
enum { SEARCH_BUDGET = 1 << 27 };

#define SET_FIELD(bytes, word_size, type, member, value)                        \
	((word_size) == 8 ? (void)(((Elf64_##type *)(bytes))->member = (value)) \
			  : (void)(((Elf32_##type *)(bytes))->member =          \
					   (__typeof__((Elf32_##type){ 0 }.member))(value)))

/* After its length: an id of 0, version 1, and an augmentation that starts with z. */
static bool is_cie(struct bytes bytes, uint64_t offset)
{
	return bytes_uint(bytes, offset + 4, 6) == ((uint64_t)'z' << 40 | UINT64_C(1) << 32);
}

/*
 * The size of the .eh_frame that `bytes` start with, or 0. That is a chain of lengths up to a
 * length of 0, in which each entry is a CIE or leads back to one.
 */
static size_t chain_size(struct bytes bytes, int *budget)
{
	size_t at = 0, functions = 0;

	for (uint32_t length; (length = bytes_u32(bytes, at)); at += 4 + (size_t)length) {
		uint32_t distance = bytes_u32(bytes, at + 4);

		if (--*budget < 0 || !is_cie(bytes, distance ? at + 4 - distance : at))
			return 0;
		functions += distance != 0;
	}
	return functions && at <= bytes.size ? at : 0;
}

static struct image *wrap(const struct image *image, struct bytes frames, uint64_t file_vaddr)
{
	static const char names[16] = "\0.eh_frame";
	enum { NAMES = 1, FRAMES, SECTION_COUNT };
	uint8_t word_size = image->layout.word_size;
	size_t stride = ELF_SIZEOF(word_size, Shdr), headers_at = sizeof(Elf64_Ehdr);
	size_t names_at = headers_at + SECTION_COUNT * stride, frames_at = names_at + sizeof names;
	AUTO_FREE uint8_t *bytes = xcalloc(1, frames_at + frames.size);

	memcpy(bytes, image->bytes.data, sizeof(Elf64_Ehdr));
	SET_FIELD(bytes, word_size, Ehdr, e_phnum, 0);
	SET_FIELD(bytes, word_size, Ehdr, e_shoff, headers_at);
	SET_FIELD(bytes, word_size, Ehdr, e_shnum, SECTION_COUNT);
	SET_FIELD(bytes, word_size, Ehdr, e_shstrndx, NAMES);

	uint8_t *header = bytes + headers_at + NAMES * stride;
	SET_FIELD(header, word_size, Shdr, sh_type, SHT_STRTAB);
	SET_FIELD(header, word_size, Shdr, sh_offset, names_at);
	SET_FIELD(header, word_size, Shdr, sh_size, sizeof names);
	memcpy(bytes + names_at, names, sizeof names);

	header = bytes + headers_at + FRAMES * stride;
	SET_FIELD(header, word_size, Shdr, sh_name, 1);
	SET_FIELD(header, word_size, Shdr, sh_type, SHT_PROGBITS);
	SET_FIELD(header, word_size, Shdr, sh_addr, file_vaddr);
	SET_FIELD(header, word_size, Shdr, sh_offset, frames_at);
	SET_FIELD(header, word_size, Shdr, sh_size, frames.size);
	memcpy(bytes + frames_at, frames.data, frames.size);
	return image_from_bytes(bytes, frames_at + frames.size);
}

struct image *lost_frames_recover(const struct image *image)
{
	struct bytes longest = { 0 };
	uint64_t longest_vaddr = 0;
	int budget = SEARCH_BUDGET;

	array_for_each(load, image->layout.loads) {
		struct bytes bytes = image_loaded(image, load->file_vaddr);

		for (size_t at = -load->file_vaddr % 4; at < bytes.size && --budget > 0;) {
			size_t size =
				is_cie(bytes, at) ? chain_size(bytes_from(bytes, at), &budget) : 0;

			/* The program may also carry templates of CFI as data. */
			if (size > longest.size) {
				longest = bytes_slice(bytes, at, size);
				longest_vaddr = load->file_vaddr + at;
			}
			at += size ?: 4;
		}
	}
	return longest.size ? wrap(image, longest, longest_vaddr) : NULL;
}
