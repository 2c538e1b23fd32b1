/* One small target for each kind of stack, profiled from outside with each backend. */
#include "support/test.h"

#include "base/alloc.h"

#include <string.h>

#define CHAIN "chain_thread chain_outer chain_middle chain_inner"
#define WITH_CHAIN " -DCHAIN_ONLY $from/chain.c"
#define NO_CFI " -fno-asynchronous-unwind-tables -fno-unwind-tables"
#define FRAME_POINTERS "gcc -O2 -fno-omit-frame-pointer -fstack-clash-protection"
#define SIGNING "gcc -O2 -mbranch-protection=bti+pac-ret+leaf"
#define IN_ORDER " -fno-toplevel-reorder -fno-reorder-functions -fno-align-functions"
#define GO "GOCACHE=$TARGETS/go-cache CGO_CFLAGS=\"-O2 -I$SOURCE/tests/support\" go build -o target"

/* On aarch64, a Go function that calls for more stack has put its return address out of reach. */
#ifdef __aarch64__
#define MORESTACK "information];[^;]*;runtime.morestack\\|"
#else
#define MORESTACK ""
#endif

struct kind {
	const char *name;
	const char
		*build; /* A C compiler and its arguments, or GO. $from is the targets' folder. */
	const char *stack;
	const char *argument;
	const char *forbidden;
	const char *truncation;
	const char *excuse; /* For grep: samples that may be truncated. */
	const char *state;  /* To wait for; by default, that nothing runs. */
	bool is_busy;
};

