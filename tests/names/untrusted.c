/* Broken and hostile files cost their own names, and nothing else. */
#include "common.h"

#include "base/alloc.h"
#include "base/text.h"
#include "binary/demangle.h"

#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>

#define PATCH(file, offset, bytes) \
	"printf '" bytes "' | dd of=" file " bs=1 seek=" offset " conv=notrunc"

/* The file offset of a section, in a command. */
#define OFFSET_OF(file, section) \
	"$((0x$(objdump -h " file " | awk '$2 == \"" section "\" { print $6 }')))"

static int build_chain(void **state)
{
	(void)state;
	run_ok(CC " -g -rdynamic " CHAIN_SOURCE " -o chain");
	return 0;
}

static char *check_survives(const char *damage, const char *options)
{
	run_ok("rm -f broken; cp chain broken && %s", damage);

	char *folded = stacks_of("exec ./broken", options);
	assert_stack(folded, "start_thread chain_thread clock_nanosleep");
	return folded;
}

TEST(corrupt_section_headers)
{
	check_survives(PATCH("broken", "40", "\\xf8\\xff\\xff\\xff\\xff\\xff\\xff\\x7f"),
		       "--lines");
	check_survives(PATCH("broken", "60", "\\xff\\xff\\xff\\xff"), "--lines");
	check_survives(PATCH("broken", "60", "\\x00\\x00"), "--lines");
	check_survives("truncate -s -1000 broken", "--lines");
}

TEST(sections_that_inflate_without_end)
{
	assert_stack(
		check_survives("objcopy --compress-debug-sections=zlib broken && " PATCH(
				       "broken", "$((" OFFSET_OF("broken", ".debug_info") " + 12))",
				       "\\x7f"),
			       "--lines"),
		CHAIN);
	check_survives("head -c 200M /dev/zero | xz -0 >zeros.xz && strip broken && "
		       "objcopy --add-section .gnu_debugdata=zeros.xz broken",
		       "");
}

TEST(file_that_shrinks)
{
	struct study *study = study_create();

	run_ok(PLUGIN_CC " -g -DPADDING=1000000 -o large.so");
	uint64_t address = symbol_address("large.so", "first_work");
	struct binary *binary = study_open(study, "large.so");
	struct symbol symbol;

	run_ok("truncate -s 0 large.so");
	assert_false(binary_function_at(binary, address, &symbol));
	assert_contains(study_name(study, binary, address, true), "large.so+0x");
	study_destroy(study);
}

static int watch_opening(const char *path)
{
	int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	assert_true(inotify_add_watch(fd, path, IN_OPEN) >= 0);
	return fd;
}

static void assert_never_opened(int watch_fd)
{
	char events[4096];

	assert_int_equal(read(watch_fd, events, sizeof events), -1);
	close(watch_fd);
}

#define LINK_TO(name)                                                         \
	"printf '" name "\\0\\0\\0\\0\\0\\0\\0\\0' >link && strip broken && " \
	"objcopy --add-section .gnu_debuglink=link broken"

TEST(debuglink_to_a_fifo_or_device)
{
	run_ok("mkfifo fifo && ln -s /dev/zero device");

	int watch_fd = watch_opening("fifo");
	check_survives(LINK_TO("fifo"), "--lines");
	check_survives(LINK_TO("device"), "--lines");
	check_survives("printf '%s/fifo\\0id' \"$PWD\" >link && "
		       "objcopy --add-section .gnu_debugaltlink=link broken",
		       "--lines");
	assert_never_opened(watch_fd);
}

TEST(debuglink_to_another_folder)
{
	run_ok("mkdir elsewhere && cp chain elsewhere/file");

	int watch_fd = watch_opening("elsewhere/file");
	assert_no_stack(check_survives(LINK_TO("elsewhere/file"), ""), "chain_outer");
	assert_never_opened(watch_fd);
}

