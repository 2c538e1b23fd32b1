#include "runtime/runtime.h"

#include "base/containers.h"
#include "base/text.h"
#include "jit/jit.h"
#include "kinds.h"

#include <string.h>

/* An image that was offered to the runtimes. It is remembered for as long as it stays mapped. */
struct offer {
	struct runtime_image image;
	struct runtime *runtime; /* NULL if none took it. */
	bool mapped;
};

struct runtimes {
	struct foreign_code foreign;
	struct runtime_host host;
	struct offer *offers;
	struct runtime **active;
	struct jit *jit;
	struct backtrace rest; /* Of a walk that was resumed. */
	uint64_t generation;   /* Of the mappings that were last searched. */
	bool searched;
};

/* An address in each binary that may hold a runtime, going by its name alone. */
static uint64_t *find_candidates(const struct target *target)
{
	size_t count;
	const struct mapping *mappings = address_space_mappings(target->space, &count);
	uint64_t *addresses = NULL;

	arrput(addresses, target->entry);
	for (size_t i = 0; i < count; i++) {
		if (!mappings[i].executable)
			continue;

		const char *name = lbasename(mappings[i].path);
		for (const struct runtime_kind *const *kind = runtime_kinds; *kind; kind++)
			if (starts_with(name, (*kind)->library))
				arrput(addresses, mappings[i].start);
	}
	return addresses;
}

static void offer_image(struct runtimes *runtimes, struct runtime_image image)
{
	struct offer offer = { .image = image, .mapped = true };

	array_for_each(known, runtimes->offers) {
		if (known->image.binary == image.binary && known->image.bias == image.bias) {
			known->mapped = true;
			return;
		}
	}
	if (!runtimes->host.memory)
		runtimes->host.memory = page_cache_create(&runtimes->host.target->memory);
	for (const struct runtime_kind *const *kind = runtime_kinds; *kind && !offer.runtime;
	     kind++)
		offer.runtime = (*kind)->attach(&runtimes->host, &image);
	arrput(runtimes->offers, offer);
}

static void destroy_runtime(struct runtime *runtime)
{
	if (runtime)
		runtime->ops->destroy(runtime);
}

static void search_mappings(struct runtimes *runtimes)
{
	const struct target *target = runtimes->host.target;
	AUTO_ARRAY uint64_t *candidates = find_candidates(target);
	struct location location;
	size_t kept = 0;

	array_for_each(offer, runtimes->offers)
		offer->mapped = false;
	array_for_each(address, candidates)
		if (address_space_locate(target->space, *address, &location) && location.binary)
			offer_image(runtimes,
				    (struct runtime_image){ location.binary,
							    *address - location.file_vaddr });

	array_clear(runtimes->active);
	array_for_each(offer, runtimes->offers) {
		if (!offer->mapped) {
			destroy_runtime(offer->runtime);
			continue;
		}
		runtimes->offers[kept++] = *offer;
		if (offer->runtime)
			arrput(runtimes->active, offer->runtime);
	}
	arrsetlen(runtimes->offers, kept);
}

/* Brings the list of runtimes up to date. Returns whether the mappings had changed. */
static bool detect(struct runtimes *runtimes)
{
	const struct address_space *space = runtimes->host.target->space;

	if (runtimes->searched && runtimes->generation == address_space_generation(space))
		return false;
	runtimes->searched = true;
	runtimes->generation = address_space_generation(space);
	search_mappings(runtimes);
	return true;
}

/* Comes before each walk and each question. */
static void refresh(struct runtimes *runtimes)
{
	if (runtimes->host.memory)
		page_cache_clear(runtimes->host.memory);
	detect(runtimes);
}

static enum foreign_step step(struct foreign_code *code, const struct snapshot *snapshot,
			      struct unwind_cursor *cursor, struct backtrace *trace)
{
	struct runtimes *runtimes = (struct runtimes *)code;

	array_for_each(runtime, runtimes->active) {
		if (!(*runtime)->ops->step)
			continue;

		enum foreign_step result = (*runtime)->ops->step(*runtime, snapshot, cursor, trace);
		if (result != FOREIGN_DECLINED)
			return result;
	}
	return FOREIGN_DECLINED;
}

struct runtimes *runtimes_create(struct target *target, struct profile *profile, bool lines)
{
	struct runtimes *runtimes = XCNEW(struct runtimes);

