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

static stack_id intern_call(struct profile *profile, stack_id caller,
			    const struct backtrace_frame *frame)
{
	if (frame->named || !frame->binary)
		return profile_intern_stack(profile, caller,
					    frame->named ?: intern_label(profile, "[unknown]"));
	return profile_intern_call(profile, caller, binary_profile_id(frame->binary),
				   frame->file_vaddr);
}

stack_id locator_stack(struct locator *locator)
{
	struct profile *profile = locator->profile;
	const struct backtrace *trace = &locator->trace;
	stack_id stack = 0;

	if (trace->end != UNWIND_COMPLETE)
		stack = profile_intern_stack(
			profile, 0,
			profile_intern_truncation(profile, unwind_end_reason(trace->end)));
	for (ptrdiff_t i = arrlen(trace->frames); i--;)
		stack = intern_call(profile, stack, &trace->frames[i]);
	return stack ? stack
		     : profile_intern_stack(profile, 0, intern_label(profile, "[no user stack]"));
}

struct place locator_place(struct locator *locator, const struct snapshot *snapshot,
			   enum thread_state state)
{
	struct place place = { .stack = locator_stack(locator), .state = state };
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
