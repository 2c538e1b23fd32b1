#include "observer.h"

#include "base/containers.h"
#include "target/tids.h"

#include <signal.h>
#include <string.h>

enum { MUSL = 1, STRIPPED = 2 };

static struct seen assert_held(struct observer *observer, const char *waiter, enum wait_kind kind,
			       const char *holder)
{
	struct seen seen = look(observer, waiter);

	if (seen.wait.kind != kind || seen.wait.owner != OWNER_THREAD ||
	    seen.wait.owner_tid != thread_named(observer, holder))
		FAIL("%s waits on a %s, with owner %u, %d (%s)", waiter,
		     wait_kind_name(seen.wait.kind), seen.wait.owner, seen.wait.owner_tid,
		     seen.holder);
	assert_string_equal(seen.holder, holder);
	assert_int_equal(seen.wait.owner_pid, observer->process->target.pid);
	return seen;
}

static void check_mutexes(struct observer *observer, int traits)
{
	static const char *const names[] = { "recursive", "checking", "robust", "inherit", "shared",
					     "timed",	  "regained", "plain",	"adaptive" };

	for (size_t i = 0; i < ARRAY_SIZE(names) - (traits & MUSL ? 2 : 0); i++) {
		struct seen seen =
			assert_held(observer, names[i], WAIT_MUTEX, text("h-%s", names[i]));

		assert_string_equal(seen.object, traits & STRIPPED ? "" : names[i]);
		assert_int_equal(seen.wait.timed, !strcmp(names[i], "timed"));
	}
	assert_string_equal(assert_held(observer, "member", WAIT_MUTEX, "h-member").object,
			    traits & STRIPPED ? "" : "account+0x40");
	assert_true(assert_held(observer, "heap", WAIT_MUTEX, "h-heap").wait.address);
	if (traits & MUSL) {
		/* Its word then holds 16, which may well be a thread's id. */
		assert_int_equal(look(observer, "plain").wait.kind, WAIT_MUTEX);
		assert_int_equal(look(observer, "plain").wait.owner, OWNER_UNRECORDED);
	} else {
		assert_held(observer, "twice", WAIT_MUTEX, "twice");
		if (observer->process->target.arch->word_size == 8)
			assert_contains(look(observer, "refused").object, "deadlock");
		assert_int_equal(look(observer, "abandoned").wait.owner, OWNER_EXITED);
	}
}

static void check_others(struct observer *observer, int traits)
{
	assert_held(observer, "join", WAIT_JOIN, "h-join");
	assert_held(observer, "stream", WAIT_MUTEX, "h-stream");
	assert_int_equal(look(observer, "raw").wait.kind, WAIT_FUTEX);
	assert_int_equal(look(observer, "raw").wait.owner, OWNER_NONE);
	assert_int_equal(look(observer, "condition").wait.owner, OWNER_NONE);
	if (traits & MUSL) {
		assert_int_equal(look(observer, "reader").wait.owner_tid, 0);
	} else {
		assert_wait(assert_held(observer, "reader", WAIT_RWLOCK, "h-reader"), WAIT_RWLOCK,
			    traits & STRIPPED ? "" : "written");
		assert_int_equal(
			assert_held(observer, "writer", WAIT_RWLOCK, "h-reader").wait.address,
			look(observer, "reader").wait.address);
		assert_wait(look(observer, "condition"), WAIT_CONDITION,
			    traits & STRIPPED ? "" : "idle");
	}
	if (traits != (MUSL | STRIPPED)) {
		assert_int_equal(look(observer, "starved").wait.owner, OWNER_READERS);
		assert_int_equal(look(observer, "condition").wait.kind, WAIT_CONDITION);
		assert_wait(look(observer, "semaphore"), WAIT_SEMAPHORE,
			    traits & STRIPPED ? "" : "tokens");
	}
}

static void check_program(const char *command, int traits)
{
	struct child child = target_start("exec %s", command);

	await_blocked(child.target_pid);
	struct observer *observer = observer_create(child.target_pid);
	check_mutexes(observer, traits);
	check_others(observer, traits);
	observer_destroy(observer);
	child_kill(&child);
}

TEST(glibc)
{
	check_program("$TARGETS/lock_waits", 0);
}

TEST(glibc_static)
{
	check_program(built("gcc -static", "lock_waits"), 0);
}

TEST(glibc_static_and_stripped)
{
	check_program(built("gcc -static -s", "lock_waits"), STRIPPED);
}

TEST(glibc_on_i386)
{
	check_program(built("gcc -m32", "lock_waits"), 0);
	check_program(built("gcc -m32 -static -s", "lock_waits"), STRIPPED);
}

TEST(musl)
{
	check_program(built("musl-gcc", "lock_waits"), MUSL);
}

TEST(musl_static_and_stripped)
{
	check_program(built("musl-gcc -static -s", "lock_waits"), MUSL | STRIPPED);
}

TEST(another_pid_namespace)
{
	check_program(text("%s $TARGETS/lock_waits", unshared("--pid")), 0);
}

TEST(a_cxx_lock_has_its_demangled_name)
{
	run_ok("g++ -O2 -pthread -I$SOURCE/tests/support $SOURCE/tests/waits/targets/cache.cc -o "
	       "cache");
	struct child child = target_start("exec ./cache");

	await_blocked(child.pid);
	struct observer *observer = observer_create(child.pid);
	assert_wait(assert_held(observer, "cache", WAIT_MUTEX, "cache"), WAIT_MUTEX,
		    "db::Cache<int>::instance+0x8");
	observer_destroy(observer);
	child_kill(&child);
}

