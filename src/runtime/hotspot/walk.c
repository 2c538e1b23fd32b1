#include "walk.h"

#include "base/containers.h"

enum {
	/* In the frame of the stub through which C++ calls Java, from rbp. */
	ENTRY_WRAPPER = -6 * WORD,
	/* That frame holds at most 255 arguments, and the wrapper lies in its caller's. */
	MAX_ENTRY_BYTES = 4096,
	/* Java's default stack is 1 MB. */
	MAX_SEARCH_BYTES = 8 << 20,
	/* Reading beyond what a snapshot has copied is dear, so go a little at a time. */
	SEARCH_STEP_WORDS = 64,
	/* A call into the JVM may align the stack after it has set the anchor. */
	MAX_ANCHOR_DISTANCE = 64,
};

/* Where a thread last left Java code, as the JVM records it. */
struct anchor {
	uint64_t sp, pc, fp;
};

void walk_init(struct walk *walk, const struct vm *vm, struct threads *threads)
{
	frames_init(&walk->frames, vm);
	walk->threads = threads;
}

void walk_deinit(struct walk *walk)
{
	frames_deinit(&walk->frames);
}

void walk_begin(struct walk *walk)
{
	frames_begin(&walk->frames);
	walk->stage = BEFORE_JAVA;
	walk->resumed = false;
}

/* The anchor of the next run; its sp is 0 if there is none. */
static struct anchor read_anchor(struct walk *walk, const struct snapshot *snapshot)
{
	const struct vm *vm = walk->frames.vm;
	const struct layout *layout = &vm->layout;
	bool own = walk->stage == BEFORE_JAVA;
	struct memory *memory = own ? vm->host->memory : snapshot->memory;
	uint64_t base = own ? threads_find(walk->threads, snapshot->tid) : walk->wrapper;
	int64_t offset = (int64_t)(own ? layout->thread_anchor : layout->wrapper_anchor).offset;
	struct anchor anchor = {
		.sp = word_at(memory, base, offset + (int64_t)layout->anchor_sp.offset),
		.pc = word_at(memory, base, offset + (int64_t)layout->anchor_pc.offset),
		.fp = word_at(memory, base, offset + (int64_t)layout->anchor_fp.offset),
	};
	uint64_t pushed = word_at(snapshot->memory, anchor.sp, -WORD);

	if (!anchor.pc)
		anchor.pc = pushed;

	/* The thread has run on since it was copied, so the copy must bear the anchor out. */
	const struct blob *blob = code_cache_find(&walk->frames.code, anchor.pc);
	if (!blob || (own && snapshot->source == SNAPSHOT_COPIED && !blob_contains(blob, pushed)))
		anchor.sp = 0;
	return anchor;
}

/* Moves the cursor from an entry frame, whose rbp is `fp`, to the C++ that made the call. */
static bool leave_run(struct walk *walk, struct memory *stack, uint64_t sp, uint64_t fp,
		      struct unwind_cursor *cursor)
{
	if (fp - sp > MAX_ENTRY_BYTES)
		return false;

	uint64_t wrapper = word_at(stack, fp, ENTRY_WRAPPER), pc = word_at(stack, fp, WORD);
	if (wrapper - fp > MAX_ENTRY_BYTES || !pc || code_cache_contains(&walk->frames.code, pc))
		return false;
	*cursor = caller_cursor(pc, fp + 2 * (uint64_t)WORD, word_at(stack, fp, 0));
	walk->stage = BETWEEN_RUNS;
	walk->wrapper = wrapper;
	return true;
}

/* Looks for the end of a run, from `sp` up: all runs return to one address. */
static enum unwind_end find_run_end(struct walk *walk, struct memory *stack, uint64_t sp,
				    struct unwind_cursor *cursor)
{
	uint64_t words[SEARCH_STEP_WORDS];

	for (uint64_t at = sp; at - sp < MAX_SEARCH_BYTES;) {
		size_t count = stack->read(stack, at, words, sizeof words) / WORD;

		if (!count)
			return UNWIND_UNREADABLE;
		for (size_t i = 0; i < count; i++, at += WORD)
			if (words[i] == walk->frames.call_stub_return &&
			    leave_run(walk, stack, at, word_at(stack, at, -WORD), cursor))
				return UNWIND_COMPLETE;
	}
	return UNWIND_BAD_FRAME;
}

static enum foreign_step skip_run(struct walk *walk, struct memory *stack,
				  const struct registers *lost, struct unwind_cursor *cursor,
				  struct backtrace *trace)
{
	struct backtrace_frame unknown = {
		.pc = lost->pc,
		.sp = lost->value[RSP],
		.named = runtime_unknown_frame(walk->frames.vm->host, FRAME_JAVA),
	};

	trace->end = find_run_end(walk, stack, unknown.sp, cursor);
	if (trace->end != UNWIND_COMPLETE)
		return FOREIGN_ENDED;
	arrput(trace->frames, unknown);
	return FOREIGN_STEPPED;
}

/* The interpreter needs rbp, which native code that blocks need not have saved. */
static void supply_rbp(struct walk *walk, const struct snapshot *snapshot,
		       struct registers *registers)
{
	struct anchor anchor = read_anchor(walk, snapshot);

	if (anchor.sp && anchor.sp - registers->value[RSP] <= MAX_ANCHOR_DISTANCE)
		registers_set(registers, RBP, anchor.fp);
}

enum foreign_step walk_step(struct walk *walk, const struct snapshot *snapshot,
			    struct unwind_cursor *cursor, struct backtrace *trace)
{
	if (!code_cache_contains(&walk->frames.code, cursor->registers.pc))
		return FOREIGN_DECLINED;

	struct position position = { *cursor, .innermost = true };
	struct registers *registers = &position.cursor.registers;
	enum walk_stage stage = walk->stage;
	ptrdiff_t frames_before = arrlen(trace->frames);

	position.cursor.is_return_address |= walk->resumed;
	walk->resumed = false;
	if (!registers_has(registers, RBP))
		supply_rbp(walk, snapshot, registers);
	walk->stage = WITHIN_RUN;
	while (code_cache_contains(&walk->frames.code, registers->pc)) {
		if (arrlen(trace->frames) >= UNWIND_MAX_FRAMES) {
			trace->end = UNWIND_TOO_DEEP;
			return FOREIGN_ENDED;
		}
		if (registers->pc == walk->frames.call_stub_return &&
		    leave_run(walk, snapshot->memory, registers->value[RSP], registers->value[RBP],
			      cursor))
			return FOREIGN_STEPPED;
		if (!frames_step(&walk->frames, snapshot->memory, &position, trace))
			return skip_run(walk, snapshot->memory, registers, cursor, trace);
	}
	/* A stub has led to native code. If no method came before it, the run is yet to come. */
	if (arrlen(trace->frames) == frames_before)
		walk->stage = stage;
	*cursor = position.cursor;
	return FOREIGN_STEPPED;
}

bool walk_resume(struct walk *walk, const struct snapshot *snapshot, uint64_t sp,
		 struct registers *registers)
{
	if (walk->stage == WITHIN_RUN)
		return false;

	struct anchor anchor = read_anchor(walk, snapshot);
	if (anchor.sp <= sp)
		return false;
	*registers = caller_cursor(anchor.pc, anchor.sp, anchor.fp).registers;
	walk->resumed = true;
	return true;
}
