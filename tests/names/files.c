/* The file that the process really mapped, wherever it is now. */
#include "common.h"

#include <unistd.h>

#define NEWER_CHAIN "-Dchain_outer=newer_outer -Dchain_inner=newer_inner"

static int build_targets(void **state)
{
	(void)state;
	run_ok(CC " " CHAIN_SOURCE " -o chain && " CC " " NEWER_CHAIN " " CHAIN_SOURCE " -o newer");
	run_ok("cp \"$TARGETS\"/host .");
	run_ok(PLUGIN_CC " -o first.so && " PLUGIN_CC " -DWORK=other_work -o other.so");
	return 0;
}

/* Runs a script with no privileges in an empty folder beside the targets. */
static struct child start_plain(const char *script)
{
	return target_start("exec %s bash -ec $'cd $(mktemp -dp .); '\"$(cat <<'END'\n%s\nEND\n)\"",
			    unprivileged(), script);
}

/* Checks as ourselves, and then without the right to follow map_files. */
static void check_both_ways(struct child target, const char *expected, const char *expected_plain)
{
	const char *runners[] = { "", unprivileged() };

	for (size_t i = 0; i < 2; i++) {
		char *folded = stacks_as(runners[i], &target, "");

		assert_stack(folded, i || geteuid() ? expected_plain : expected);
		assert_lacks(folded, "newer_");
		assert_lacks(folded, "other_work");
		assert_lacks(folded, "truncated");
	}
	child_kill(&target);
}

TEST(deleted_program)
{
	struct child target = start_plain("cp ../chain gone; exec ./gone");

	run_ok("rm tmp.*/gone");
	check_both_ways(target, CHAIN, CHAIN);
}

TEST(replaced_program)
{
	struct child target = start_plain("cp ../chain swapped; exec ./swapped");

	run_ok("cp newer next && mv next tmp.*/swapped");
	check_both_ways(target, CHAIN, CHAIN);
}

TEST(replaced_library_falls_back_on_memory)
{
	check_both_ways(start_plain("cp ../first.so ../other.so .\n"
				    "exec ../host load=./first.so 'sh=mv other.so first.so' run"),
			"main plugin_run first_work", "main plugin_run first.so");
}

TEST(decoy_with_the_deleted_name_is_not_used)
{
	check_both_ways(start_plain("cp ../first.so .; cp ../other.so 'first.so (deleted)'\n"
				    "exec ../host load=./first.so 'sh=rm first.so' run"),
			"plugin_run first_work", "plugin_run first.so");
}

TEST(memfd)
{
	check_both_ways(start_plain("exec ../host memfd=../first.so run"), "plugin_run first_work",
			"plugin_run first_work");
	check_both_ways(start_plain("exec ../host memfd=../first.so close run"),
			"plugin_run first_work", "plugin_run memfd:plugin");
}

TEST(odd_paths)
{
	const char *names[] = { "'größe  日本語 .so'", "$'new\\nline.so'", "'back\\012slash.so'",
				"'live.so (deleted)'" };

	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		check_both_ways(start_plain(text("cp ../other.so live.so; cp ../first.so %s\n"
						 "exec ../host ./%s",
						 names[i], names[i])),
				"plugin_run first_work", "plugin_run first_work");
}

TEST(exited_main_thread)
{
	run_ok(CC " -DCHAIN_ONLY " CHAIN_SOURCE " " OWN_SOURCE("zombie_leader.c") " -o zombie");
	check_both_ways(start_plain("exec ../zombie"), "survivor " CHAIN, "survivor " CHAIN);
}

/* Runs a script as root in new mount and PID namespaces, then becomes a command. */
static struct child start_contained(const char *script, const char *command)
{
	if (geteuid() || run("unshare --mount --pid --fork true").status)
		skip();
	return target_start("exec unshare --mount --pid --fork --kill-child bash -es 3<&0 <<'END'\n"
			    "read -r READY_PID _ </proc/self/stat; export READY_PID\n"
			    "mount -t proc proc /proc; %s\nexec %s <&3\nEND",
			    script, command);
}

