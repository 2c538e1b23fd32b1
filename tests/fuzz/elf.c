/* The input is an ELF file. Addresses all over its code are named and given rules. */
#include "rules.h"

#include "binary/loader.h"
#include "symbolize/symbolize.h"
#include "unwind/site.h"

#include <sys/mman.h>

/* In each segment. More would find little else in a small file, and slow every input. */
enum { ADDRESSES = 12, MOST_SEGMENTS = 8 };

static void check_export(const struct symbol *symbol, void *prefix)
{
	assert(strncmp(symbol->name, prefix, strlen(prefix)) == 0);
}

static void look_up_names(struct binary *binary)
{
	struct symbol symbol;

	if (binary_find_symbol(binary, "framed", &symbol))
		assert(strcmp(symbol.name, "framed") == 0);
	if (binary_find_export(binary, "leaf", &symbol))
		assert(strcmp(symbol.name, "leaf") == 0);
	binary_each_export(binary, "l", check_export, "l");
}

static void look_up_address(struct binary *binary, uint64_t address)
{
	struct symbol symbol;
	uint64_t start, end;

	if (binary_function_at(binary, address, &symbol))
		assert(address - symbol.file_vaddr < symbol.size);
	if (binary_object_at(binary, address, &symbol))
		assert(address - symbol.file_vaddr < MAX(symbol.size, 1));
	if (binary_function_range(binary, address, &start, &end))
		assert(address - start < end - start);
}

static void unwind_at(struct sites *sites, const struct position *position)
{
	const struct arch *arch = position->code->arch;
	struct site *site = sites_get(sites, position);
	struct registers registers = { 0 };

	registers_set(&registers, arch->sp_register, 0);
	if (site->rule.cfa_register == arch->fp_register)
		site_recover(sites, site, position, arch->fp_register, &registers);
	site_doubt(sites, site, position);
	if (position->is_return_address)
		site_arrival(site, position);
	if (site->rule.kind >= RULE_CFI && site->rule.kind <= RULE_DECODED)
		rule_try(&site->rule, arch);
}

static void study(struct profile *profile, struct binary *binary, const struct elf_layout *layout)
{
	struct code code = { .arch = arch_for_machine(layout->machine), .binary = binary };
	struct sites sites = { 0 };

	look_up_names(binary);
	for (size_t i = 0; i < MIN(arrlenu(layout->loads), MOST_SEGMENTS); i++) {
		const struct segment *load = &layout->loads[i];

		for (unsigned step = 0; step < ADDRESSES; step++) {
			uint64_t address = load->file_vaddr + load->file_size / ADDRESSES * step;

			look_up_address(binary, address);
			profile_intern_address(profile, binary_profile_id(binary), address);
			/* Decoding is slow, and has its own harness. Headers precede the code. */
			if (code.arch && load->executable && step >= ADDRESSES / 2 && step % 3 == 0)
				unwind_at(&sites, &(struct position){ &code, address, step % 2 });
		}
	}
	sites_deinit(&sites);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf_layout layout;
	struct profile profile;

	if (!elf_layout_parse(&layout, data, size))
		return 0;
	profile_init(&profile);

	AUTO_CLOSE int fd = memfd_create("elf", MFD_CLOEXEC);
	assert(write(fd, data, size) == (ssize_t)size);

	struct binary_set *binaries = binary_set_create(&profile, NULL);
	struct binary_origin origin = { .path = "fuzzed", .head = data, .layout = &layout };
	struct binary *binary = binary_set_add_file(binaries, &origin, fd, MATCH_HEAD);

	if (binary)
		study(&profile, binary, &layout);
	symbolize_profile(&profile, binaries, true);
	binary_set_destroy(binaries);
	profile_deinit(&profile);
	elf_layout_deinit(&layout);
	return 0;
}
