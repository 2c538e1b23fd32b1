/* Seeded properties of our own parsers. ROUNDS in the environment makes them run for longer. */
#include "common.h"

#include "base/containers.h"
#include "base/file.h"
#include "binary/go_table.h"
#include "binary/symbol_table.h"
#include "symbolize/symbolize.h"
#include "target/space/maps.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

static int rounds(void)
{
	return atoi(getenv("ROUNDS") ?: "500");
}

static size_t below(unsigned *seed, size_t limit)
{
	return (size_t)rand_r(seed) % limit;
}

TEST(maps_line)
{
	struct maps maps =
		maps_parse(xstrdup("7f00-8f00 r-xp 0001a000 fe:1b 4242       /a b  (deleted)\n"
				   "ffffffffff600000-ffffffffff601000 ---s 00000000 00:00 0 \n"));
	const struct mapping *mapping = maps_find(&maps, 0x8eff);

	assert_int_equal(mapping->start, 0x7f00);
	assert_int_equal(mapping->file_offset, 0x1a000);
	assert_int_equal(mapping->device, makedev(0xfe, 0x1b));
	assert_int_equal(mapping->inode, 4242);
	assert_string_equal(mapping->path, "/a b  (deleted)");
	assert_true(mapping->executable && !mapping->shared && !mapping->inaccessible);
	assert_null(maps_find(&maps, 0x8f00));
	mapping = maps_find(&maps, 0xffffffffff600000);
	assert_true(mapping->shared && mapping->inaccessible && !mapping->path[0]);
	maps_deinit(&maps);
}

TEST(any_maps_come_out_in_order)
{
	AUTO_FREE char *original = file_read_at(AT_FDCWD, "/proc/self/maps", NULL);
	unsigned seed = 1;

	for (int round = 0; round < rounds(); round++) {
		char *copy = xstrdup(original);

		for (int i = 0; i < 40; i++)
			copy[below(&seed, strlen(original))] = "0f- \n"[below(&seed, 5)];

		struct maps maps = maps_parse(copy);
		array_for_each(mapping, maps.mappings) {
			assert_true(mapping == maps.mappings || mapping[-1].end <= mapping->start);
			assert_ptr_equal(maps_find(&maps, mapping->end - 1), mapping);
		}
		maps_deinit(&maps);
	}
}

TEST(index_agrees_with_a_full_search)
{
	enum { COUNT = 2000, SPAN = 1 << 22 };
	static Elf64_Sym entries[COUNT];
	struct symbol_table table = { .entries = { (uint8_t *)entries, sizeof entries },
				      .names = { (const uint8_t *)"f", 2 },
				      .count = COUNT,
				      .word_size = 8 };
	unsigned seed = 2;

	for (size_t i = 1; i < COUNT; i++)
		entries[i] =
			(Elf64_Sym){ .st_info = STT_FUNC,
				     .st_shndx = 1,
				     .st_value = 1 + below(&seed, SPAN),
				     .st_size = 1 + below(&seed,
							  1U << below(&seed, i % 50 ? 12 : 19)) };
	for (int round = 0; round < 10 * rounds(); round++) {
		const Elf64_Sym *near = &entries[below(&seed, COUNT)];
		uint64_t address =
			near->st_value + (round % 2 ? near->st_size : 0) - below(&seed, 2);
		uint64_t innermost = 0;
		struct symbol_choice choice = { 0 };

		for (size_t i = 1; i < COUNT; i++)
			if (address - entries[i].st_value < entries[i].st_size)
				innermost = MAX(innermost, entries[i].st_value);
		symbol_table_choose(&table, SYMBOL_FUNCTION, address, &choice);
		assert_int_equal(choice.symbol.file_vaddr, innermost);
	}
	symbol_table_deinit(&table);
}

static void damage(uint8_t *bytes, size_t size, unsigned *seed)
{
	for (size_t left = 1 + below(seed, 30); left; left--) {
		/* The headers, at both ends, get more than their share. */
		size_t at = below(seed, left % 3 ? 2500 : size);

		bytes[left % 3 == 1 ? size - 1 - at : at] =
			(uint8_t)(below(seed, 2) ? 0xff : rand_r(seed));
	}
}

