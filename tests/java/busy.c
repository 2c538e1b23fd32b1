/* Java threads that are running. */
#include "jdk.h"

#include "support/modes.h"

static char *sample(struct jdk jdk, const char *arguments, const char *thread, int rounds)
{
	struct child java = java_start(jdk, arguments);
	char *folded =
		run_ok("$WALLPROF -n %d -s 4 -f folded --thread '%s' %d", rounds, thread, java.pid);

	child_kill(&java);
	return folded;
}

static void assert_share(const char *folded, long samples, long percent)
{
	long all = folded_samples(folded, "");

	if (!all || samples * 100 < all * percent)
		FAIL("only %ld of %ld samples in:\n%.20000s", samples, all, folded);
}

/* No sample may show one of these without its callers, unless it says that some are missing. */
static void assert_true_callers(const char *folded)
{
	static const char *const calls[][2] = {
		{ "Busy.calls", "Busy.fibonacci" },
		{ "Busy.calls Busy.dispatch", "Busy$Nested.applyAsInt" },
		{ "Busy.exceptions", "Busy.fail" },
		{ "Busy.mix", "Busy.allocation" },
		{ "Busy.mix", "Busy.intrinsics" },
	};

	for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
		char *others = folded_without(folded, text("%s %s", calls[i][0], calls[i][1]));

		assert_no_stack(folded_without(others, text("[java] %s", calls[i][1])),
				calls[i][1]);
	}
}

static void assert_complete(struct jdk jdk, const char *arguments)
{
	char *folded = sample(jdk, arguments, "worker", 1000);

	assert_share(folded,
		     folded_samples(folded, "start_thread java.lang.Thread.run Busy.repeat") -
			     folded_samples(folded, "Busy.repeat [java]"),
		     99);
	assert_stack(folded, "Busy.repeat Busy.mix Busy.allocation");
	assert_true_callers(folded);
}

static void a_busy_thread_is_complete_and_named(void **state)
{
	assert_complete(jdk_of(state), "-Xmn4m Busy mix 100");
}

static void so_is_one_without_perf_events(void **state)
{
	struct child java = java_start(jdk_of(state), "Busy mix 100");
	char *folded = run_ok(WITHOUT_PERF " -n 300 -s 4 -f folded --thread worker %d", java.pid);

	assert_share(folded, folded_samples(folded, "java.lang.Thread.run Busy.repeat"), 97);
	child_kill(&java);
}

static void so_is_one_in_the_interpreter(void **state)
{
	assert_complete(jdk_of(state), "-Xint Busy mix 1");
}

static void so_is_one_between_compiled_and_interpreted_code(void **state)
{
	assert_complete(jdk_of(state), "-XX:TieredStopAtLevel=1 -XX:CompileCommand=quiet "
				       "'-XX:CompileCommand=exclude,Busy$Nested::*' Busy mix 100");
}

static void an_inlined_loop_is_named(void **state)
{
	char *folded = sample(jdk_of(state),
			      "-Xbatch -XX:Tier4InvocationThreshold=50 "
			      "-XX:Tier4MinInvocationThreshold=50 Busy spin 3000",
			      "worker", 200);

	/* With -Xbatch the worker also waits for the compiler, outside the loop. */
	long in_loop = folded_samples(folded, "Busy.repeat Busy.spin Busy.grind");
	long compiling = folded_samples(folded, "CountDownLatch.countDown");

	assert_true(in_loop > 0);
	assert_share(folded, in_loop + compiling, 95);
}

static void a_virtual_thread_shows_on_its_carrier(void **state)
{
	struct jdk jdk = jdk_of(state);

	run_ok("'%s/javac' --release 21 -cp . -d . \"$SOURCE/tests/java/targets/Virtual.java\"",
	       jdk.bin);

	char *shallow = sample(jdk, "Virtual 1", "ForkJoinPool", 20);
	assert_stack(shallow,
		     "java.util.concurrent.ForkJoinPool.runWorker Virtual.descend Virtual.spin");

	/* Most of its frames stay in the heap. */
	char *deep = sample(jdk, "Virtual 300", "ForkJoinPool", 20);
	assert_stack(deep, "java.util.concurrent.ForkJoinPool.runWorker [java] Virtual.spin");
}

static void foreign_calls_are_followed_both_ways(void **state)
{
	struct jdk jdk = jdk_of(state);

	run_ok("'%s/javac' -cp . -d . \"$SOURCE/tests/java/targets/Upcall.java\"", jdk.bin);

	char *folded = sample(jdk, "--enable-native-access=ALL-UNNAMED Upcall", "worker", 500);
	assert_share(folded,
		     folded_samples(folded, "java.lang.Thread.run Upcall.sort") -
			     folded_samples(folded, "[java]"),
		     97);
	assert_stack(folded, "Upcall.sort qsort_r");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_EACH_JDK(a_busy_thread_is_complete_and_named),
		ON_JDK(so_is_one_without_perf_events, 17),
		ON_EACH_JDK(so_is_one_in_the_interpreter),
		ON_JDK(so_is_one_between_compiled_and_interpreted_code, 17),
		ON_EACH_JDK(an_inlined_loop_is_named),
		ON_JDK(a_virtual_thread_shows_on_its_carrier, 21),
		ON_JDK(a_virtual_thread_shows_on_its_carrier, 25),
		ON_JDK(foreign_calls_are_followed_both_ways, 25),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
