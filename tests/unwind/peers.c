/* The default backend, frame by frame against libunwind and against eu-stack. */
#include "support/test.h"

#include "base/containers.h"
#include "probe.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

enum { STEPS = 1500 };

static struct child build_and_start(const char *arguments)
{
	return target_start(
		"from=$SOURCE/tests/unwind/targets; gcc -I$SOURCE/tests/support -pthread "
		"-o target %s && exec ./target",
		arguments);
}

/* Returns how many frames have a caller. */
static size_t compare_backends(struct probe *probe, struct unwinder *second, pid_t tid)
{
	struct snapshot snapshot = probe_snapshot(probe, tid);
	struct backtrace ours = { 0 }, theirs = { 0 };

	probe_walk(probe, &snapshot, &ours);
	unwinder_walk(second, probe->process->target.space, &snapshot, NULL, &theirs);
	if (theirs.end != UNWIND_COMPLETE || !backtrace_agrees(&theirs, &ours)) {
		backtrace_print(&ours);
		backtrace_print(&theirs);
		FAIL("the backends differ");
	}

	size_t callers = arrlenu(ours.frames) - 1;

	arrfree(ours.frames);
	arrfree(theirs.frames);
	return callers;
}

static void libunwind_agrees(void **state)
{
	struct child target = build_and_start(*state);
	struct unwinder *second = unwinder_create(BACKEND_LIBUNWIND);
	bool is_busy = strstr(*state, "busy.c");
	AUTO_ARRAY pid_t *tids = NULL;
	struct probe probe;
	size_t callers = 0;

	if (!is_busy)
		await_blocked(target.pid);
	probe_open(&probe, target.pid);
	process_list_threads(probe.process, &tids);
	array_for_each(tid, tids) {
		assert_true(probe_hold(*tid));
		callers += compare_backends(&probe, second, *tid);
		for (int i = 0; is_busy && i < STEPS; i++) {
			probe_step(*tid);
			callers += compare_backends(&probe, second, *tid);
		}
		probe_release(*tid);
	}
	/* It leaves signal frames and the vDSO to the default, but must have done the rest. */
	size_t tenths = probe.process->target.arch->has_link_register ? 6 : 9; /* Also leaves. */
	assert_true(unwinder_counts(second).by_libunwind >= callers * tenths / 10);
	unwinder_destroy(second);
	probe_close(&probe);
	child_kill(&target);
}

static const char *our_addresses(struct probe *probe, pid_t tid)
{
	struct backtrace trace = { 0 };
	const char *addresses = text("TID %d:\n", tid);

	assert_true(probe_hold(tid));

	struct snapshot snapshot = probe_snapshot(probe, tid);

	probe_walk(probe, &snapshot, &trace);
	probe_release(tid);
	assert_int_equal(trace.end, UNWIND_COMPLETE);
	array_for_each(frame, trace.frames)
		addresses = text("%s%" PRIx64 "\n", addresses, frame->pc);
	arrfree(trace.frames);
	return text("%sTID", addresses);
}

static void eu_stack_agrees(void **state)
{
	struct child target = build_and_start(*state);
	AUTO_ARRAY pid_t *tids = NULL;
	struct probe probe;

	await_blocked(target.pid);
	probe_open(&probe, target.pid);
	process_list_threads(probe.process, &tids);
	kill(target.pid, SIGSTOP);
	await_threads(target.pid, "T", (int)arrlen(tids));

	const char *theirs =
		run_ok("eu-stack -q -p %d | sed -E 's/^#[0-9]+ +0x0*([0-9a-f]+).*/\\1/'; echo TID",
		       target.pid);

	array_for_each(tid, tids)
		assert_contains(theirs, our_addresses(&probe, *tid));
	probe_close(&probe);
	child_kill(&target);
}

#define ON(test, arguments)                                       \
	{                                                         \
#test ": " arguments, test, NULL, NULL, arguments \
	}
#define HANDLER "-O2 -DCHAIN_ONLY $from/handler.c $from/chain.c"

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON(libunwind_agrees, "-O2 $from/chain.c"),
		ON(libunwind_agrees, "-O0 $from/chain.c"),
		ON(libunwind_agrees, "-O2 $from/deep.c"),
		ON(libunwind_agrees, "-O2 $from/busy.c"),
		ON(libunwind_agrees, HANDLER),
		ON(eu_stack_agrees, "-O2 $from/chain.c"),
		ON(eu_stack_agrees, "-O0 $from/chain.c"),
		ON(eu_stack_agrees, "-O2 $from/stale.c"),
		ON(eu_stack_agrees, HANDLER),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
