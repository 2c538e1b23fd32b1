#include "support/test.h"

#include "base/containers.h"
#include "base/file.h"
#include "binary/layout.h"
#include "made_up.h"

#include <fcntl.h>
#include <string.h>

static size_t copy_out(const void *bytes, size_t available, uint64_t offset, void *buffer,
		       size_t size)
{
	if (offset >= available)
		return 0;
	size = MIN(size, available - offset);
	memcpy(buffer, (const char *)bytes + offset, size);
	return size;
}

/* Only the file's head is ever read from memory, so its other segments need not be in place. */
static size_t read_made_up(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	struct made_up *made_up = (struct made_up *)memory;

	if (address >= MADE_UP_STACK)
		return copy_out(made_up->stack, sizeof(made_up->stack), address - MADE_UP_STACK,
				buffer, size);
	memset(buffer, 0, size); /* As the rest of a file's last page reads. */
	return copy_out(made_up->file, made_up->file_size, address - MADE_UP_BASE, buffer, size)
		       ? size
		       : 0;
}

void made_up_open(struct made_up *made_up, const char *path)
{
	static const struct debug_search nowhere_else;
	AUTO_ARRAY struct mapping *mappings = NULL;
	struct elf_layout layout;
	struct location location;

	*made_up = (struct made_up){ .target = { .memory.read = read_made_up, .proc_fd = -1 } };
	made_up->file = file_read_at(AT_FDCWD, path, &made_up->file_size);
	assert_non_null(made_up->file);
	assert_true(elf_layout_parse(&layout, (uint8_t *)made_up->file, made_up->file_size));
	array_for_each(load, layout.loads) {
		uint64_t slack = load->file_vaddr % ELF_HEAD_SIZE;
		struct mapping mapping = {
			.start = MADE_UP_BASE + load->file_vaddr - slack,
			.end = roundup(MADE_UP_BASE + load->file_vaddr + load->file_size,
				       ELF_HEAD_SIZE),
			.file_offset = load->file_offset - slack,
			.path = path,
			.executable = load->executable,
		};

		arrput(mappings, mapping);
		if (load->executable)
			made_up->code = mapping;
	}
	made_up->target.arch = arch_for_machine(layout.machine);
	elf_layout_deinit(&layout);

	profile_init(&made_up->profile);
	made_up->binaries = binary_set_create(&made_up->profile, &nowhere_else);
	made_up->target.space = address_space_create_fixed(&made_up->target, made_up->binaries,
							   mappings, arrlenu(mappings));
	assert_true(address_space_locate(made_up->target.space, MADE_UP_BASE, &location));
	made_up->binary = location.binary;
	assert_non_null(made_up->binary);
}

void made_up_close(struct made_up *made_up)
{
	address_space_destroy(made_up->target.space);
	binary_set_destroy(made_up->binaries);
	profile_deinit(&made_up->profile);
	free(made_up->file);
}

uint64_t made_up_address(struct made_up *made_up, const char *symbol)
{
	struct symbol found;

	if (!binary_find_symbol(made_up->binary, symbol, &found))
		FAIL("no symbol %s", symbol);
	return MADE_UP_BASE + found.file_vaddr;
}