	runtimes->foreign.step = step;
	runtimes->host =
		(struct runtime_host){ .target = target, .profile = profile, .lines = lines };
	runtimes->jit = jit_create(&runtimes->host);
	return runtimes;
}

void runtimes_destroy(struct runtimes *runtimes)
{
	if (!runtimes)
		return;
	array_for_each(offer, runtimes->offers)
		destroy_runtime(offer->runtime);
	arrfree(runtimes->offers);
	arrfree(runtimes->active);
	arrfree(runtimes->rest.frames);
	jit_destroy(runtimes->jit);
	free(runtimes->host.memory);
	free(runtimes);
}

/* Gets past native code that cannot be unwound, such as a JNI library without unwind tables. */
static bool resume_walk(struct runtimes *runtimes, struct runtime *runtime,
			struct unwinder *unwinder, const struct snapshot *snapshot,
			struct backtrace *trace)
{
	struct snapshot older = *snapshot;

	/* What a copy lacks, another copy can have. */
	if (trace->end == UNWIND_COMPLETE || trace->end == UNWIND_TOO_DEEP ||
	    trace->end == UNWIND_UNREADABLE || !arrlen(trace->frames) || !runtime->ops->resume ||
	    arrlen(trace->frames) >= UNWIND_MAX_FRAMES ||
	    !runtime->ops->resume(runtime, snapshot, arrlast(trace->frames).sp, &older.registers))
		return false;

	struct backtrace_frame gap = {
		.sp = older.registers.value[snapshot->arch->sp_register],
		.named = runtime_unknown_frame(&runtimes->host, FRAME_NATIVE),
	};
	unwinder_walk(unwinder, runtimes->host.target->space, &older, &runtimes->foreign,
		      &runtimes->rest);
	arrput(trace->frames, gap);
	array_for_each(frame, runtimes->rest.frames)
		arrput(trace->frames, *frame);
	trace->end = runtimes->rest.end;
	return true;
}

static void walk(struct runtimes *runtimes, struct unwinder *unwinder,
		 const struct snapshot *snapshot, struct backtrace *trace)
{
	array_for_each(runtime, runtimes->active)
		if ((*runtime)->ops->begin_walk)
			(*runtime)->ops->begin_walk(*runtime, snapshot);
	unwinder_walk(unwinder, runtimes->host.target->space, snapshot,
		      arrlen(runtimes->active) ? &runtimes->foreign : NULL, trace);
	array_for_each(runtime, runtimes->active)
		while (resume_walk(runtimes, *runtime, unwinder, snapshot, trace))
			continue;
}

void runtimes_walk(struct runtimes *runtimes, struct unwinder *unwinder,
		   const struct snapshot *snapshot, struct backtrace *trace)
{
	refresh(runtimes);
	walk(runtimes, unwinder, snapshot, trace);
	/* The walk itself may be what came upon a runtime that has just been loaded. */
	if (detect(runtimes) && arrlen(runtimes->active))
		walk(runtimes, unwinder, snapshot, trace);
	array_for_each(runtime, runtimes->active)
		if ((*runtime)->ops->weave)
			(*runtime)->ops->weave(*runtime, snapshot, trace);
	jit_name_frames(runtimes->jit, snapshot, trace);
}

bool runtimes_need_stop(struct runtimes *runtimes, pid_t tid)
{
	refresh(runtimes);
	jit_catch_up(runtimes->jit);
	array_for_each(runtime, runtimes->active)
		if ((*runtime)->ops->needs_stop && (*runtime)->ops->needs_stop(*runtime, tid))
			return true;
	return false;
}

string_id runtimes_thread_name(struct runtimes *runtimes, pid_t tid)
{
	string_id name = 0;

	refresh(runtimes);
	array_for_each(runtime, runtimes->active)
		if (!name && (*runtime)->ops->thread_name)
			name = (*runtime)->ops->thread_name(*runtime, tid);
	return name;
}

bool runtimes_describe_wait(struct runtimes *runtimes, pid_t tid, const struct syscall *syscall,
			    struct wait *wait)
{
	refresh(runtimes);
	array_for_each(runtime, runtimes->active)
		if ((*runtime)->ops->describe_wait &&
		    (*runtime)->ops->describe_wait(*runtime, tid, syscall, wait))
			return true;
	return false;
}
