/* The holders of Java locks, and thread names, however the heap is laid out. */
#include "jdk.h"

#include <string.h>

static void assert_holders(struct jdk jdk, const char *options)
{
	static const char *const waits[] = {
		"Locks$Ledger, held by credit-to-the-account (",
		"Locks$Account, held by debit-from-the-account (",
		"Locks.class, held by class-holder (",
		"Locks$Mailbox, held by notified-holder (",
		"ReentrantLock, held by left (",
		"ReentrantLock, held by right (",
		"ReentrantReadWriteLock, held by written-holder (",
		"ReentrantReadWriteLock, held by readers",
	};
	struct child java = java_start_blocked(jdk, text("%s Locks", options));
	char *report = run_ok("$WALLPROF -n 10 %d", java.pid);

	for (size_t i = 0; i < sizeof waits / sizeof *waits; i++)
		if (!strstr(report, waits[i]))
			FAIL("with \"%s\", no \"%s\" in:\n%.6000s", options, waits[i], report);
	assert_contains(report, "DEADLOCK");
	assert_contains(strstr(report, "DEADLOCK") + 1, "DEADLOCK");
	child_kill(&java);
}

static void holders_under_each_collector(void **state)
{
	static const char *const collectors[] = {
		"-XX:+UseSerialGC",
		"-XX:+UseParallelGC",
		"-XX:+UseG1GC",
		"-XX:+UseShenandoahGC",
	};
	struct jdk jdk = jdk_of(state);

	for (size_t i = 0; i < sizeof collectors / sizeof *collectors; i++)
		if (jdk_accepts(jdk, collectors[i]))
			assert_holders(jdk, collectors[i]);
	if (jdk.version > 11)
		assert_holders(jdk, "-XX:+UseZGC");
	if (jdk.version == 21)
		assert_holders(jdk, "-XX:+UseZGC -XX:+ZGenerational");
}

static void holders_under_each_layout(void **state)
{
	struct jdk jdk = jdk_of(state);

	assert_holders(jdk, "-XX:-PrintWarnings -Xshare:off -XX:-UseCompressedOops "
			    "-XX:-UseCompressedClassPointers");
	assert_holders(jdk, "-XX:HeapBaseMinAddress=64g -XX:-CompactStrings");
	if (jdk.version == 21)
		assert_holders(jdk, "-XX:LockingMode=2 -XX:+UseZGC -XX:+ZGenerational");
	if (jdk.version == 25) {
		assert_holders(jdk, "-XX:-PrintWarnings -XX:LockingMode=1");
		assert_holders(jdk, "-XX:+UseCompactObjectHeaders");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_EACH_JDK(holders_under_each_collector),
		ON_EACH_JDK(holders_under_each_layout),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
