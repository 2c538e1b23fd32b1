#include "dwarf_view.h"

#include "base/containers.h"
#include "base/text.h"

#include <endian.h>
#include <libdeflate.h>
#include <zstd.h>

enum {
	/* DWARF shrinks about five times, and its most regular tables some tens of times. */
	MAX_INFLATION = 64,
	ALWAYS_INFLATED_SIZE = 1024 * 1024,
	COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack. */
};

/* As much as 32-bit DWARF can address. */
#define MAX_INFLATED_SIZE (UINT64_C(4) << 30)

struct compressed {
	uint64_t method, size;
	struct bytes bytes;
};

/* What follows ".debug_" or ".zdebug_" in a section's name; or NULL. */
static const char *dwarf_name(const struct section *section)
{
	return after_prefix(section->name, ".debug_") ?: after_prefix(section->name, ".zdebug_");
}

const struct section *dwarf_section(const struct image *image, const char *name)
{
	array_for_each(section, image->sections) {
		const char *found = dwarf_name(section);

		if (found && section->bytes.size && strcmp(found, name) == 0)
			return section;
	}
	return NULL;
}

static bool is_compressed(const struct image *image, const struct section *section,
			  struct compressed *compressed)
{
	uint8_t word_size = image->layout.word_size;
	struct bytes bytes = section->bytes;

	if (section->header.sh_flags & SHF_COMPRESSED) {
		*compressed = (struct compressed){ ELF_FIELD(bytes, word_size, Chdr, ch_type),
						   ELF_FIELD(bytes, word_size, Chdr, ch_size),
						   bytes_from(bytes, ELF_SIZEOF(word_size, Chdr)) };
		return true;
	}
	/* The older form: "ZLIB", then the size. */
	*compressed = (struct compressed){ ELFCOMPRESS_ZLIB, be64toh(bytes_uint(bytes, 4, 8)),
					   bytes_from(bytes, 12) };
	return section->name[1] == 'z';
}

static bool decompress(const struct compressed *from, void *bytes)
{
	size_t size = from->size;

	if (from->method == COMPRESSION_ZSTD)
		return ZSTD_decompress(bytes, size, from->bytes.data, from->bytes.size) == size;

	/* Inflating is most of the cost of --lines, and zlib takes over twice as long. */
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool is_whole =
		inflater && libdeflate_zlib_decompress(inflater, from->bytes.data, from->bytes.size,
						       bytes, size, NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return is_whole;
}

static void *inflate_section(const struct compressed *from)
{
	if (from->size >
	    MIN(MAX_INFLATED_SIZE, MAX(ALWAYS_INFLATED_SIZE, MAX_INFLATION * from->bytes.size)))
		return NULL;

	/* One more byte ends the last string. A lack of memory costs only these lines. */
	void *bytes = calloc(from->size + 1, 1);
	if (bytes && decompress(from, bytes))
		return bytes;
	free(bytes);
	return NULL;
}

/* Makes libelf hand out a section's plain bytes. */
static void reveal(struct dwarf_view *view, const struct image *image,
		   const struct section *section)
{
	GElf_Shdr header = section->header;
	struct compressed compressed;

	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	if (is_compressed(image, section, &compressed)) {
		void *bytes = inflate_section(&compressed);

		if (!bytes)
			return;
		arrput(view->inflated, bytes);
		gelf_update_shdr(section->handle, &header);

		Elf_Data *data = elf_getdata(section->handle, NULL);
		if (data) {
			data->d_buf = bytes;
			data->d_size = compressed.size;
		}
	} else {
		gelf_update_shdr(section->handle, &header);
	}
}

struct dwarf_view dwarf_view_open(struct image *image, enum dwarf_use use)
{
	static const char *const needed[][10] = {
		[DWARF_FOR_FRAMES] = { "frame" },
		[DWARF_FOR_LINES] = { "info", "abbrev", "addr", "line", "line_str", "ranges",
				      "rnglists", "str", "str_offsets" },
	};
	struct dwarf_view view = { 0 };

	/* libdw passes over sections that have no contents. The file itself is not changed. */
	array_for_each(section, image->sections) {
		GElf_Shdr hidden = section->header;

		hidden.sh_type = SHT_NOBITS;
		hidden.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
		if (hidden.sh_size && section->header.sh_type != SHT_STRTAB)
			gelf_update_shdr(section->handle, &hidden);
	}
	for (const char *const *name = needed[use]; *name; name++) {
		const struct section *section = dwarf_section(image, *name);

		if (section)
			reveal(&view, image, section);
	}
	view.dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	array_for_each(section, image->sections)
		gelf_update_shdr(section->handle, &section->header);
	return view;
}

void dwarf_view_close(struct dwarf_view *view)
{
	dwarf_end(view->dwarf);
	array_for_each(bytes, view->inflated)
		free(*bytes);
	arrfree(view->inflated);
}
