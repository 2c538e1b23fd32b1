/*
 * Puts Python frames in the place of the native frames that run them.
 *
 * Python frames lie on the heap, so the kernel's copy of a running thread's stack does not hold
 * them, and by the time they are read they may have changed many times. A running thread is
 * therefore stopped, unless it has been staying at one instruction, as it does during a long call
 * into C. Whatever is read of a thread that was not stopped is checked, and cut to what held still.
 */
#include "base/containers.h"
#include "base/hash.h"
#include "python.h"

#include <string.h>

enum {
	/* A torn reading of a tight loop can repeat, at worst one time in four. */
	REREADS = 8,
	/* Each sample that is spoilt for want of a stop multiplies the patience by this. */
	PATIENCE_FACTOR = 4,
	MAX_PATIENCE = 1 << 16,
	/* The return address and saved registers below a frame, which hold part of its state. */
	SAVED_BYTES = 56,
	NO_PLACE = -1,
};

/* The frames to show: `python->frames` from `first_python`, and the trace from `first_native`. */
struct weaving {
	struct python *python;
	const struct snapshot *snapshot;
	struct backtrace *trace;
	uint64_t state;
	enum chain_end end;
	ptrdiff_t first_python, first_native;
	bool lacks_leaf;
};

bool python_needs_stop(struct runtime *runtime, pid_t tid)
{
	struct python *python = (struct python *)runtime;

	return python_thread(python, tid)->calm < python->patience &&
	       python_state_of(python, tid, false);
}

static bool holds_address(const struct backtrace *trace, ptrdiff_t index, uint64_t address)
{
	if (index + 1 == arrlen(trace->frames))
		return trace->end != UNWIND_COMPLETE && address >= trace->frames[index].sp;
	return address >= trace->frames[index].sp && address < trace->frames[index + 1].sp;
}

/* The evaluation frame next above `index`; the outermost frame if there is none. */
static ptrdiff_t next_eval(const struct weaving *weaving, ptrdiff_t index)
{
	array_for_each(eval, weaving->python->evals)
		if (*eval > index)
			return *eval;
	return arrlen(weaving->trace->frames) - 1;
}

/* Those beyond the end of a truncated trace go to its last frame, and so become its callers. */
static void place_by_anchors(const struct weaving *weaving)
{
	const struct backtrace *trace = weaving->trace;
	ptrdiff_t count = arrlen(trace->frames), last = NO_PLACE, place = NO_PLACE;
	uint64_t anchor = 1; /* No frame's. */

	array_for_each(frame, weaving->python->frames) {
		if (frame->anchor != anchor) {
			anchor = frame->anchor;
			/* A chain that is too deep ends before its last anchor. */
			place = anchor ? MAX(last, 0) : next_eval(weaving, last);
			while (anchor && place < count && !holds_address(trace, place, anchor))
				place++;
			if (place == count)
				place = NO_PLACE;
			last = MAX(last, place);
		}
		frame->native = place;
	}
}

/*
 * Up to 3.10 each frame has an evaluation frame of its own. A running thread may have one more of
 * those at the leaf, for a call that is starting or ending. Any other surplus is at the root: a
 * greenlet's stack starts on top of its parent's.
 */
static void place_by_counting(const struct weaving *weaving)
{
	const struct python *python = weaving->python;
	ptrdiff_t evals = arrlen(python->evals), surplus = evals - arrlen(python->frames);
	enum snapshot_source source = weaving->snapshot->source;
	bool whole = weaving->trace->end == UNWIND_COMPLETE && weaving->end == CHAIN_COMPLETE;
	bool from_root = whole && (surplus < 0 || source == SNAPSHOT_COPIED ||
				   (surplus == 1 && source == SNAPSHOT_HELD));
	ptrdiff_t slot = from_root ? surplus : 0;

	array_for_each(frame, python->frames) {
		if (evals && slot < evals)
			frame->native = python->evals[MAX(slot, 0)];
		else
			frame->native = whole ? NO_PLACE : arrlen(weaving->trace->frames) - 1;
		slot++;
	}
}

/* How many frames, from the root, are the same in `reread`, and called from the same places. */
static ptrdiff_t common_root(const struct python *python, bool *identical)
{
	ptrdiff_t left = arrlen(python->frames), right = arrlen(python->reread), count = 0;

	while (left && right) {
		const struct python_frame *a = &python->frames[--left],
					  *b = &python->reread[--right];

		if (a->address != b->address || a->code != b->code || a->anchor != b->anchor)
			break;
		count++;
		if (a->instruction != b->instruction) {
			*identical = false;
			break;
		}
	}
	*identical &= count == arrlen(python->frames) && count == arrlen(python->reread);
	return count;
}

static bool stack_unchanged(const struct weaving *weaving, uint64_t start, uint64_t end)
{
	uint8_t then[1024], now[sizeof(then)];

	for (size_t size; start < end; start += size) {
		size = MIN(end - start, sizeof(then));
		if (!memory_read(weaving->snapshot->memory, start, then, size) ||
		    !memory_read(weaving->python->host->memory, start, now, size) ||
		    memcmp(then, now, size) != 0)
			return false;
	}
	return true;
}