static const struct kind kinds[] = {
	{ "optimised", "gcc -O2 $from/chain.c", .stack = CHAIN },
	{ "unoptimised", "gcc -O0 -g $from/chain.c", .stack = CHAIN },
	{ "static", "gcc -O2 -static $from/chain.c", .stack = CHAIN },
	{ "debug_frame", "gcc -O2 -g" NO_CFI " $from/chain.c", .stack = CHAIN },
	{ "compressed_debug_frame", "gcc -O2 -g -gz" NO_CFI " $from/stale.c",
	  .stack = "main vla_outer vla_frame" },
	{ "no_cfi", "gcc -O2" NO_CFI " $from/chain.c", .stack = CHAIN },
	{ "no_cfi_but_frame_pointers", "gcc -O0" NO_CFI " $from/chain.c", .stack = CHAIN },
	{ "musl", "musl-gcc -O2 $from/chain.c", .stack = CHAIN },
	{ "static_musl", "musl-gcc -O2 -static" NO_CFI " $from/chain.c", .stack = CHAIN },
	{ "dynamic_loader", "gcc -O2 $from/early.c" WITH_CHAIN, .stack = "before_main " CHAIN },
	{ "deep", "gcc -O2 $from/deep.c", .stack = "main deep_root recurse recurse deep_leaf" },
	{ "coroutine", "gcc -O2 $from/coroutine.c" WITH_CHAIN, .stack = "coroutine_entry " CHAIN },
	{ "unoptimised_coroutine", "gcc -O0 $from/coroutine.c" WITH_CHAIN,
	  .stack = "coroutine_entry " CHAIN },
	{ "call_as_last_instruction", "gcc -O2" IN_ORDER " $from/noreturn.c",
	  .stack = "main noreturn_outer ends_in_call never_returns", .forbidden = "next_function" },
	{ "call_as_last_instruction_without_cfi", "gcc -O2" IN_ORDER NO_CFI " $from/noreturn.c",
	  .stack = "main noreturn_outer ends_in_call never_returns", .forbidden = "next_function" },
	{ "signal_handler", "gcc -O2 $from/handler.c" WITH_CHAIN,
	  .stack = "main interrupted_outer interrupted_inner on_signal " CHAIN },
	{ "alternate_stack", "gcc -O2 -DALT_STACK $from/handler.c" WITH_CHAIN,
	  .stack = "main interrupted_outer interrupted_inner on_signal " CHAIN },
	{ "musl_signal_handler", "musl-gcc -O2 $from/handler.c" WITH_CHAIN,
	  .stack = "main interrupted_outer interrupted_inner on_signal " CHAIN },
	{ "fault_on_first_instruction", "gcc -O2" IN_ORDER " $from/faults.c" WITH_CHAIN,
	  .stack = "main faulting_caller faults_at_once first_handler second_handler " CHAIN,
	  .forbidden = "function_before" },
	{ "null_call", "gcc -O2 $from/faults.c" WITH_CHAIN, .argument = "null",
	  .stack = "main faulting_caller unknown first_handler second_handler " CHAIN },
	{ "stale_addresses", "gcc -O2 -fno-omit-frame-pointer $from/stale.c",
	  .stack = "main vla_outer vla_frame", .forbidden = "stale_ping" },
	{ "huge_frame", FRAME_POINTERS " $from/frames.c", .argument = "huge",
	  .stack = "main shapes huge_frame" },
	{ "pushed_arguments", FRAME_POINTERS " $from/frames.c", .argument = "pushing",
	  .stack = "main shapes pushing_frame" },
	{ "jump_table", FRAME_POINTERS " $from/frames.c", .argument = "table",
	  .stack = "main shapes table_frame" },
	{ "cold_part", FRAME_POINTERS " $from/frames.c", .argument = "split",
	  .stack = "main shapes split_frame" },
	{ "clang_frame_pointers", "clang -O2 -fno-omit-frame-pointer $from/frames.c",
	  .argument = "table", .stack = "main shapes table_frame" },
	{ "stopped", "gcc -O2 $from/stopped.c", .stack = "main stopped_outer stopped_inner",
	  .state = "T" },
	{ "go", GO " $from/chain.go",
	  .stack = "main.main main.chainOuter main.chainMiddle main.chainInner" },
	{ "stripped_go", GO " -ldflags '-s -w' $from/chain.go",
	  .stack = "main.main main.chainOuter main.chainMiddle main.chainInner" },
	{ "vdso", "gcc -O2 $from/vdso.c", .stack = "main spin_outer spin_inner", .is_busy = true },
	{ "new_threads", "gcc -O2 $from/births.c", .stack = "main", .is_busy = true,
	  .excuse = "truncated: [^]]*] [0-9]*$" },
	{ "busy_musl", "musl-gcc -O2 $from/vdso.c", .stack = "main spin_outer spin_inner",
	  .is_busy = true },
	{ "busy_go", GO " $from/busy.go",
	  .stack = "runtime.goexit runtime.main main.main main.busyInner", .is_busy = true,
	  .excuse = MORESTACK "unreadable stack\\|switching "
			      "stacks\\|systemstack\\|nanotime1\\|time.now\\|];[^;]*$" },
	{ "nonlocal_jumps", "g++ -O2 $from/jumps.cc",
	  .stack = "main catcher passes_exception thrower __cxa_throw",
	  .forbidden = "yielder resumer", .is_busy = true,
	  .excuse = "switching stacks\\|_Unwind_RaiseException" },
	{ "busy_unoptimised", "gcc -O0 $from/busy.c", .stack = "main busy_loop jump_table",
	  .is_busy = true },
	{ "epoll", "gcc -O2 $from/poller.c", .stack = "main poll_inner" },
	{ "musl_epoll", "musl-gcc -O2 $from/poller.c", .stack = "main poll_inner" },
	{ "static_musl_epoll", "musl-gcc -O2 -static $from/poller.c", .stack = "main poll_inner" },
#ifdef __aarch64__
	{ "ticking_without_a_frame", "gcc -O2 $from/poller.c", .argument = "ticking",
	  .stack = "main poll_inner syscall", .is_busy = true,
	  .excuse = "needs a register\\|unsafe to stop" },
	{ "vfork", "gcc -O0 $from/vfork.c", .stack = "vfork", .forbidden = "child_sleeps",
	  .truncation = "[truncated: needs a register]", .state = "D" },
	{ "signed_returns", SIGNING " $from/chain.c", .stack = CHAIN },
	{ "signed_returns_without_cfi", SIGNING "+b-key" NO_CFI " $from/chain.c", .stack = CHAIN },
	{ "signed_returns_in_handlers", SIGNING " $from/handler.c" WITH_CHAIN,
	  .stack = "main interrupted_outer interrupted_inner on_signal " CHAIN },
	{ "busy_with_signed_returns", SIGNING " $from/vdso.c",
	  .stack = "main spin_outer spin_inner", .is_busy = true },
#endif
#ifdef __x86_64__
	{ "vfork", "gcc -O0 $from/vfork.c", .stack = "main vfork_outer vfork_inner",
	  .forbidden = "child_sleeps", .state = "D" },
	{ "musl_vfork", "musl-gcc -O2 $from/vfork.c", .stack = "main vfork_outer vfork_inner",
	  .state = "D" },
	{ "posix_spawn", "gcc -O2 $from/spawn.c", .stack = "main spawner posix_spawnp",
	  .state = "D" },
	{ "cgo", GO " $from/cgo.go", .stack = "main.main main.callsC runtime.asmcgocall in_c" },
	{ "i386", "gcc -m32 -O2 $from/chain.c", .stack = CHAIN },
	{ "unoptimised_i386", "gcc -m32 -O0 $from/chain.c", .stack = CHAIN },
	{ "busy_i386", "gcc -m32 -O2 $from/vdso.c", .stack = "main spin_outer spin_inner",
	  .is_busy = true },
	{ "i386_coroutine", "gcc -m32 -O2 $from/coroutine.c" WITH_CHAIN,
	  .stack = "coroutine_entry " CHAIN },
	{ "i386_signal_handlers", "gcc -m32 -O2 $from/faults.c" WITH_CHAIN,
	  .stack = "main faulting_caller faults_at_once first_handler second_handler " CHAIN },
	{ "assembly", "gcc -O2 $from/assembly.c" WITH_CHAIN, .argument = "rules",
	  .stack = "main by_expression by_register without_cfi " CHAIN },
	{ "lost_caller", "gcc -O2 $from/assembly.c" WITH_CHAIN, .argument = "lost",
	  .stack = "never_established " CHAIN, .forbidden = "main",
	  .truncation = "[truncated: no unwind information]" },
	{ "generated_code", "gcc -O2 $from/assembly.c" WITH_CHAIN, .argument = "framed",
	  .stack = "main run_generated unknown " CHAIN },
	{ "generated_code_without_frame_pointer", "gcc -O0 $from/assembly.c" WITH_CHAIN,
	  .argument = "bare", .stack = "main run_generated unknown " CHAIN },
#endif
};

