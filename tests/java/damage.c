/* A JVM's memory is untrusted: whatever it holds, a walk ends, and reads nothing of ours. */
#include "jdk.h"

#include "base/containers.h"
#include "runtime/runtime.h"
#include "waits/observer.h"

#include <string.h>

enum { ROUNDS = 15, BYTES_FOR_EACH_FAULT = 400 };

static size_t (*read_intact)(struct memory *, uint64_t, void *, size_t);
static unsigned seed = 1;

static size_t read_damaged(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	size_t count = read_intact(memory, address, buffer, size);

	for (size_t at = 0; (at += rand_r(&seed) % (2 * BYTES_FOR_EACH_FAULT)) < count;)
		((uint8_t *)buffer)[at] = (uint8_t)rand_r(&seed);
	return count;
}

/* As if the thread were running somewhere near each of the Java frames of the last walk. */
static void walk_from_anywhere(struct locator *locator, pid_t tid)
{
	const struct arch *arch = locator->target->arch;
	AUTO_ARRAY struct backtrace_frame *frames = NULL;

	array_for_each(frame, locator->trace.frames)
		if (frame->named && arrlen(frames) < 8)
			arrput(frames, *frame);
	array_for_each(frame, frames) {
		struct snapshot snapshot = { .memory = &locator->target->memory,
					     .arch = arch,
					     .source = SNAPSHOT_HELD,
					     .tid = tid,
					     .syscall.number = -1 };

		snapshot.registers.pc = frame->pc + rand_r(&seed) % 512 - 256;
		registers_set(&snapshot.registers, arch->sp_register, frame->sp);
		registers_set(&snapshot.registers, arch->fp_register,
			      frame->sp + rand_r(&seed) % 16 * 8L);
		locator_walk(locator, &snapshot);
	}
}

static void look_at_all(struct observer *observer)
{
	AUTO_ARRAY pid_t *tids = NULL;
	struct seen seen;

	process_list_threads(observer->process, &tids);
	array_for_each(tid, tids) {
		runtimes_thread_name(observer->locator.runtimes, *tid);
		if (try_look(observer, *tid, &seen))
			walk_from_anywhere(&observer->locator, *tid);
	}
}

static bool has_string(const struct profile *profile, const char *start)
{
	for (ptrdiff_t i = 0; i < shlen(profile->strings); i++)
		if (!strncmp(profile_string(profile, (string_id)i), start, strlen(start)))
			return true;
	return false;
}

static void survive(struct jdk jdk, const char *arguments)
{
	struct child java = java_start_blocked(jdk, arguments);
	struct observer *observer = observer_create(java.pid);
	struct memory *memory = &observer->process->target.memory;
	pid_t finalizer = thread_named(observer, "Finalizer");
	struct seen seen;

	/* These read the JVM's tables, so that there is something to be misled. */
	assert_int_not_equal(runtimes_thread_name(observer->locator.runtimes, finalizer), 0);
	assert_true(try_look(observer, finalizer, &seen));
	read_intact = memory->read;
	memory->read = read_damaged;
	for (int round = 0; round < ROUNDS; round++)
		look_at_all(observer);
	/* Any one name may have been damaged as it was cached. */
	assert_true(has_string(&observer->profile, "Target.") ||
		    has_string(&observer->profile, "Locks.") ||
		    has_string(&observer->profile, "Blocked."));
	assert_true(has_string(&observer->profile, "[java]"));
	observer_destroy(observer);
	child_kill(&java);
}

static void damaged_frames_are_survived(void **state)
{
	survive(jdk_of(state), "-Xbatch Blocked");
}

static void a_damaged_heap_is_survived(void **state)
{
	survive(jdk_of(state), "-XX:+UseZGC Locks");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_JDK(damaged_frames_are_survived, 17),
		ON_JDK(damaged_frames_are_survived, 25),
		ON_JDK(a_damaged_heap_is_survived, 17),
		ON_JDK(a_damaged_heap_is_survived, 25),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