/* The outermost native frame that has changed since the copy, among those that Python relies on. */
static ptrdiff_t outermost_change(const struct weaving *weaving)
{
	const struct backtrace_frame *frames = weaving->trace->frames;
	const ptrdiff_t *evals = weaving->python->evals;

	if (!arrlen(evals))
		return next_eval(weaving, NO_PLACE);
	for (ptrdiff_t i = MIN(arrlast(evals), arrlen(frames) - 2); i >= evals[0]; i--) {
		uint64_t start = i == evals[0] ? MAX(frames[i].sp - SAVED_BYTES, frames[0].sp)
					       : frames[i].sp;

		if (!stack_unchanged(weaving, start, frames[i + 1].sp))
			return i;
	}
	return NO_PLACE;
}

/* Returns whether all of a running thread's frames held still. If not, narrows what is shown. */
static bool confirm_copy(struct weaving *weaving)
{
	struct python *python = weaving->python;
	ptrdiff_t changed = outermost_change(weaving), count = arrlen(python->frames);
	ptrdiff_t steady = count;
	bool identical = true;

	for (int i = 0; i < REREADS; i++) {
		page_cache_clear(python->host->memory);
		python_read_chain(python, weaving->state, &python->reread);

		ptrdiff_t common = common_root(python, &identical);
		steady = MIN(steady, common);
		weaving->lacks_leaf |= common < arrlen(python->reread);
	}
	if (identical && changed == NO_PLACE)
		return true;

	ptrdiff_t first = count - steady;
	while (first < count && python->frames[first].native < MAX(changed, 0))
		first++;
	weaving->first_python = first;
	weaving->lacks_leaf |= first > 0;
	/* Native frames further in are from another moment than the Python frames that remain. */
	if (first < count)
		weaving->first_native = python->frames[first].native;
	else if (arrlen(python->evals))
		weaving->first_native = arrlast(python->evals);
	return false;
}

static void track_calm(struct python *python, const struct snapshot *snapshot, bool spoilt)
{
	struct python_thread *thread = python_thread(python, snapshot->tid);
	const struct python_frame *top = arrlen(python->frames) ? python->frames : NULL;
	uint64_t position = top ? hash_mix(hash_mix(top->address, top->code), top->instruction) : 0;

	if (spoilt && thread->calm >= python->patience && python->patience < MAX_PATIENCE)
		python->patience *= PATIENCE_FACTOR;
	if (spoilt || snapshot->source == SNAPSHOT_BLOCKED || position != thread->position)
		thread->calm = 0;
	else if (thread->calm < MAX_PATIENCE)
		thread->calm++;
	thread->position = position;
}

static void add_named(struct python *python, const struct backtrace_frame *native, frame_id name)
{
	struct backtrace_frame frame = { .pc = native->pc, .sp = native->sp, .named = name };
	bool is_unknown = name == python->unknown;

	if (name && !(is_unknown && arrlen(python->woven) && arrlast(python->woven).named == name))
		arrput(python->woven, frame);
}

static void merge(const struct weaving *weaving)
{
	struct python *python = weaving->python;
	struct backtrace *trace = weaving->trace;
	ptrdiff_t next = weaving->first_python, count = arrlen(python->frames), eval = 0;

	array_clear(python->woven);
	if (weaving->lacks_leaf)
		add_named(python, &trace->frames[weaving->first_native], python->unknown);
	for (ptrdiff_t i = weaving->first_native; i < arrlen(trace->frames); i++) {
		const struct backtrace_frame *native = &trace->frames[i];
		bool runs_python = false;

		if (!python_is_plumbing(python, trace, i))
			arrput(python->woven, *native);
		for (; next < count && python->frames[next].native <= i; next++) {
			if (python->frames[next].native != i)
				continue;
			add_named(python, native, python->frames[next].name);
			runs_python = true;
		}
		if (count && next == count && weaving->end == CHAIN_TOO_DEEP) {
			trace->end = UNWIND_TOO_DEEP;
			break;
		}

		while (eval < arrlen(python->evals) && python->evals[eval] < i)
			eval++;
		/* The innermost has no frame of its own while its call starts or ends. */
		if (!runs_python && eval < arrlen(python->evals) && python->evals[eval] == i &&
		    (eval > 0 || weaving->end != CHAIN_COMPLETE))
			add_named(python, native, python->unknown);
	}

	struct backtrace_frame *spare = trace->frames;
	trace->frames = python->woven;
	python->woven = spare;
}

static bool may_run_python(const struct python *python, const struct backtrace *trace)
{
	array_for_each(frame, trace->frames)
		if (frame->binary == python->binary)
			return true;
	return arrlen(trace->frames) && trace->end != UNWIND_COMPLETE;
}

void python_weave(struct runtime *runtime, const struct snapshot *snapshot, struct backtrace *trace)
{
	struct python *python = (struct python *)runtime;
	struct weaving weaving = { python, snapshot, trace, .end = CHAIN_BROKEN };

	if (!may_run_python(python, trace))
		return;
	python_find_evals(python, trace, 0);
	array_clear(python->frames);

	const struct python_state *state =
		python_state_of(python, snapshot->tid, arrlen(python->evals));
	if (state) {
		weaving.state = state->address;
		weaving.end = python_read_chain(python, state->address, &python->frames);
		python_name_frames(python);
	}
	if (python->layout.minor < 11) {
		python_find_evals(python, trace, arrlenu(python->frames));
		place_by_counting(&weaving);
	} else {
		place_by_anchors(&weaving);
	}

	bool spoilt = snapshot->source == SNAPSHOT_COPIED && arrlen(python->frames) &&
		      !confirm_copy(&weaving);
	track_calm(python, snapshot, spoilt);
	merge(&weaving);
}
