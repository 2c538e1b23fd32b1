/* aarch64's link register, pointer authentication and signal frames, on made-up stacks. */
#include "support/test.h"

#include "base/containers.h"
#include "made_up.h"

#include <string.h>

enum { LR = 30, SP, INSTRUCTION = 4 };

#define SIGNATURE UINT64_C(0x007a000000000000)

static struct made_up made_up;

/* The address after so many of a function's instructions. */
static uint64_t after(const char *function, unsigned instructions)
{
	return made_up_address(&made_up, function) + (uint64_t)instructions * INSTRUCTION;
}

static uint64_t slot(unsigned word)
{
	return MADE_UP_STACK + word * sizeof(uint64_t);
}

static struct snapshot blocked_at(uint64_t pc)
{
	struct snapshot snapshot = { .memory = &made_up.target.memory,
				     .arch = made_up.target.arch };

	memset(made_up.stack, 0x55, sizeof(made_up.stack));
	snapshot.arch->from_syscall(&snapshot.syscall, slot(0), pc, &snapshot.registers);
	return snapshot;
}

static void assert_walk(const struct snapshot *snapshot, const char *expected)
{
	struct unwinder *unwinder = unwinder_create(BACKEND_LIBDW);
	struct backtrace trace = { 0 };
	const char *names = "";

	unwinder_walk(unwinder, made_up.target.space, snapshot, NULL, &trace);
	array_for_each(frame, trace.frames) {
		struct symbol symbol;

		assert_true(binary_function_at(frame->binary, frame->file_vaddr, &symbol));
		names = text("%s%s ", names, symbol.name);
	}
	arrfree(trace.frames);
	unwinder_destroy(unwinder);
	assert_string_equal(text("%s(%s)", names, unwind_end_reason(trace.end)), expected);
}

TEST(a_frameless_leaf_needs_the_link_register)
{
	struct snapshot snapshot = blocked_at(after("frameless", 1));

	made_up.stack[1] = after("_start", 2) | SIGNATURE;
	assert_walk(&snapshot, "frameless (needs a register)");
	snapshot.source = SNAPSHOT_HELD;
	registers_set(&snapshot.registers, LR, after("signing", 4));
	assert_walk(&snapshot, "frameless signing _start (complete)");
}

TEST(a_stored_link_register_needs_no_stop)
{
	struct snapshot snapshot = blocked_at(after("signing", 5));

	made_up.stack[1] = after("_start", 2) | SIGNATURE;
	assert_walk(&snapshot, "signing _start (complete)");
}

TEST(fp_is_recovered_from_the_size_of_a_frame)
{
	struct snapshot snapshot = blocked_at(after("keeps_fp", 2));

	made_up.stack[0] = after("by_fp", 4);
	made_up.stack[2 + 7] = after("_start", 2);
	assert_walk(&snapshot, "keeps_fp by_fp _start (complete)");
}

TEST(a_signal_frame_restores_the_link_register)
{
	enum {
		X0 = 4 + (128 + 176 + 8) / 8
	}; /* Above the handler's frame, as the kernel lays it out. */
	struct snapshot snapshot = blocked_at(after("signing", 5));

	made_up.stack[1] = after("sigreturn", 0) | SIGNATURE;
	made_up.stack[X0 + LR] = after("signing", 4);
	made_up.stack[X0 + SP] = slot(200);
	made_up.stack[X0 + SP + 1] = after("frameless", 0);
	made_up.stack[201] = after("_start", 2);
	assert_walk(&snapshot, "signing sigreturn frameless signing _start (complete)");
}

static void assemble(const char *defines)
{
	made_up_open(&made_up,
		     run_ok("{ echo '%s'; cat $SOURCE/tests/unwind/targets/aarch64.s; } >code.s && "
			    "clang --target=aarch64-linux-gnu -march=armv8.3-a -fuse-ld=lld "
			    "-nostdlib -shared "
			    "-Wl,-e,_start,-Bsymbolic,--eh-frame-hdr -o code.so code.s && printf "
			    "%%s $PWD/code.so",
			    defines));
}

static int with_cfi(void **state)
{
	(void)state;
	assemble("");
	return 0;
}

static int without_cfi(void **state)
{
	(void)state;
	assemble("NO_CFI = 1");
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	made_up_close(&made_up);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_frameless_leaf_needs_the_link_register),
		cmocka_unit_test(a_stored_link_register_needs_no_stop),
		cmocka_unit_test(fp_is_recovered_from_the_size_of_a_frame),
		cmocka_unit_test(a_signal_frame_restores_the_link_register),
	};

	return cmocka_run_group_tests(tests, with_cfi, tear_down) +
	       cmocka_run_group_tests(tests, without_cfi, tear_down);
}
