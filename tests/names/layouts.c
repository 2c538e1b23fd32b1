/* Every linker's way of laying out a program. */
#include "common.h"

/* Zeroes e_shoff, then e_shnum and e_shstrndx. */
#define REMOVE_SECTIONS                                                    \
	"dd if=/dev/zero of=program bs=1 seek=40 count=8 conv=notrunc && " \
	"dd if=/dev/zero of=program bs=1 seek=60 count=4 conv=notrunc"

static char *check_whole(const char *names)
{
	char *folded = stacks_of("exec ./program", "");

	assert_stack(folded, names);
	assert_lacks(folded, "truncated");
	return folded;
}

static void check_linked(const char *options)
{
	print_message("%s\n", options);
	run_ok(CC " chain.o %s -o program", options);
	check_whole(CHAIN);
}

static int compile_chain(void **state)
{
	(void)state;
	run_ok(CC " -c " CHAIN_SOURCE " -o chain.o");
	return 0;
}

TEST(linkers)
{
	const char *linkers[] = { "bfd", "gold", "lld", "mold" };
	const char *options[] = { "-pie", "-no-pie", "-static", "-Wl,-z,max-page-size=0x200000",
				  "-Wl,--build-id=none" };

	for (size_t i = 0; i < sizeof linkers / sizeof *linkers; i++)
		for (size_t j = 0; j < sizeof options / sizeof *options; j++)
			check_linked(text("-fuse-ld=%s %s", linkers[i], options[j]));
}

TEST(clang_with_lld)
{
	run_ok("clang " FLAGS " -fuse-ld=lld " CHAIN_SOURCE " -o program");
	check_whole(CHAIN);
}

TEST(unusual_options)
{
	check_linked("-static-pie");
	check_linked("-Wl,-z,noseparate-code");
	check_linked("-Wl,--no-eh-frame-hdr");
	check_linked("-no-pie -Wl,-Ttext-segment=0x10000000");
	check_linked("-fuse-ld=lld -Wl,--no-rosegment");
}

TEST(no_section_headers)
{
	const char *hashes[] = { "gnu", "sysv" };

	for (size_t i = 0; i < 2; i++) {
		run_ok(CC " chain.o -rdynamic -Wl,--hash-style=%s -o program && " REMOVE_SECTIONS,
		       hashes[i]);
		check_whole("chain_thread program program program clock_nanosleep");
	}
}

TEST(neither_section_headers_nor_a_table_of_frames)
{
	run_ok(CC " chain.o -static -o program && " REMOVE_SECTIONS);
	check_whole("program program program program program program");
}

TEST(code_moved_onto_other_pages)
{
	check_linked(OWN_SOURCE("moved_text.c"));
	check_linked(OWN_SOURCE("moved_text.c") " -DMEMFD");
	/* The ELF header moves too. */
	check_linked(OWN_SOURCE("moved_text.c") " -Wl,-z,noseparate-code");
	check_linked(OWN_SOURCE("moved_text.c") " -Wl,-z,noseparate-code -DMEMFD");
}

TEST(rewritten_by_patchelf)
{
	run_ok(CC " chain.o -o program && patchelf --set-rpath $(printf /%%0200d $(seq 40)) "
		  "--add-needed libm.so.6 program");
	check_whole(CHAIN);
}

TEST(started_through_the_loader)
{
	run_ok(CC " chain.o -o program");
	assert_stack(stacks_of("exec $(readelf -p .interp program | grep -o '/.*') ./program", ""),
		     CHAIN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(linkers),
		cmocka_unit_test(clang_with_lld),
		cmocka_unit_test(unusual_options),
		cmocka_unit_test(no_section_headers),
		cmocka_unit_test(neither_section_headers_nor_a_table_of_frames),
		cmocka_unit_test(code_moved_onto_other_pages),
		cmocka_unit_test(rewritten_by_patchelf),
		cmocka_unit_test(started_through_the_loader),
	};

	return cmocka_run_group_tests(tests, compile_chain, NULL);
}
