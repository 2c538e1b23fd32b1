#include "observer.h"

#include "base/containers.h"
#include "target/proc_files.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>

struct scene {
	struct child child;
	struct observer *observer;
	const char *folder, *partner;
	int server, tcp, tcp6, udp; /* Ports. */
};

static int read_number(struct child *child)
{
	const char *line = child_read_line(child);

	assert_non_null(line);
	return atoi(strchr(line, ' '));
}

static struct scene scene_start(const char *command)
{
	struct scene scene = { .folder = run_ok("printf %%s $(mktemp -d -p $PWD)") };

	scene.child = child_start("cd %s && exec %s", scene.folder, command);
	scene.server = read_number(&scene.child);
	scene.tcp = read_number(&scene.child);
	scene.tcp6 = read_number(&scene.child);
	scene.udp = read_number(&scene.child);
	pid_t pid = scene.child.target_pid = read_number(&scene.child);
	scene.partner = text("pid %d)", atoi(run_ok("cat /proc/%d/task/%d/children", pid, pid)));
	scene.observer = observer_create(pid);
	return scene;
}

static void scene_end(struct scene *scene)
{
	observer_destroy(scene->observer);
	child_kill(&scene->child);
}

/* A new round each time, long enough after the last to have earned the time to find a peer. */
static struct seen next(struct scene *scene, const char *name)
{
	observer_advance(scene->observer, 2000);
	return look(scene->observer, name);
}

static void check_sockets(struct scene *scene)
{
	const char *tcp = text("127.0.0.1:%d", scene->tcp);

	assert_wait(next(scene, "tcp"), WAIT_SOCKET, text("tcp %s", tcp));
	assert_wait(next(scene, "accepted"), WAIT_SOCKET, text("tcp client 127.0.0.1 on %s", tcp));
	assert_wait(next(scene, "accept"), WAIT_ACCEPT, text("tcp listening on %s", tcp));
	assert_wait(next(scene, "tcp6"), WAIT_SOCKET, text("tcp [::1]:%d", scene->tcp6));
	assert_wait(next(scene, "udp"), WAIT_SOCKET, text("udp 127.0.0.1:%d", scene->udp));
	assert_wait(next(scene, "udp-server"), WAIT_SOCKET,
		    text("udp bound to 127.0.0.1:%d", scene->udp));
	assert_wait(next(scene, "unix"), WAIT_SOCKET, "unix app.sock");
	assert_wait(next(scene, "unix-accepted"), WAIT_SOCKET, "unix client on app.sock");
	assert_wait(next(scene, "connect"), WAIT_SOCKET, "unix hung.sock");
}

static void check_peers(struct scene *scene)
{
	const char *partner = text(" (partner, %s", scene->partner);

	assert_wait(next(scene, "to-server"), WAIT_SOCKET,
		    text("tcp 127.0.0.1:%d%s", scene->server, partner));
	assert_wait(next(scene, "unaccepted"), WAIT_SOCKET, text("unix hung.sock%s", partner));
	assert_wait(next(scene, "pair"), WAIT_SOCKET, text("unix socket pair%s", partner));
	assert_int_equal(next(scene, "pipe-read").wait.kind, WAIT_PIPE);
	assert_contains(next(scene, "pipe-read").object, partner);
	assert_contains(next(scene, "pipe-write").object, partner);
	assert_wait(next(scene, "child"), WAIT_CHILD, text("partner (%s", scene->partner));
	assert_wait(next(scene, "any-child"), WAIT_CHILD,
		    text("any child: partner (%s", scene->partner));
}

static void check_sets(struct scene *scene)
{
	const char *tcp = text("127.0.0.1:%d", scene->tcp);

	assert_wait(next(scene, "poll"), WAIT_POLL, text("tcp %s", tcp));
	assert_true(next(scene, "poll").wait.timed);
	assert_wait(next(scene, "select"), WAIT_POLL,
		    text("tcp %s, unix listening on app.sock", tcp));
	assert_false(next(scene, "select").wait.timed);
	assert_wait(next(scene, "epoll"), WAIT_POLL, text("tcp listening on %s, eventfd", tcp));
	assert_wait(next(scene, "large-epoll"), WAIT_POLL,
		    text("tcp listening on %s, eventfd and 100+ more", tcp));
}

static void check_others(struct scene *scene)
{
	assert_wait(next(scene, "timerfd"), WAIT_TIMER, "timerfd");
	assert_wait(next(scene, "eventfd"), WAIT_OTHER, "eventfd");
	assert_wait(next(scene, "nap"), WAIT_TIMER, "");
	assert_wait(next(scene, "sleep"), WAIT_TIMER, "");
	assert_wait(next(scene, "pause"), WAIT_SIGNAL, "");
	assert_wait(next(scene, "open"), WAIT_FILE, text("%s/odd\\x0a.fifo", scene->folder));
}

static void check_program(const char *command)
{
	struct scene scene = scene_start(command);

	check_sockets(&scene);
	check_peers(&scene);
	check_sets(&scene);
	check_others(&scene);
	scene_end(&scene);
}

TEST(each_kind_is_named)
{
	check_program("$TARGETS/descriptor_waits");
}

TEST(on_i386)
{
	check_program(built("gcc -m32", "descriptor_waits"));
}