static struct child start(const struct kind *kind)
{
	bool is_go = strstr(kind->build, "go build");

	run_ok("from=$SOURCE/tests/unwind/targets; rm -f target; %s %s", kind->build,
	       is_go ? "" : "-I$SOURCE/tests/support -pthread -o target");

	struct child target =
		target_start("exec ./target %s", kind->argument ? kind->argument : "");

	if (kind->state)
		await_threads(target.pid, kind->state, 1);
	else if (!kind->is_busy)
		await_blocked(target.pid);
	return target;
}

static void check_profile(const struct kind *kind, const char *backend, pid_t pid)
{
	const char *folded = run_ok("$WALLPROF -b %s -f folded -s 1 -n %d %d | tee folded", backend,
				    kind->is_busy ? 200 : 5, pid);

	assert_stack(folded, kind->stack);
	if (kind->forbidden)
		assert_no_stack(folded, kind->forbidden);
	if (kind->truncation)
		assert_contains(folded, kind->truncation);
	else
		assert_lacks(kind->excuse ? run_ok("grep -v '%s' folded", kind->excuse) : folded,
			     "[truncated");
}

static void is_unwound(void **state)
{
	const struct kind *kind = *state;
	struct child target = start(kind);

	check_profile(kind, "libdw", target.pid);
	check_profile(kind, "libunwind", target.pid);
	if (kind->state)
		await_threads(target.pid, kind->state, 1);
	child_kill(&target);
}

/* Enough samples to land on every instruction, and to ask for a copy just as the last one ends. */
TEST(sampling_flat_out_truncates_nothing)
{
	const struct kind kind = { .build = "gcc -O0 $from/busy.c", .is_busy = true };
	struct child target = start(&kind);

	assert_lacks(run_ok("for backend in libdw libunwind; do "
			    "$WALLPROF -b $backend -f folded -s 0 -d 1 %d; done",
			    target.pid),
		     "[truncated");
	child_kill(&target);
}

/* Its joiner frees or reuses a thread's stack while the thread is still on its way out. */
TEST(an_ending_thread_is_not_read_from_a_stack_that_it_has_lost)
{
	const struct kind kind = { .build = "gcc -O2 $from/births.c", .is_busy = true };
	struct child target = start(&kind);

	assert_no_stack(run_ok("$WALLPROF -f folded -s 1 -n 2000 %d", target.pid),
			"truncated start_thread");
	child_kill(&target);
}

/* The goroutine's stack changes as it runs, so only a stopped process shows all of these. */
TEST(go_switches_lead_back_to_the_goroutine)
{
#ifndef __x86_64__
	skip();
#endif
	const struct kind kind = { .build = GO " $from/busy.go", .is_busy = true };
	struct child target = start(&kind);
	bool has_switch = false;

	for (int i = 0; i < 20 || !has_switch; i++) {
		/* A thread in the very act of switching may have no frame but its leaf. */
		const char *folded =
			run_ok("kill -STOP %1$d; $WALLPROF -f folded -n 1 %1$d | "
			       "grep -v 'switching stacks\\|];[^;]*$'; kill -CONT %1$d",
			       target.pid);

		assert_lacks(folded, "[truncated");
		has_switch |= folded_samples(folded, "runtime.goexit runtime.systemstack") > 0;
		assert_in_range(i, 0, 1000);
	}
	child_kill(&target);
}

int main(int argc, char **argv)
{
	struct CMUnitTest tests[] = {
		[ARRAY_SIZE(kinds)] = cmocka_unit_test(go_switches_lead_back_to_the_goroutine),
		cmocka_unit_test(sampling_flat_out_truncates_nothing),
		cmocka_unit_test(an_ending_thread_is_not_read_from_a_stack_that_it_has_lost),
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		tests[i] = (struct CMUnitTest){ .name = kinds[i].name,
						.test_func = is_unwound,
						.initial_state = (void *)&kinds[i] };
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