/* Asks everything of a file. Whatever symbol it gives must cover the address. */
static void interrogate(const char *path, uint64_t code)
{
	struct study *study = study_create();
	struct binary *binary = study_open(study, path);
	struct symbol symbol;

	for (uint64_t address = code - 512; binary && address < code + 512; address += 61) {
		if (binary_function_at(binary, address, &symbol))
			assert_true(address - symbol.file_vaddr < symbol.size);
		binary_object_at(binary, address, &symbol);
		if (binary_find_symbol(binary, "main", &symbol))
			assert_string_equal(symbol.name, "main");
		binary_eh_frame(binary, address);
		profile_intern_address(&study->profile, binary_profile_id(binary), address);
	}
	symbolize_profile(&study->profile, study->binaries, true);
	for (size_t i = 1; i < hmlenu(study->profile.frames); i++)
		assert_true(study->profile.lines[study->profile.frames[i].first_line].function);
	study_destroy(study);
}

TEST(damaged_elf_files)
{
	const char *options[] = { "-rdynamic",
				  "-gz -fno-asynchronous-unwind-tables -Wl,--no-eh-frame-hdr" };
	AUTO_CLOSE int fd = memfd_create("damaged", MFD_CLOEXEC);
	const char *path = text("/proc/self/fd/%d", fd);
	unsigned seed = 3;

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		size_t size;

		run_ok(CC " -g -Wl,-z,noseparate-code %s " OWN_SOURCE("inlined.c") " -o whole",
		       options[i]);
		uint64_t code = symbol_address("whole", "caller");
		AUTO_FREE char *original = file_read_at(AT_FDCWD, "whole", &size);
		for (int round = 0; round < rounds(); round++) {
			AUTO_FREE uint8_t *bytes = xmemdup(original, size, size);

			damage(bytes, size, &seed);
			assert_int_equal(pwrite(fd, bytes, size, 0), size);
			interrogate(path, code);
		}
	}
}

/* Whether libdw is given the frame information of a function that holds a directive. */
static bool trusts_cfi(const char *section, const char *directive, const char *link_options)
{
	run_ok("printf '%%s\\n' '.cfi_sections %s' f: .cfi_startproc nop '%s' nop .cfi_endproc |"
	       "gcc -shared -nostdlib %s -x assembler - -o cfi.so",
	       section, directive, link_options);

	struct study *study = study_create();
	struct binary *binary = study_open(study, "cfi.so");
	bool trusted = binary_eh_frame(binary, symbol_address("cfi.so", "f")) &&
		       strcmp(section, ".eh_frame") == 0;

	trusted |= binary_debug_frame(binary) != NULL;
	study_destroy(study);
	return trusted;
}

TEST(cfi_that_would_cost_gigabytes_is_refused)
{
	const char *places[][2] = { { ".eh_frame", "" },
				    { ".eh_frame", "-Wl,--no-eh-frame-hdr" },
				    { ".debug_frame", "" } };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const char *section = places[i][0], *options = places[i][1];

		assert_true(trusts_cfi(section, ".cfi_offset 100, -8", options));
		assert_false(trusts_cfi(section, ".cfi_offset 100000000, -8", options));
		assert_false(
			trusts_cfi(section, ".rept 1000; .cfi_remember_state; .endr", options));
	}
}

TEST(damaged_go_table)
{
	run_ok("GOCACHE=\"$TARGETS\"/go-cache go build -o go " OWN_SOURCE("inlined.go"));

	AUTO_CLOSE int fd = open("go", O_RDONLY | O_CLOEXEC);
	struct image *image = image_from_file(fd, 0);
	struct bytes bytes = image_section(image, ".gopclntab")->bytes;
	GElf_Shdr code = image_section(image, ".text")->header;
	AUTO_ARRAY struct source_line *lines = NULL;
	struct go_table table;
	unsigned seed = 4;

	assert_true(go_table_find(&table, image));
	for (int round = 0; round < 20 * rounds(); round++) {
		uint64_t address = code.sh_addr + below(&seed, code.sh_size);
		struct symbol symbol;

		((uint8_t *)bytes.data)[below(&seed, bytes.size)] = (uint8_t)rand_r(&seed);
		if (go_table_function(&table, address, &symbol))
			assert_true(address - symbol.file_vaddr < symbol.size);
		go_table_lines(&table, address, &lines);
		array_clear(lines);
	}
	image_destroy(image);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(maps_line),
		cmocka_unit_test(any_maps_come_out_in_order),
		cmocka_unit_test(index_agrees_with_a_full_search),
		cmocka_unit_test(damaged_elf_files),
		cmocka_unit_test(cfi_that_would_cost_gigabytes_is_refused),
		cmocka_unit_test(damaged_go_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
