#include "observer.h"

#include <stdlib.h>

static struct child hold(const char *lock)
{
	return target_start("exec $TARGETS/file_locker hold %s", lock);
}

/* Who `program` finds in its way when it asks for a lock. */
static pid_t holder_for(const char *program, const char *lock)
{
	struct child waiter = target_start("exec %s want %s", program, lock);

	await_blocked(waiter.pid);
	struct observer *observer = observer_create(waiter.pid);
	struct seen seen = look(observer, NULL);
	assert_int_equal(seen.wait.kind, WAIT_FILE_LOCK);
	assert_int_equal(seen.wait.owner, OWNER_PROCESS);
	assert_contains(seen.object, run_ok("printf %%s $PWD/"));
	observer_advance(observer, 10);
	assert_int_equal(look_again(observer, seen).wait.owner_pid, seen.wait.owner_pid);
	observer_destroy(observer);
	child_kill(&waiter);
	return seen.wait.owner_pid;
}

static pid_t holder_of(const char *lock)
{
	return holder_for("$TARGETS/file_locker", lock);
}

TEST(each_class_has_its_own_holder)
{
	struct child whole = hold("flock w db 0 0"), posix = hold("posix w db 0 10");
	struct child ofd = hold("ofd w db 10 10"), reader = hold("posix r db 20 0");

	assert_int_equal(holder_of("flock r db 0 0"), whole.pid);
	assert_int_equal(holder_of("posix r db 9 1"), posix.pid);
	assert_int_equal(holder_of("ofd w db 10 -1"), posix.pid);
	assert_int_equal(holder_of("ofd r db 10 0"), ofd.pid);
	assert_int_equal(holder_of("posix w db 19 1"), ofd.pid);
	assert_int_equal(holder_of("posix w db 500 1"), reader.pid);
	child_kill(&whole), child_kill(&posix), child_kill(&ofd), child_kill(&reader);
}

TEST(a_range_on_i386)
{
	struct child low = hold("posix w narrow 0 10"), high = hold("posix w narrow 10 10");

	assert_int_equal(holder_for(built("gcc -m32", "file_locker"), "posix w narrow 10 1"),
			 high.pid);
	assert_int_equal(holder_for(built("gcc -m32 -D_FILE_OFFSET_BITS=64", "file_locker"),
				    "posix w narrow 10 -1"),
			 low.pid);
	child_kill(&low), child_kill(&high);
}

TEST(a_namesake_is_not_the_file)
{
	run_ok("mkdir a b");
	struct child real = hold("flock w a/same 0 0"), namesake = hold("flock w b/same 0 0");

	assert_int_equal(holder_of("flock w a/same 0 0"), real.pid);
	child_kill(&real), child_kill(&namesake);
}

TEST(a_hard_link_is_the_file)
{
	struct child holder = hold("posix w first 0 0");

	run_ok("ln first second");
	assert_int_equal(holder_of("posix w second 0 0"), holder.pid);
	child_kill(&holder);
}

TEST(a_script_holds_what_its_helper_took)
{
	struct child script = target_start("exec 9>script.lock; flock 9; echo ready; read");

	assert_int_equal(holder_of("flock w script.lock 0 0"), script.pid);
	child_kill(&script);
}

TEST(a_holder_in_a_container)
{
	struct child holder = target_start("exec %s $TARGETS/file_locker hold ofd w boxed 0 0",
					   unshared("--pid --mount"));

	assert_int_equal(holder_of("posix w boxed 0 0"),
			 atoi(run_ok("cat /proc/%d/task/*/children", holder.pid)));
	child_kill(&holder);
}

TEST(the_next_holder_is_found)
{
	struct child first = hold("flock r relay 0 0");
	struct child waiter = target_start("exec $TARGETS/file_locker want flock w relay 0 0");

	await_blocked(waiter.pid);
	struct observer *observer = observer_create(waiter.pid);
	struct seen seen = look(observer, NULL);
	assert_int_equal(seen.wait.owner_pid, first.pid);
	assert_string_equal(seen.holder, "file_locker");

	struct child second = hold("flock r relay 0 0");
	child_kill(&first);
	observer_advance(observer, 10);
	assert_int_equal(look_again(observer, seen).wait.owner_pid, second.pid);
	observer_destroy(observer);
	child_kill(&second), child_kill(&waiter);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_class_has_its_own_holder),
		cmocka_unit_test(a_range_on_i386),
		cmocka_unit_test(a_namesake_is_not_the_file),
		cmocka_unit_test(a_hard_link_is_the_file),
		cmocka_unit_test(a_script_holds_what_its_helper_took),
		cmocka_unit_test(a_holder_in_a_container),
		cmocka_unit_test(the_next_holder_is_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
