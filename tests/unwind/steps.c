/*
 * A running thread may be sampled at any instruction. These tests single-step one, keep its true
 * stack by watching its calls, and walk it at every step.
 */
#include "support/test.h"

#include "base/containers.h"
#include "probe.h"

#include <string.h>

/* More than one lap of each target's loop. */
enum { STEPS = 8000 };

enum { LONGEST_CALL = 8 };

struct call {
	uint64_t return_address;
	uint64_t sp; /* The caller's. */
};

struct stepper {
	struct probe probe;
	struct snapshot snapshot;
	struct call *calls; /* Those seen to be made and not to return, outermost first. */
};

static uint64_t sp_of(const struct snapshot *snapshot)
{
	return snapshot->registers.value[snapshot->arch->sp_register];
}

static bool has_ended(const struct call *call, const struct snapshot *now)
{
	return sp_of(now) > call->sp ||
	       (sp_of(now) == call->sp &&
		(!now->arch->has_link_register || now->registers.pc == call->return_address));
}

static void step(struct stepper *stepper)
{
	struct snapshot before = stepper->snapshot, *now = &stepper->snapshot;
	const struct arch *arch = before.arch;
	uint64_t link = 0;

	probe_step(before.tid);
	*now = probe_snapshot(&stepper->probe, before.tid);
	if (arch->has_link_register &&
	    now->registers.value[arch->return_column] == before.registers.pc + sizeof(uint32_t))
		link = now->registers.value[arch->return_column];
	else if (!arch->has_link_register && sp_of(now) == sp_of(&before) - arch->word_size)
		assert_true(memory_read_uint(now->memory, sp_of(now), arch->word_size, &link));

	if (link - before.registers.pc - 1 < LONGEST_CALL && link != now->registers.pc)
		arrput(stepper->calls, ((struct call){ link, sp_of(&before) }));
	while (arrlen(stepper->calls) && has_ended(&arrlast(stepper->calls), now))
		(void)arrpop(stepper->calls);
}

static bool matches_calls(const struct backtrace *trace, const struct call *calls)
{
	size_t count = arrlenu(calls);

	for (size_t i = 1; i <= count; i++) {
		if (i == arrlenu(trace->frames))
			return trace->end != UNWIND_COMPLETE;
		if (trace->frames[i].pc != calls[count - i].return_address)
			return false;
	}
	return true;
}

static void fail_with(const struct backtrace *trace, const char *complaint)
{
	backtrace_print(trace);
	FAIL("the stack above %s", complaint);
}

/* Returns at how many steps the stack was truncated. */
static int step_through(const char *command)
{
	struct child target = target_start("%s", command);
	struct stepper stepper = { 0 };
	struct backtrace trace = { 0 }, partial = { 0 };
	int truncated = 0;

	probe_open(&stepper.probe, target.pid);
	assert_true(probe_hold(target.pid));
	stepper.snapshot = probe_snapshot(&stepper.probe, target.pid);
	for (int i = 0; i < STEPS; i++) {
		step(&stepper);
		probe_walk(&stepper.probe, &stepper.snapshot, &trace);
		if (!matches_calls(&trace, stepper.calls))
			fail_with(&trace, "is not the true one");
		truncated += trace.end != UNWIND_COMPLETE;

		/* A page fault can block a thread anywhere, and then only sp and pc are known. */
		struct snapshot blocked = probe_as_blocked(&stepper.snapshot);

		probe_walk(&stepper.probe, &blocked, &partial);
		if (trace.end == UNWIND_COMPLETE && !backtrace_agrees(&partial, &trace))
			fail_with(&partial, "is wrong for want of registers");
	}
	probe_release(target.pid);
	child_kill(&target);
	probe_close(&stepper.probe);
	arrfree(stepper.calls);
	arrfree(trace.frames);
	arrfree(partial.frames);
	return truncated;
}

#define NO_CFI "-fno-asynchronous-unwind-tables -fno-unwind-tables"

static void every_step_is_right(void **state)
{
	const char *compiler = *state;
	int truncated = step_through(text("%s -I$SOURCE/tests/support -o busy "
					  "$SOURCE/tests/unwind/targets/busy.c && exec ./busy",
					  compiler));

	/* Without CFI, a function that is one `jmp *%rdx`, for one, is beyond proof. */
	bool lacks_cfi = strstr(compiler, NO_CFI) || strstr(compiler, "musl");

	assert_in_range(truncated, 0, lacks_cfi ? STEPS / 200 : 0);
}

#define BUILT_BY(compiler)                                          \
	{                                                           \
		compiler, every_step_is_right, NULL, NULL, compiler \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BUILT_BY("gcc -O0"),
		BUILT_BY("gcc -O2"),
		BUILT_BY("gcc -O2 -fno-omit-frame-pointer -fstack-clash-protection"),
		BUILT_BY("gcc -O0 -s " NO_CFI),
		BUILT_BY("gcc -O2 " NO_CFI),
		BUILT_BY("gcc -O2 -s " NO_CFI),
		BUILT_BY("clang -O2 -fuse-ld=lld -fno-omit-frame-pointer"),
		BUILT_BY("clang -Os " NO_CFI),
		BUILT_BY("musl-gcc -O2"),
		BUILT_BY("musl-gcc -O2 -static -s " NO_CFI),
#ifdef __aarch64__
		BUILT_BY("gcc -O2 -mbranch-protection=standard"),
		BUILT_BY("gcc -O2 -mbranch-protection=standard -s " NO_CFI),
#endif
#ifdef __x86_64__
		BUILT_BY("gcc -m32 -O2"),
		BUILT_BY("gcc -m32 -O2 " NO_CFI),
#endif
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
