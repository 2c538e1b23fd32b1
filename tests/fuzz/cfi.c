/* The input is a CPU, and then the call frame instructions of one function, expressions and all. */
#include "rules.h"

#include "binary/cfi_program.h"
#include "unwind/cfi.h"

#include <dwarf.h>

enum { FUNCTION_START = 0x1000, FUNCTION_SIZE = 4 };

/* The least that libdw takes for a file with .eh_frame. */
struct __attribute__((packed)) file {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[16];
	struct __attribute__((packed)) {
		uint32_t length, id;
		uint8_t version, augmentation, code_alignment, data_alignment, return_column;
		uint8_t padding[7];
	} cie;
	struct __attribute__((packed)) {
		uint32_t length, cie_distance;
		uint64_t start, size;
	} fde;
	uint8_t instructions[];
};

static struct file *file_create(const struct arch *arch, struct feed instructions)
{
	enum { SLEB_MINUS_4 = 0x7c };
	struct file head = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_machine = arch->elf_machine,
			    .e_version = EV_CURRENT,
			    .e_shoff = offsetof(struct file, sections),
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = ARRAY_SIZE(head.sections),
			    .e_shstrndx = 1 },
		.sections[1] = { .sh_type = SHT_STRTAB,
				 .sh_offset = offsetof(struct file, names),
				 .sh_size = sizeof head.names },
		.sections[2] = { .sh_name = 1,
				 .sh_type = SHT_PROGBITS,
				 .sh_offset = offsetof(struct file, cie),
				 .sh_size = sizeof head.cie + sizeof head.fde + instructions.size },
		.names = "\0.eh_frame",
		.cie = { .length = sizeof head.cie - sizeof head.cie.length,
			 .version = 1,
			 .code_alignment = 1,
			 .data_alignment = SLEB_MINUS_4,
			 .return_column = arch->return_column },
		.fde = { .length = sizeof head.fde - sizeof head.fde.length + instructions.size,
			 .cie_distance = sizeof head.cie + sizeof head.fde.length,
			 .start = FUNCTION_START,
			 .size = FUNCTION_SIZE },
	};
	struct file *file = xmemdup(&head, sizeof head, sizeof head + instructions.size);

	memcpy(file->instructions, instructions.data, instructions.size);
	return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct feed feed = { data, size };
	const struct arch *arch = feed_take_arch(&feed);

	if (!cfi_program_is_tame((struct bytes){ feed.data, feed.size }, sizeof(uint64_t)))
		return 0;
	elf_version(EV_CURRENT);

	AUTO_FREE struct file *file = file_create(arch, feed);
	Elf *elf = elf_memory((char *)file, sizeof *file + feed.size);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);

	assert(cfi);
	for (uint64_t pc = FUNCTION_START; pc < FUNCTION_START + FUNCTION_SIZE; pc++) {
		struct rule rule;
		uint64_t row_end;

		if (cfi_rule(cfi, arch, pc, &rule, &row_end)) {
			rule_try(&rule, arch);
			rule_deinit(&rule);
		}
	}
	dwarf_cfi_end(cfi);
	elf_end(elf);
	return 0;
}
