#include "relocations.h"

#include "base/containers.h"

/* Chromium has 30 MB of relocations, and 15 MB of data. */
enum { MAX_SEARCHED_SIZE = 256 * 1024 * 1024 };

struct relocation {
	uint64_t place, symbol, addend;
};

static struct bytes relocation_table(const struct image *image, uint64_t tag, uint64_t size_tag)
{
	return bytes_slice(image_dynamic_table(image, tag), 0,
			   MIN(image_dynamic_value(image, size_tag), MAX_SEARCHED_SIZE));
}

/* Takes an entry off the front of a table. The 32-bit CPUs that we know keep addends in place. */
static bool take_relocation(const struct image *image, struct bytes *table,
			    struct relocation *relocation)
{
	Elf64_Rela entry;

	if (image->layout.word_size != 8 || !bytes_copy(*table, 0, &entry, sizeof entry))
		return false;
	*table = bytes_from(*table, sizeof entry);
	*relocation = (struct relocation){ entry.r_offset, ELF64_R_SYM(entry.r_info),
					   (uint64_t)entry.r_addend };
	return true;
}

static bool find_at(const struct image *image, struct bytes table, uint64_t place,
		    struct relocation *relocation)
{
	while (take_relocation(image, &table, relocation))
		if (relocation->place == place)
			return true;
	return false;
}

uint64_t relocated_pointer(const struct image *image, uint64_t file_vaddr)
{
	uint64_t pointer = bytes_uint(image_loaded(image, file_vaddr), 0, image->layout.word_size);
	struct relocation relocation;

	/* Most linkers also write the addend in its place; lld leaves 0. */
	if (pointer)
		return image_unrelocate(image, pointer);
	return find_at(image, relocation_table(image, DT_RELA, DT_RELASZ), file_vaddr, &relocation)
		       ? relocation.addend
		       : 0;
}

uint64_t find_pointer_to(const struct image *image, uint64_t target,
			 bool (*accept)(uint64_t file_vaddr, void *context), void *context)
{
	struct bytes table = relocation_table(image, DT_RELA, DT_RELASZ);
	size_t word_size = image->layout.word_size, budget = MAX_SEARCHED_SIZE;
	struct relocation relocation;

	while (take_relocation(image, &table, &relocation))
		if (relocation.addend == target && accept(relocation.place, context))
			return relocation.place;
	array_for_each(load, image->layout.loads) {
		struct bytes data = image_loaded(image, load->file_vaddr);

		for (size_t at = -load->file_vaddr % word_size;
		     load->writable && at < data.size && budget;
		     at += word_size, budget -= word_size)
			if (bytes_uint(data, at, word_size) == target + image->bias &&
			    accept(load->file_vaddr + at, context))
				return load->file_vaddr + at;
	}
	return 0;
}

uint64_t slot_symbol(const struct image *image, uint64_t file_vaddr)
{
	struct relocation relocation;

	return find_at(image, relocation_table(image, DT_JMPREL, DT_PLTRELSZ), file_vaddr,
		       &relocation) ||
			       find_at(image, relocation_table(image, DT_RELA, DT_RELASZ),
				       file_vaddr, &relocation)
		       ? relocation.symbol
		       : 0;
}
