#include "cores.h"

#include "base/containers.h"
#include "base/file.h"
#include "target/core/contents.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>

/* Either it is refused with a reason, or its mappings are in order. Returns which. */
static bool check_parse(char *bytes, size_t size)
{
	Elf *elf = elf_memory(bytes, size);
	struct core_contents contents;
	struct error error = { "" };
	bool ok = core_contents_parse(&contents, elf, size, &error);
	AUTO_ARRAY struct mapping *mappings = ok ? core_contents_mappings(&contents) : NULL;

	assert_true(ok ? arrlen(contents.threads) > 0 : *error.message);
	for (ptrdiff_t i = 0; i < arrlen(mappings); i++) {
		assert_true(mappings[i].start < mappings[i].end);
		assert_true(!i || mappings[i - 1].end <= mappings[i].start);
		assert_true(strlen(mappings[i].path) < size);
	}
	core_contents_deinit(&contents);
	elf_end(elf);
	return ok;
}

TEST(damage_is_refused_or_harmless)
{
	enum { HEADERS = 3000, ROUNDS = 3000 };
	struct child child = deadlock_start("$TARGETS/core_deadlock");
	size_t size;
	AUTO_FREE char *bytes = file_read_at(AT_FDCWD, core_by_gdb(&child), &size);
	const Elf64_Phdr notes = *(Elf64_Phdr *)(bytes + ((Elf64_Ehdr *)bytes)->e_phoff);
	unsigned seed = 1, refused = 0;

	elf_version(EV_CURRENT);
	assert_int_equal(notes.p_type, PT_NOTE);
	assert_true(check_parse(bytes, size));
	for (int round = 0; round < ROUNDS; round++) {
		size_t pick = (size_t)rand_r(&seed);
		size_t at = round % 2 ? pick % HEADERS : notes.p_offset + pick % notes.p_filesz;
		char original = bytes[at];

		bytes[at] = (char)rand_r(&seed);
		refused += !check_parse(bytes, round % 10 ? size : (size_t)rand_r(&seed) % size);
		bytes[at] = original;
	}
	assert_in_range(refused, ROUNDS / 20, ROUNDS / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(damage_is_refused_or_harmless) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
