/* Naming the stubs through which a binary calls other libraries. */
#include "base/containers.h"
#include "base/text.h"
#include "internal.h"
#include "relocations.h"

enum { STUB_SIZE = 16, SHORT_STUB_SIZE = 8 };

static bool skip_prefix(struct bytes *code, const char *prefix)
{
	size_t size = strlen(prefix);
	bool found = code->size >= size && memcmp(code->data, prefix, size) == 0;

	if (found)
		*code = bytes_from(*code, size);
	return found;
}

/* The slot of the GOT that an x86-64 stub jumps through; 0 if it is no such stub. */
static uint64_t stub_slot(struct bytes stub, uint64_t file_vaddr)
{
	struct bytes code = stub;

	skip_prefix(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip_prefix(&code, "\x41\xbb"))	/* mold's mov $INDEX, %r11d */
		code = bytes_from(code, 4);
	skip_prefix(&code, "\xf2");			      /* bnd */
	if (!skip_prefix(&code, "\xff\x25") || code.size < 4) /* jmp *DISTANCE(%rip) */
		return 0;
	return file_vaddr + (stub.size - code.size) + 4 + (uint64_t)(int32_t)bytes_u32(code, 0);
}

const char *binary_plt_target(struct binary *binary, uint64_t file_vaddr)
{
	const struct image *image = binary->image;

	if (image->layout.machine != EM_X86_64)
		return NULL;
	array_for_each(section, image->sections) {
		uint64_t offset = file_vaddr - section->header.sh_addr;

		if (offset >= section->bytes.size || !starts_with(section->name, ".plt"))
			continue;

		/* Short stubs need not say so, but then each starts with its jump. */
		uint64_t slot = 0;
		for (size_t size = SHORT_STUB_SIZE; size <= STUB_SIZE && !slot; size *= 2)
			slot = stub_slot(bytes_slice(section->bytes, offset - offset % size, size),
					 file_vaddr - offset % size);

		const char *name = symbol_table_name(&binary->tables[TABLE_DYNAMIC],
						     slot ? slot_symbol(image, slot) : 0);
		return name[0] ? name : NULL;
	}
	return NULL;
}
