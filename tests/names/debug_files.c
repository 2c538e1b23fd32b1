/* Names that are kept apart from the binary. */
#include "common.h"

#include "base/alloc.h"

#include <arpa/inet.h>
#include <string.h>

/* Leaves NAME/program stripped, with NAME.debug, and NAME.wrong from another build. */
static void build_split(const char *name, const char *options)
{
	run_ok("n=%s; mkdir $n && " CC " -g %s " CHAIN_SOURCE " -o $n/program && " CC
	       " -g %s -Dchain_outer=wrong_outer " CHAIN_SOURCE " -o $n.wrong && "
	       "objcopy --only-keep-debug --compress-debug-sections=zlib $n/program $n.debug && "
	       "objcopy --strip-all --add-gnu-debuglink=$n.debug $n/program",
	       name, options, options);
}

static void assert_unnamed(const char *folded)
{
	assert_stack(folded, "program program program program clock_nanosleep");
	assert_lacks(folded, "_outer");
}

static void check_debuglink(const char *name, const char *options)
{
	const char *command = text("exec %s/program", name);

	build_split(name, options);
	run_ok("n=%s; cp $n.wrong $n/$n.debug", name);
	assert_unnamed(stacks_of(command, ""));
	run_ok("n=%s; mkdir $n/.debug && cp $n.debug $n/.debug/", name);
	assert_stack(stacks_of(command, ""), CHAIN);
	run_ok("n=%s; mv $n/.debug/$n.debug $n/", name);
	assert_stack(stacks_of(command, ""), CHAIN);
}

TEST(debuglink_checked_by_build_id)
{
	check_debuglink("by-id", "");
}

TEST(debuglink_checked_by_crc)
{
	check_debuglink("by-crc", "-Wl,--build-id=none");
}

TEST(debug_directory)
{
	build_split("apart", "");

	const char *id = build_id_of("apart/program");
	const char *places[] = { text(".build-id/%.2s/%s.debug", id, id + 2), "apart.debug",
				 "program", "$PWD/apart/apart.debug" };
	struct child target = target_start("exec apart/program");

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		run_ok("rm -rf store; install -D apart.wrong store/%s", places[i]);
		assert_unnamed(stacks(&target, "--debug-dir store"));
		run_ok("cp apart.debug store/%s", places[i]);
		assert_stack(stacks(&target, "--debug-dir apart --debug-dir store"), CHAIN);
	}
	child_kill(&target);
}

TEST(mini_debug_info)
{
	run_ok(CC
	       " " CHAIN_SOURCE " -o mini && objcopy --only-keep-debug mini symbols && "
	       "xz symbols && strip mini && objcopy --add-section .gnu_debugdata=symbols.xz mini");
	assert_stack(stacks_of("exec ./mini", ""), CHAIN);
}

TEST(recording_is_named_later)
{
	build_split("later", "");
	stacks_of("exec later/program", "-o later.pb.gz");
	assert_unnamed(run_ok("\"$WALLPROF\" report -f folded later.pb.gz"));
	run_ok("mkdir found && mv later.debug found/program.debug && rm -r later");
	assert_stack(run_ok("\"$WALLPROF\" report -f folded --debug-dir found later.pb.gz"), CHAIN);
	assert_contains(run_ok("\"$WALLPROF\" report --lines --debug-dir found later.pb.gz"),
			"chain.c:");
}

/* A socket on loopback that accepts connections and never answers. */
static int listen_silently(int *port)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof address;
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	assert_int_equal(bind(fd, (struct sockaddr *)&address, size), 0);
	assert_int_equal(listen(fd, 8), 0);
	getsockname(fd, (struct sockaddr *)&address, &size);
	*port = ntohs(address.sin_port);
	return fd;
}

#define CLIENT                                                     \
	"env no_proxy=127.0.0.1 DEBUGINFOD_CACHE_PATH=$PWD/cache " \
	"DEBUGINFOD_URLS=http://127.0.0.1:"

/* debuginfod listens on every interface, so it gets a network that has only loopback. */
TEST(debuginfod)
{
	if (run("unshare --net ip link set lo up").status)
		skip();
	build_split("served", "");
	run_ok("mkdir files && mv served.debug files/");

	struct child server = child_start(
		"exec unshare --net sh -c 'ip link set lo up; "
		"exec env -u DEBUGINFOD_URLS debuginfod -vvv -d :memory: -p 8002 -F files' 2>&1");
	while (!strstr(child_read_line(&server), "recorded buildid"))
		;

	struct child target = target_start("exec served/program");
	const char *client = text("nsenter --net -t %d " CLIENT "8002", server.pid);
	assert_unnamed(stacks_as(client, &target, ""));
	assert_stack(stacks_as(client, &target, "--debuginfod"), CHAIN);
	assert_contains(stacks_as(client, &target, "--debuginfod --lines -f tree"), "chain.c:");
	child_kill(&target);
	child_kill(&server);
}

TEST(silent_debuginfod_is_asked_once_and_only_on_request)
{
	int port;
	AUTO_CLOSE int listener = listen_silently(&port);
	const char *client = text(CLIENT "%d DEBUGINFOD_TIMEOUT=1", port);

	run_ok(PLUGIN_CC " -s -o bare.so && strip \"$TARGETS\"/host -o host");
	struct child target = target_start("exec ./host ./bare.so");
	stacks_as(client, &target, "");
	assert_int_equal(accept(listener, NULL, NULL), -1);

	char *report = stacks_as(client, &target, "--debuginfod -f tree");
	assert_contains(report, "timed out");
	assert_contains(report, "plugin_run");
	assert_int_equal(close(accept(listener, NULL, NULL)), 0);
	assert_int_equal(accept(listener, NULL, NULL), -1);

	assert_contains(stacks_as("env -u DEBUGINFOD_URLS", &target, "--debuginfod -f tree"),
			"DEBUGINFOD_URLS is not set");
	child_kill(&target);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(debuglink_checked_by_build_id),
		cmocka_unit_test(debuglink_checked_by_crc),
		cmocka_unit_test(debug_directory),
		cmocka_unit_test(mini_debug_info),
		cmocka_unit_test(recording_is_named_later),
		cmocka_unit_test(debuginfod),
		cmocka_unit_test(silent_debuginfod_is_asked_once_and_only_on_request),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