TEST(with_musl)
{
	check_program(built("musl-gcc", "descriptor_waits"));
}

TEST(in_a_container)
{
	if (geteuid())
		skip();
	check_program(text("%s sh -c 'ip link set lo up && exec $TARGETS/descriptor_waits'",
			   unshared("--pid --net")));
}

/* We may not enter that namespace, so the addresses come from the text in /proc. */
TEST(in_a_container_without_privileges)
{
	const char *container = text("%s unshare --map-root-user --net", unprivileged());

	if (run("%s true", container).status)
		skip();
	run_ok("cp $WALLPROF $TARGETS/descriptor_waits . && mkdir -m 777 rootless");
	struct child child = child_start(
		"cd rootless && exec %s sh -c 'ip link set lo up && exec ../descriptor_waits'",
		container);
	int ports[5];
	for (size_t i = 0; i < ARRAY_SIZE(ports); i++)
		ports[i] = read_number(&child);

	const char *report = run_ok("%s ./wallprof dump -f json %d", unprivileged(), child.pid);
	assert_contains(report, text("tcp 127.0.0.1:%d (partner, pid", ports[0]));
	assert_contains(report, text("tcp client 127.0.0.1 on 127.0.0.1:%d", ports[1]));
	assert_contains(report, text("tcp [::1]:%d", ports[2]));
	assert_contains(report, text("udp 127.0.0.1:%d", ports[3]));
	assert_contains(report, "unix listening on app.sock");
	child_kill(&child);
}

TEST(timed_calls_are_known_after_a_stop)
{
	struct scene scene = scene_start("$TARGETS/descriptor_waits");
	int threads = (int)process_count_threads(scene.observer->process);

	kill(scene.child.pid, SIGSTOP);
	await_threads(scene.child.pid, "T", threads);
	kill(scene.child.pid, SIGCONT);
	await_threads(scene.child.pid, "S", threads);
	check_sets(&scene);
	check_others(&scene);
	assert_contains(next(&scene, "poll").call, "poll");
	scene_end(&scene);
}

static void move_on(struct scene *scene)
{
	fputc('x', scene->child.in);
	child_read_line(&scene->child);
	await_blocked(scene->child.pid);
	observer_advance(scene->observer, 1);
}

TEST(a_reused_number_gets_its_new_name)
{
	struct scene scene = scene_start("$TARGETS/descriptor_waits");

	for (int i = 0; i < 5; i++, move_on(&scene)) {
		const char *path = text("%s/job-%d.fifo", scene.folder, i);

		assert_wait(look(scene.observer, "reuse"), WAIT_FILE, path);
		assert_wait(look(scene.observer, "reuse-epoll"), WAIT_POLL, path);
	}
	scene_end(&scene);
}

TEST(passing_files_share_a_name_until_one_lasts)
{
	enum { FILES = 100 };
	struct scene scene = scene_start("$TARGETS/descriptor_waits");
	struct seen seen;

	for (int i = 0; i < FILES; i++) {
		move_on(&scene);
		seen = look(scene.observer, "reuse");
	}
	assert_in_range(hmlen(scene.observer->profile.waits), 1, 12);
	assert_in_range(shlen(scene.observer->profile.strings), 1, 40);
	assert_wait(seen, WAIT_FILE, text("%s/*.fifo", scene.folder));
	observer_advance(scene.observer, 200);
	assert_wait(look_again(scene.observer, seen), WAIT_FILE,
		    text("%s/job-%d.fifo", scene.folder, FILES));
	scene_end(&scene);
}

TEST(a_spawn_waits_for_its_child)
{
	run_ok("mkfifo stuck.fifo");
	struct child child = target_start("exec $TARGETS/stuck_spawn stuck.fifo");

	await_threads(child.pid, "D", 1);
	struct observer *observer = observer_create(child.pid);
	assert_wait(look(observer, NULL), WAIT_CHILD,
		    text("stuck_spawn (pid %d)",
			 atoi(run_ok("cat /proc/%d/task/*/children", child.pid))));
	observer_destroy(observer);
	child_kill(&child);
}

TEST(kernel_frames_hang_below_the_call)
{
	struct scene scene = scene_start("$TARGETS/descriptor_waits");
	AUTO_FREE char *stack = proc_read(AT_FDCWD, "/proc/%d/stack", scene.child.pid);
	const char *folded = run_ok("$WALLPROF dump --kernel -f folded %d", scene.child.pid);

	if (stack)
		assert_contains(strstr(folded, ";sleeper_main;wait4;") ?: "", "do_wait");
	else
		assert_contains(run_ok("$WALLPROF dump --kernel %d", scene.child.pid),
				"no kernel frames");
	scene_end(&scene);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_is_named),
		cmocka_unit_test(on_i386),
		cmocka_unit_test(with_musl),
		cmocka_unit_test(in_a_container),
		cmocka_unit_test(in_a_container_without_privileges),
		cmocka_unit_test(timed_calls_are_known_after_a_stop),
		cmocka_unit_test(a_reused_number_gets_its_new_name),
		cmocka_unit_test(passing_files_share_a_name_until_one_lasts),
		cmocka_unit_test(a_spawn_waits_for_its_child),
		cmocka_unit_test(kernel_frames_hang_below_the_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
