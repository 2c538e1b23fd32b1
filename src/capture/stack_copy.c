#include "stack_copy.h"

#include "base/containers.h"

#include <string.h>

enum {
	PAGE = 4096,
	/* Most walks that leave the first copy end within this much more. */
	FIRST_WINDOW = 2 * PAGE,
	/* Windows double along a deep stack, up to a size that still copies in about 50 µs. */
	LARGEST_WINDOW = 512 * 1024,
	/* Far above any real stack. They bound the work that a corrupt one can cause. */
	MOST_WINDOWS = 1024,
	MOST_BYTES = 256 * 1024 * 1024,
	/* A thread's usual stack. Copying it all takes about a millisecond. */
	MOST_PLANNED_BYTES = 8 * 1024 * 1024,
	/* With this many, nothing in the far stack is worth trusting. */
	MOST_RESTLESS_WORDS = 64,
	/* A few frames' worth. */
	CALM_SIZE = 512,
};

void windows_add(struct windows *windows, struct memory *source, uint64_t address, size_t size)
{
	struct window window = { .address = address, .offset = arrlenu(windows->bytes) };

	window.size = source->read(source, address, arraddnptr(windows->bytes, size), size);
	arrsetlen(windows->bytes, window.offset + window.size);
	if (window.size)
		arrput(windows->list, window);
}

void windows_plan(struct windows *windows, const struct window *wanted)
{
	array_for_each(range, wanted) {
		struct window window = { range->address, range->size, arrlenu(windows->bytes),
					 false };

		if (window.offset + window.size > MOST_PLANNED_BYTES)
			break;
		/* So that no page faults while a thread waits for us. */
		memset(arraddnptr(windows->bytes, window.size), 0, window.size);
		arrput(windows->list, window);
	}
}

void windows_fill(struct windows *windows, struct memory *source)
{
	array_for_each(window, windows->list)
		window->size = source->read(source, window->address,
					    windows->bytes + window->offset, window->size);
}

void windows_clear(struct windows *windows)
{
	array_clear(windows->list);
	array_clear(windows->bytes);
}

void windows_deinit(struct windows *windows)
{
	arrfree(windows->list);
	arrfree(windows->bytes);
}

static bool covers(uint64_t start, size_t length, uint64_t address, size_t size)
{
	return address >= start && size <= length && address - start <= length - size;
}

/* Newest first, since a walk moves on and seldom returns. */
static const uint8_t *windows_find(struct windows *windows, uint64_t address, size_t size)
{
	for (ptrdiff_t i = arrlen(windows->list); i--;) {
		struct window *window = &windows->list[i];

		if (covers(window->address, window->size, address, size)) {
			window->used = true;
			return windows->bytes + window->offset + (address - window->address);
		}
	}
	return NULL;
}

static const uint8_t *open_window(struct stack_copy *copy, uint64_t address, size_t size)
{
	struct windows *far = &copy->far;
	uint64_t start = address - address % PAGE;
	size_t length = FIRST_WINDOW;

	if (arrlen(far->list) >= MOST_WINDOWS || arrlen(far->bytes) >= MOST_BYTES ||
	    size > LARGEST_WINDOW)
		return NULL;
	if (arrlen(far->list)) {
		struct window last = arrlast(far->list);

		if (start - last.address <= last.size + PAGE)
			length = MIN(2 * last.size, LARGEST_WINDOW);
	}
	windows_add(far, copy->source, start, MAX(length, address - start + size));
	return windows_find(far, address, size);
}

/* Whether the locals above a word stayed as they were, too. */
static bool is_calm(struct stack_copy *copy, uint64_t address)
{
	for (size_t size = CALM_SIZE; size; size /= 2) {
		const uint8_t *before = windows_find(&copy->witness->before, address, size);
		const uint8_t *now = windows_find(&copy->far, address, size);

		if (before && now)
			return !memcmp(before, now, size);
	}
	return false;
}

/* Whether bytes that were read after the snapshot were the same at its moment. */
static bool witness_vouches(struct stack_copy *copy, uint64_t address, const uint8_t *now,
			    size_t size)
{
	struct witness *witness = copy->witness;

	if (arrlen(witness->restless) >= MOST_RESTLESS_WORDS)
		return false;
	array_for_each(restless, witness->restless)
		if (*restless - address < size)
			return false;

	const uint8_t *before = windows_find(&witness->before, address, size);
	/* The walk goes on, to learn which windows the next snapshot needs. */
	if (!before)
		return copy->unvouched = true;
	for (size_t i = 0; i < size; i++) {
		if (before[i] != now[i]) {
			arrput(witness->restless, address + i);
			return false;
		}
	}
	return !witness->restless || is_calm(copy, address);
}

static const uint8_t *find_far(struct stack_copy *copy, uint64_t address, size_t size)
{
	const uint8_t *exact = copy->exact ? windows_find(copy->exact, address, size) : NULL;

	if (exact || copy->sealed)
		return exact;
	/* Just below sp lies the red zone, which a running thread overwrites at once. */
	if (copy->witness && address < copy->address && copy->address - address <= PAGE)
		return NULL;

	const uint8_t *now = windows_find(&copy->far, address, size);
	if (!now)
		now = open_window(copy, address, size);
	return now && (!copy->witness || witness_vouches(copy, address, now, size)) ? now : NULL;
}

static size_t read_copy(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	struct stack_copy *copy = (struct stack_copy *)memory;
	const uint8_t *bytes = covers(copy->address, copy->top_size, address, size)
				       ? copy->top + (address - copy->address)
				       : find_far(copy, address, size);

	if (!bytes)
		return 0;
	if (address - copy->address < LARGEST_WINDOW)
		copy->read_end = MAX(copy->read_end, address + size);
	memcpy(buffer, bytes, size);
	return size;
}

void stack_copy_reset(struct stack_copy *copy, struct memory *source, uint64_t address,
		      const uint8_t *top, size_t top_size, struct witness *witness)
{
	windows_clear(&copy->far);
	*copy = (struct stack_copy){
		.memory.read = read_copy,
		.source = source,
		.address = address,
		.top = top,
		.top_size = top_size,
		.far = copy->far,
		.witness = witness,
		.read_end = address,
	};
}

void stack_copy_list_far(const struct stack_copy *copy, struct window **list)
{
	if (copy->exact)
		array_for_each(window, copy->exact->list)
			if (window->used)
				arrput(*list, *window);
	array_for_each(window, copy->far.list)
		arrput(*list, *window);
}
