/*
 * A thread's Python frames. From 3.11 one call of the native evaluation loop runs a whole group of
 * them, and keeps a record on the native stack: a cframe in 3.11 and 3.12, then a shim frame. That
 * record's address is the group's anchor, and needs no symbols to find.
 */
#include "base/containers.h"
#include "python.h"

enum {
	/* 16 times Python's default limit, and as many as can be read during a short stop. */
	MAX_DEPTH = 16384,
	/* Owners from this one on mark shims. */
	OWNER_NATIVE_STACK = 3,
	/* From 3.14 the pointer to the code has flags in these bits. */
	REFERENCE_TAGS = 3,
};

struct reader {
	const struct python *python;
	struct python_frame **frames;
	size_t anchored; /* How many of them have an anchor. */
	size_t steps;
};

static bool has_cframes(const struct python *python)
{
	return python->layout.cframe.previous;
}

bool python_has_frames(const struct python *python, uint64_t state)
{
	uint64_t top = python_word(python, state + python->layout.thread.frame);

	if (top && has_cframes(python))
		return python_word(python, top + python->layout.cframe.previous);
	return top;
}

static void anchor_group(struct reader *reader, uint64_t anchor)
{
	for (; reader->anchored < arrlenu(*reader->frames); reader->anchored++)
		(*reader->frames)[reader->anchored].anchor = anchor;
}

static bool add_frame(struct reader *reader, uint64_t address)
{
	const struct python *python = reader->python;
	const struct python_layout *layout = &python->layout;
	struct python_frame frame = {
		.address = address,
		.code = python_word(python, address + layout->frame.code) &
			~(uint64_t)REFERENCE_TAGS,
		.instruction = python_uint(python, address + layout->frame.instruction,
					   layout->minor < 11 ? sizeof(int32_t) : sizeof(uint64_t)),
	};

	if (layout->minor < 11 && !python_is(python, address, python->types.frame))
		return false;
	if (!python_is(python, frame.code, python->types.code))
		return false;
	arrput(*reader->frames, frame);
	return true;
}

/* Reads from the frame at `address` up to the one at `stop`, which is left out. */
static enum chain_end read_frames(struct reader *reader, uint64_t address, uint64_t stop)
{
	const struct python *python = reader->python;
	const struct python_layout *layout = &python->layout;

	for (; address != stop; address = python_word(python, address + layout->frame.previous)) {
		bool is_shim =
			layout->minor >= 12 &&
			python_uint(python, address + layout->frame.owner, 1) >= OWNER_NATIVE_STACK;

		if (++reader->steps > MAX_DEPTH)
			return CHAIN_TOO_DEEP;
		if (!is_shim && !add_frame(reader, address))
			return CHAIN_BROKEN;
		if (is_shim && !has_cframes(python))
			anchor_group(reader, address);
	}
	return CHAIN_COMPLETE;
}

static enum chain_end read_cframes(struct reader *reader, uint64_t innermost)
{
	const struct python *python = reader->python;
	uint64_t current = python->layout.cframe.current_frame;
	uint64_t cframe = innermost, previous;

	for (; (previous = python_word(python, cframe + python->layout.cframe.previous));
	     cframe = previous) {
		enum chain_end end = read_frames(reader, python_word(python, cframe + current),
						 python_word(python, previous + current));

		/* A call that is just starting has linked its cframe, but not yet filled it. */
		if (end == CHAIN_BROKEN && cframe == innermost)
			array_clear(*reader->frames);
		else if (end != CHAIN_COMPLETE)
			return end;
		anchor_group(reader, cframe);
		if (++reader->steps > MAX_DEPTH)
			return CHAIN_TOO_DEEP;
	}
	return CHAIN_COMPLETE;
}

/* A frame that is being pushed can be current before its link is set, and then lead to itself. */
static bool runs_in_a_circle(const struct python_frame *frames)
{
	for (ptrdiff_t i = 0; i < arrlen(frames) - 1; i++)
		if (frames[i].address == arrlast(frames).address)
			return true;
	return false;
}

enum chain_end python_read_chain(const struct python *python, uint64_t state,
				 struct python_frame **frames)
{
	struct reader reader = { .python = python, .frames = frames };
	uint64_t top = python_word(python, state + python->layout.thread.frame);

	array_clear(*frames);

	enum chain_end end =
		has_cframes(python) ? read_cframes(&reader, top) : read_frames(&reader, top, 0);
	if (end == CHAIN_TOO_DEEP && !runs_in_a_circle(*frames))
		return end;
	if (end == CHAIN_TOO_DEEP ||
	    (python->layout.minor >= 11 && reader.anchored < arrlenu(*frames)))
		end = CHAIN_BROKEN;
	/* Frames that do not lead to the root may be left over from calls that have returned. */
	if (end == CHAIN_BROKEN)
		array_clear(*frames);
	return end;
}
