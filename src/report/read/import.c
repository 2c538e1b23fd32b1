#include "import.h"

#include "base/containers.h"
#include "base/text.h"
#include "bounds.h"

#include <inttypes.h>
#include <string.h>

struct import_id {
	struct import_thread key;
	uint32_t value;
};

/* The span that takes a thread's further samples of a stack. */
struct import_span {
	struct import_span_key {
		thread_id thread;
		stack_id stack;
	} key;
	ptrdiff_t value;
};

void import_init(struct import *import, struct profile *profile, struct profile_header header)
{
	*import = (struct import){ profile, .recording = (uint32_t)arrlen(profile->recordings) };
	header.is_imported = true;
	arrput(profile->recordings, header);
}

void import_deinit(struct import *import)
{
	hmfree(import->processes);
	hmfree(import->threads);
	hmfree(import->spans);
}

static process_id find_process(struct import *import, struct import_thread thread)
{
	struct import_thread key = { .pid = thread.pid, .process_name = thread.process_name };
	struct profile_process process = { .pid = thread.pid,
					   .name = thread.process_name,
					   .recording = import->recording };

	if (hmgeti(import->processes, key) < 0)
		hmput(import->processes, key, profile_add_process(import->profile, process));
	return hmget(import->processes, key);
}

static thread_id find_thread(struct import *import, struct import_thread thread)
{
	ptrdiff_t known = hmgeti(import->threads, thread);

	if (known >= 0)
		return import->threads[known].value;

	thread_id id = profile_add_thread(import->profile, find_process(import, thread), thread.tid,
					  thread.name);
	hmput(import->threads, thread, id);
	return id;
}

static void add_samples(struct import *import, struct import_span_key key, uint64_t count)
{
	struct span **spans = &import->profile->threads[key.thread].spans;

	while (count) {
		ptrdiff_t known = hmgeti(import->spans, key);
		struct span *span = known < 0 ? NULL : &(*spans)[import->spans[known].value];

		if (!span || span->samples == UINT32_MAX) {
			hmput(import->spans, key, arrlen(*spans));
			arrput(*spans, (struct span){ .place.stack = key.stack });
			import->profile->span_count++;
			span = &arrlast(*spans);
		}

		uint32_t part = (uint32_t)MIN(count, UINT32_MAX - span->samples);
		span->samples += part;
		count -= part;
	}
}

bool import_add(struct import *import, struct import_thread thread, stack_id stack, uint64_t count,
		struct error *error)
{
	if (count > MAX_TOTAL - import->total)
		return error_set(error, "too large: the limit is %" PRIu64 " samples in all",
				 MAX_TOTAL);
	if (hmlenu(import->threads) > MAX_THREADS)
		return error_set(error, "too large: the limit is %u threads", MAX_THREADS);
	import->total += count;
	if (count)
		add_samples(import, (struct import_span_key){ find_thread(import, thread), stack },
			    count);
	return true;
}

frame_id import_frame(struct profile *profile, enum frame_kind kind, struct frame_line line)
{
	if (starts_with(profile_string(profile, line.function), "[truncated"))
		kind = FRAME_TRUNCATED;
	return profile_intern_named(profile, kind, line);
}

bool import_check_stack(const struct profile *profile, size_t depth, struct error *error)
{
	if (depth > MAX_DEPTH)
		return error_set(error, "too deep: the limit is %u frames in a stack", MAX_DEPTH);
	if (hmlenu(profile->stacks) > MAX_STACK_NODES)
		return error_set(error, "too large: the limit is %u nodes in the call tree",
				 MAX_STACK_NODES);
	return true;
}
