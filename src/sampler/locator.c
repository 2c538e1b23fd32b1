#include "sampler/locator.h"

#include "base/containers.h"
#include "runtime/runtime.h"
#include "wait/wait.h"

void locator_init(struct locator *locator, struct target *target, struct profile *profile,
		  struct unwinder *unwinder, struct locator_options options)
{
	*locator = (struct locator){
		.target = target,
		.profile = profile,
		.unwinder = unwinder,
		.runtimes = runtimes_create(target, profile, options.lines),
		.waits = wait_probe_create(target, profile),
		.kernel = options.kernel,
	};
	if (options.host)
		wait_probe_share(locator->waits, options.host);
}

void locator_deinit(struct locator *locator)
{
	wait_probe_destroy(locator->waits);
	runtimes_destroy(locator->runtimes);
	arrfree(locator->trace.frames);
}

enum unwind_end locator_walk(struct locator *locator, const struct snapshot *snapshot)
{
	const struct registers *registers = &snapshot->registers;

	/* The kernel's own workers, such as io_uring's, are threads that never enter user code. */
	if (!registers->pc && !registers->value[snapshot->arch->sp_register]) {
		array_clear(locator->trace.frames);
		return locator->trace.end = UNWIND_COMPLETE;
	}
	runtimes_walk(locator->runtimes, locator->unwinder, snapshot, &locator->trace);
	return locator->trace.end;
}

static frame_id intern_label(struct profile *profile, const char *label)
{
	struct frame_line line = { .function = profile_intern(profile, label) };

	return profile_intern_named(profile, FRAME_NATIVE, line);
}

static frame_id intern_frame(struct profile *profile, const struct backtrace_frame *frame)
{
	if (frame->named)
		return frame->named;
	if (!frame->binary)
		return intern_label(profile, "[unknown]");
	return profile_intern_address(profile, binary_profile_id(frame->binary), frame->file_vaddr);
}

/* How many frames of a complete trace, from the root, are as the memo has them. */
static ptrdiff_t count_shared(const struct backtrace *trace, const struct stack_memo *memo)
{
	ptrdiff_t depth = arrlen(trace->frames), shared = 0;

	for (; shared < MIN(depth, arrlen(memo)); shared++) {
		const struct backtrace_frame *frame = &trace->frames[depth - 1 - shared];

		if (frame->file_vaddr != memo[shared].file_vaddr ||
		    frame->binary != memo[shared].binary || frame->named != memo[shared].named)
			break;
	}
	return shared;
}

stack_id locator_stack(struct locator *locator, struct stack_memo **memo)
{
	struct profile *profile = locator->profile;
	const struct backtrace *trace = &locator->trace;
	stack_id stack = 0;
	ptrdiff_t shared = 0;

	if (trace->end != UNWIND_COMPLETE) {
		stack = profile_intern_stack(
			profile, 0,
			profile_intern_truncation(profile, unwind_end_reason(trace->end)));
		memo = NULL;
	} else if (memo) {
		shared = count_shared(trace, *memo);
		arrsetlen(*memo, (size_t)shared);
		stack = shared ? arrlast(*memo).stack : 0;
	}
	for (ptrdiff_t i = arrlen(trace->frames) - shared; i--;) {
		const struct backtrace_frame *frame = &trace->frames[i];

		stack = profile_intern_stack(profile, stack, intern_frame(profile, frame));
		if (memo)
			arrput(*memo, ((struct stack_memo){ frame->binary, frame->file_vaddr,
							    frame->named, stack }));
	}
	return stack ? stack
		     : profile_intern_stack(profile, 0, intern_label(profile, "[no user stack]"));
}

struct place locator_place(struct locator *locator, const struct snapshot *snapshot,
			   enum thread_state state, struct stack_memo **memo)
{
	struct place place = { .stack = locator_stack(locator, memo), .state = state };
	struct wait wait = { 0 };

	if (arrlen(locator->trace.frames)) {
		wait_probe_describe(locator->waits, snapshot, &locator->trace, &wait);
		runtimes_describe_wait(locator->runtimes, snapshot->tid, &snapshot->syscall, &wait);
		place.wait = profile_intern_wait(locator->profile, &wait);
	}
	if (locator->kernel)
		place.stack = wait_probe_kernel_stack(locator->waits, snapshot->tid, place.stack);
	return place;
}

bool locator_watches(struct locator *locator, pid_t tid, wait_id wait)
{
	return profile_wait(locator->profile, wait)->owner != OWNER_NONE ||
	       wait_probe_watches(locator->waits, tid);
}

wait_id locator_refresh_wait(struct locator *locator, pid_t tid, const struct syscall *syscall,
			     wait_id wait)
{
	struct wait fresh = *profile_wait(locator->profile, wait);

	if (!runtimes_describe_wait(locator->runtimes, tid, syscall, &fresh))
		wait_probe_refresh(locator->waits, tid, &fresh);
	return profile_intern_wait(locator->profile, &fresh);
}