static const char *content_at(const struct root *root, const char *path)
{
	AUTO_CLOSE int fd = root_open_file(root, path);
	char content[16] = "";

	return fd >= 0 && read(fd, content, sizeof content - 1) > 0 ? text("%s", content) : "";
}

TEST(links_do_not_leave_a_root)
{
	run_ok("mkdir -p root/a/b && printf outside >file && printf inside >root/file && cd root "
	       "&& "
	       "ln -s /file a/absolute && ln -s ../../../../file a/b/climbing && "
	       "ln -s \"$OLDPWD\"/file host && ln -s loop loop && ln -s a/b deep && mkfifo fifo");

	struct root root = { open("root", O_PATH | O_CLOEXEC), xstrdup("") };
	const char *inside[] = { "/file",
				 "/../file",
				 "/a/absolute",
				 "/a/b/climbing",
				 "//a/./b/.././../file",
				 "/deep/../absolute" };
	for (size_t i = 0; i < ARRAY_SIZE(inside); i++)
		assert_string_equal(content_at(&root, inside[i]), "inside");

	const char *refused[] = { "/host", "/loop", "/fifo", "/a", "/", "/deep/../file" };
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		assert_int_equal(root_open_file(&root, refused[i]), -1);
	root_close(&root);
}

static void assert_left_mangled(const char *symbol)
{
	AUTO_FREE char *name = demangle(symbol);

	assert_string_equal(name, symbol);
}

/* Each type is a pair of the one before. Substitution 0 is f, 1 is P, and 2 is the first pair. */
static char *doubling_types(int count)
{
	char *types = "1PIiiE";

	for (int i = 1; i < count; i++) {
		char digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];

		types = text("%sS0_IS%c_S%c_E", types, digit, digit);
	}
	return types;
}

TEST(names_that_expand_to_gigabytes)
{
	AUTO_FREE char *small = demangle(text("_Z1fIiEv%s", doubling_types(2)));

	assert_string_equal(small, "void f<int>(P<int, int>, P<P<int, int>, P<int, int> >)");
	assert_left_mangled(text("_Z1fIiEv%s", doubling_types(35)));
	/* The search for a pack prints nothing, and neither do these lifetimes in Rust. */
	assert_left_mangled(text("_Z1fIiEvDpFv%sE", doubling_types(35)));
	assert_left_mangled("_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1f");
	/* A crate with no name. */
	assert_left_mangled("_RNvNtCs1234_0_M_texrac");

	/* In D, each array type has the one before as both key and value. */
	char *symbol = "_D1fFHii";
	for (int i = 0; i < 60; i++)
		symbol = text("%s%s", symbol, i ? "HQgQi" : "HQeQg");
	assert_left_mangled(text("%sZv", symbol));
}

TEST(control_characters_are_escaped)
{
	run_ok(CC " " CHAIN_SOURCE " " OWN_SOURCE("thread_name.c") " -o plain");
	run_ok("objcopy --redefine-sym chain_outer=$'evil\\e[2J\\xff' -N chain_middle plain "
	       "$'odd\\e\\n'");

	struct child target = target_start("exec ./odd*");
	assert_stack(stacks(&target, ""),
		     "chain_thread evil\\x1b[2J\\xff odd\\x1b\\x0a chain_inner");
	char *report = stacks(&target, "-f tree");
	assert_contains(report, "a) Z 1;b\\x0ac\\xff\\xc3");
	for (char *line; (line = strtok_r(report, "\n", &report));)
		assert_true(text_is_safe(line, strlen(line)));
	child_kill(&target);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(corrupt_section_headers),
		cmocka_unit_test(sections_that_inflate_without_end),
		cmocka_unit_test(file_that_shrinks),
		cmocka_unit_test(debuglink_to_a_fifo_or_device),
		cmocka_unit_test(debuglink_to_another_folder),
		cmocka_unit_test(links_do_not_leave_a_root),
		cmocka_unit_test(names_that_expand_to_gigabytes),
		cmocka_unit_test(control_characters_are_escaped),
	};

	return cmocka_run_group_tests(tests, build_chain, NULL);
}