TEST(a_lock_that_was_held_at_a_fork)
{
	struct child child = target_start("exec $TARGETS/lock_waits fork");

	await_blocked(child.target_pid);
	const char *report = run_ok("$WALLPROF dump %d", child.target_pid);
	assert_contains(report, "mutex plain, held by thread");
	assert_contains(report, "was forked");
	child_kill(&child);
}

TEST(a_lock_changes_hands_while_its_waiter_sleeps)
{
	struct child child = target_start("exec $TARGETS/lock_waits");
	struct observer *observer = observer_create(child.pid);
	struct seen seen = assert_held(observer, "relay", WAIT_MUTEX, "h-relay");

	fputc('x', child.in);
	child_read_line(&child);
	observer_advance(observer, 10);
	seen = look_again(observer, seen);
	assert_wait(seen, WAIT_MUTEX, "relay");
	assert_int_equal(seen.wait.owner_tid, child.pid);
	observer_destroy(observer);
	child_kill(&child);
}

TEST(a_timed_lock_is_known_after_a_stop)
{
	struct child child = target_start("exec $TARGETS/lock_waits");
	struct observer *observer = observer_create(child.pid);

	kill(child.pid, SIGSTOP);
	await_threads(child.pid, "T", (int)process_count_threads(observer->process));
	kill(child.pid, SIGCONT);
	await_threads(child.pid, "S", (int)process_count_threads(observer->process));
	assert_string_equal(assert_held(observer, "timed", WAIT_MUTEX, "h-timed").call, "futex");
	observer_destroy(observer);
	child_kill(&child);
}

/* There the bystander is thread 1, and malloc keeps a flag where a mutex has its owner. */
TEST(contention_gives_no_false_holder)
{
	struct child child = target_start("exec %s $TARGETS/lock_contention", unshared("--pid"));
	struct observer *observer = observer_create(child.target_pid);
	AUTO_ARRAY pid_t *tids = NULL;
	struct seen seen;

	for (int held = 0; held < 5000; observer_advance(observer, 1)) {
		process_list_threads(observer->process, &tids);
		array_for_each(tid, tids) {
			if (!try_look(observer, *tid, &seen))
				continue;
			assert_int_not_equal(seen.wait.owner, OWNER_EXITED);
			assert_int_not_equal(seen.wait.owner_tid, child.target_pid);
			assert_int_not_equal(seen.wait.owner_tid, *tid);
			if (seen.wait.kind == WAIT_MUTEX && seen.wait.owner == OWNER_THREAD) {
				assert_string_equal(seen.object, "contended");
				held++;
			}
		}
	}
	observer_destroy(observer);
	child_kill(&child);
}

TEST(a_thread_is_found_while_others_end)
{
	struct child child = target_start("exec %s $TARGETS/lock_contention", unshared("--pid"));
	struct observer *observer = observer_create(child.target_pid);
	const struct target *target = &observer->process->target;
	AUTO_ARRAY pid_t *threads = NULL;

	for (int i = 0; i < 5000; i++) {
		struct tids *tids = tids_create(target);

		process_list_threads(observer->process, &threads);
		pid_t newest = arrlast(threads), inner = target_inner_tid(target, newest);
		if (inner && tids_outer(tids, inner) != newest)
			assert_int_not_equal(target_inner_tid(target, newest), inner);
		tids_destroy(tids);
	}
	observer_destroy(observer);
	child_kill(&child);
}

static struct seen shared_wait(const char *prefix, const char *file, const char *name)
{
	struct child waiter =
		target_start("exec %s $TARGETS/shared_mutex %s %s", prefix, file, name);

	await_blocked(waiter.target_pid);
	struct observer *observer = observer_create(waiter.target_pid);
	struct seen seen = look(observer, name);
	assert_wait(seen, WAIT_MUTEX, text("in %s/%s+0x40", run_ok("printf %%s $PWD"), file));
	seen.holder = text("%s", seen.holder);
	observer_destroy(observer);
	child_kill(&waiter);
	return seen;
}

TEST(a_holder_in_another_process)
{
	struct child holder = target_start("exec $TARGETS/shared_mutex near t-holder");
	struct seen seen = shared_wait("", "near", "waiter");

	assert_int_equal(seen.wait.owner_pid, holder.pid);
	assert_string_equal(seen.holder, "t-holder");
	child_kill(&holder);
	assert_int_equal(shared_wait("", "near", "waiter").wait.owner, OWNER_EXITED);
}

TEST(a_holder_in_another_container)
{
	const char *container = unshared("--pid");
	struct child holder = target_start("exec %s $TARGETS/shared_mutex far t-holder", container);

	assert_int_equal(shared_wait("", "far", "waiter").wait.owner_pid, holder.target_pid);
	assert_string_equal(shared_wait(container, "far", "waiter").holder, "t-holder");
	/* Now both are thread 2, each in its own container. */
	assert_int_equal(shared_wait(container, "far", "t-waiter").wait.owner, OWNER_UNRECORDED);
	child_kill(&holder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(glibc),
		cmocka_unit_test(glibc_static),
		cmocka_unit_test(glibc_static_and_stripped),
		cmocka_unit_test(glibc_on_i386),
		cmocka_unit_test(musl),
		cmocka_unit_test(musl_static_and_stripped),
		cmocka_unit_test(another_pid_namespace),
		cmocka_unit_test(a_cxx_lock_has_its_demangled_name),
		cmocka_unit_test(a_lock_that_was_held_at_a_fork),
		cmocka_unit_test(a_lock_changes_hands_while_its_waiter_sleeps),
		cmocka_unit_test(a_timed_lock_is_known_after_a_stop),
		cmocka_unit_test(contention_gives_no_false_holder),
		cmocka_unit_test(a_thread_is_found_while_others_end),
		cmocka_unit_test(a_holder_in_another_process),
		cmocka_unit_test(a_holder_in_another_container),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
