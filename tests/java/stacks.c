/* The frames and names of blocked Java threads. */
#include "jdk.h"

#include <stdlib.h>

/* Each side is reduced to a line for each thread: its name, its Java frames and their lines. */
static void assert_matches_jstack(struct jdk jdk, const char *options)
{
	struct child java = java_start_blocked(jdk, text("%s Blocked", options));

	run_ok("$WALLPROF dump --lines -f folded %d | awk -f \"$SOURCE/tests/java/folded.awk\" "
	       ">ours",
	       java.pid);
	run_ok("'%s/jstack' %d | awk -f \"$SOURCE/tests/java/jstack.awk\" >theirs", jdk.bin,
	       java.pid);
	assert_contains(run_ok("grep ^compiled ours"), "Blocked.outer at Blocked.java:");
	run_ok("diff <(sort ours | tr ';' '\\n') <(sort theirs | tr ';' '\\n')");
	child_kill(&java);
}

static void interpreted_frames_match_jstack(void **state)
{
	assert_matches_jstack(jdk_of(state), "-Xint");
}

static void c1_frames_match_jstack(void **state)
{
	assert_matches_jstack(jdk_of(state), "-Xbatch -XX:TieredStopAtLevel=1");
}

static void c2_frames_match_jstack(void **state)
{
	assert_matches_jstack(jdk_of(state), "-Xbatch -XX:-TieredCompilation");
}

static void native_frames_lie_in_order_and_no_thread_is_stopped(void **state)
{
	struct child java = java_start_blocked(jdk_of(state), "Blocked");
	char *folded = run_ok("$WALLPROF dump -f folded %d", java.pid);

	assert_stack(folded,
		     "start_thread java.lang.Thread.run Blocked$Initialised.<clinit> Blocked.stay");
	assert_stack(folded, "java.net.ServerSocket.accept accept");
	assert_contains(folded, "\na sleeper with a name of more than 15 bytes;");
	assert_contains(folded, "\nété-线程-😀;");
	assert_contains(folded, ";Blocked.größe𝒳;");
	assert_lacks(folded, "[truncated");
	assert_lacks(folded, "[java]");
	assert_lacks(folded, "[native]");
	assert_lacks(folded, "Blocked.java");
	assert_contains(run_ok("$WALLPROF -n 3 %d", java.pid), "no thread was stopped");
	child_kill(&java);
}

static char *dump_native(struct jdk jdk, const char *cflags)
{
	run_ok("gcc -O2 -shared -fPIC %s -I\"$SOURCE/tests/support\" -o native.so "
	       "\"$SOURCE/tests/java/targets/native.c\"",
	       cflags);

	struct child java = java_start_blocked(jdk, "Native $PWD/native.so 2>warnings");
	char *folded = run_ok("$WALLPROF dump -f folded --thread caller %d", java.pid);

	child_kill(&java);
	assert_lacks(folded, "[truncated");
	return folded;
}

static void jni_frames_interleave(void **state)
{
	assert_stack(
		dump_native(jdk_of(state), ""),
		"Native.enter Native.callBack Java_Native_callBack Native.calledBack Native.block "
		"Java_Native_block clock_nanosleep");
}

static void the_walk_resumes_below_native_code_that_cannot_be_unwound(void **state)
{
	assert_contains(dump_native(jdk_of(state), "-DLOSE_FRAME"),
			";Native.enter;Native.callBack;[native];");
}

static void a_container_is_read_alike(void **state)
{
	struct jdk jdk = jdk_of(state);
	struct child container =
		target_start("exec %s '%s/java' -XX:-UsePerfData -cp . Locks",
			     unshared("--map-root-user --pid --mount-proc"), jdk.bin);
	pid_t pid = atoi(run_ok("cat /proc/%d/task/*/children", container.pid));

	await_blocked(pid);
	char *report = run_ok("$WALLPROF dump %d", pid);
	assert_contains(report, "Locks.transfer");
	assert_contains(report, "Locks$Ledger, held by credit-to-the-account");
	child_kill(&container);
}

static void a_jvm_is_followed_from_its_start(void **state)
{
	run_ok("$WALLPROF -s 1 -o stacks.folded -- '%s/java' -XX:-UsePerfData -cp . Blocked",
	       jdk_of(state).bin);
	assert_stack(run_ok("cat stacks.folded"), "Blocked.main");
}

static void an_unknown_version_gets_native_frames_and_a_note(void **state)
{
	struct child java = java_start_blocked(jdk_of(state), "Locks");
	char *report = run_ok("$WALLPROF dump %d", java.pid);

	assert_contains(report, "Unknown Java version");
	assert_contains(report, "pthread_cond_wait");
	assert_lacks(report, "Locks.");
	child_kill(&java);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_EACH_JDK(interpreted_frames_match_jstack),
		ON_EACH_JDK(c1_frames_match_jstack),
		ON_EACH_JDK(c2_frames_match_jstack),
		ON_EACH_JDK(native_frames_lie_in_order_and_no_thread_is_stopped),
		ON_EACH_JDK(jni_frames_interleave),
		ON_JDK(the_walk_resumes_below_native_code_that_cannot_be_unwound, 17),
		ON_JDK(a_container_is_read_alike, 17),
		ON_JDK(a_jvm_is_followed_from_its_start, 17),
		ON_JDK(an_unknown_version_gets_native_frames_and_a_note, 8),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