/* The same path holds another library for us. */
static void check_mounted(const char *folder, const char *mount)
{
	run_ok("mkdir %s && cp other.so %s/plugin.so", folder, folder);
	check_both_ways(
		start_contained(mount, text("%s ./host %s/plugin.so", unprivileged(), folder)),
		"plugin_run first_work", "plugin_run first_work");
}

TEST(other_namespaces)
{
	check_mounted("private", "mount -t tmpfs tmpfs private; cp first.so private/plugin.so");
}

/* With no build ID, the file must be known by its inode. */
#define BARE_PLUGIN PLUGIN_CC " -Wl,--build-id=none"

TEST(overlayfs)
{
	if (run("grep -qw overlay /proc/filesystems").status)
		skip();
	run_ok("mkdir lower upper && " BARE_PLUGIN " -o lower/plugin.so");
	check_mounted("merged", "mount -t tmpfs tmpfs upper; mkdir upper/{data,work}\n"
				"mount -t overlay overlay merged -o "
				"lowerdir=lower,upperdir=upper/data,workdir=upper/work,xino=on");
}

TEST(btrfs)
{
	run_ok("mkdir content && " BARE_PLUGIN " -o content/plugin.so");
	run_ok("truncate -s 128M disk && PATH=$PATH:/usr/sbin mkfs.btrfs -q --rootdir content "
	       "disk");
	if (run("unshare --mount mount -o loop,ro disk content").status)
		skip();
	check_mounted("volume", "mount -o loop,ro disk volume");
}

/* The jail sees our /usr, but has a /usr/lib/debug of its own. */
static void check_jailed(const char *plugin, const char *script)
{
	run_ok("mkdir -p jail/usr && cp host jail/ && cp %s jail/plugin.so", plugin);
	run_ok("find / -maxdepth 1 -type l -exec cp -dn {} jail/ ';'");
	check_both_ways(start_contained(text("mount --bind /usr jail/usr; mount -t tmpfs tmpfs "
					     "jail/usr/lib/debug; %s",
					     script),
					text("chroot jail %s /host /plugin.so", unprivileged())),
			"plugin_run first_work", "plugin_run first_work");
}

TEST(kernel_without_map_files)
{
	if (geteuid() || run("unshare --mount true").status)
		skip();

	struct child target = start_plain("exec ../host ../first.so");
	const char *hide = text(
		"unshare --mount sh -c 'mount -t tmpfs tmpfs /proc/%d/map_files && exec \"$@\"' -",
		target.pid);

	assert_stack(stacks_as(hide, &target, ""), "main plugin_run first_work");
	child_kill(&target);
}

TEST(changed_root)
{
	check_jailed("first.so", "");
}

TEST(debug_file_in_the_targets_root)
{
	const char *id = build_id_of("first.so");

	run_ok("strip first.so -o stripped.so");
	/* The link is absolute, so it leads there only inside the jail. */
	check_jailed("stripped.so",
		     text("cp first.so jail/kept; d=jail/usr/lib/debug/.build-id/%.2s\n"
			  "mkdir -p $d; ln -s /kept $d/%s.debug",
			  id, id + 2));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(deleted_program),
		cmocka_unit_test(replaced_program),
		cmocka_unit_test(replaced_library_falls_back_on_memory),
		cmocka_unit_test(decoy_with_the_deleted_name_is_not_used),
		cmocka_unit_test(memfd),
		cmocka_unit_test(odd_paths),
		cmocka_unit_test(exited_main_thread),
		cmocka_unit_test(other_namespaces),
		cmocka_unit_test(overlayfs),
		cmocka_unit_test(btrfs),
		cmocka_unit_test(kernel_without_map_files),
		cmocka_unit_test(changed_root),
		cmocka_unit_test(debug_file_in_the_targets_root),
	};

	return cmocka_run_group_tests(tests, build_targets, NULL);
}
