#include "scopes.h"

#include "base/containers.h"

enum {
	MAX_INLINING = 256, /* The compilers stop at 15 levels, or at 100 where they are forced. */
	MAX_LOOP_INSTRUCTIONS = 256,
	MAX_LOOP_POINTS = 32,
};

struct scope {
	uint64_t method;
	uint32_t bci;
};

/* Outermost first. */
struct chain {
	uint32_t length;
	struct scope scopes[MAX_INLINING];
};

static void set_method_alone(struct chain *chain, const struct blob *blob)
{
	chain->length = 1;
	chain->scopes[0] = (struct scope){ blob->method, NO_BCI };
}

/* A scope is three numbers: where its caller's lies, its method's index, and its bci plus 1. */
static void read_chain(const struct vm *vm, const struct blob *blob, size_t point,
		       struct chain *chain)
{
	struct scope inward[MAX_INLINING];
	uint32_t at = point < arrlenu(blob->points) ? (uint32_t)blob->points[point].scope : 0;
	uint32_t count = 0;

	while (at && count < MAX_INLINING) {
		struct stream stream = { vm, blob->scopes + at, false };

		at = stream_unsigned(&stream);
		uint64_t index = stream_unsigned(&stream) - 1, bci = stream_unsigned(&stream);
		inward[count++] = (struct scope){
			vm_word(vm, blob->metadata + index * sizeof(uint64_t)),
			/* At -1 a synchronized method takes its lock. */
			(uint32_t)(bci ? bci - 1 : 0),
		};
	}
	if (at || !count || inward[count - 1].method != blob->method) {
		set_method_alone(chain, blob);
		return;
	}
	chain->length = count;
	for (uint32_t i = 0; i < count; i++)
		chain->scopes[i] = inward[count - 1 - i];
}

/* Cuts a chain down to what it has in common with that of a point. */
static void narrow_chain(const struct vm *vm, const struct blob *blob, size_t point,
			 struct chain *chain)
{
	struct chain other;
	uint32_t length = 0;

	read_chain(vm, blob, point, &other);
	while (length < MIN(chain->length, other.length) &&
	       chain->scopes[length].method == other.scopes[length].method) {
		struct scope *scope = &chain->scopes[length];

		if (scope->bci != other.scopes[length++].bci) {
			scope->bci = NO_BCI;
			break;
		}
	}
	chain->length = length;
}

static bool has_poll(struct scopes *scopes, struct blob *blob, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		if (code_reader_at(scopes->reader, &blob->instructions, blob_point_pc(blob, i))
			    ->is_poll)
			return true;
	return false;
}

/* All of a loop belongs to the method in which it was written, and that is where it polls. */
static bool read_loop_chain(struct scopes *scopes, struct blob *blob, uint64_t pc,
			    struct chain *chain)
{
	uint64_t at = pc;

	for (int i = 0; i < MAX_LOOP_INSTRUCTIONS && blob_contains(blob, at); i++) {
		struct instruction next =
			code_reader_at(scopes->reader, &blob->instructions, at)->instruction;

		if (next.flow == FLOW_RETURN || next.flow == FLOW_TRAP || next.flow == FLOW_INVALID)
			break;
		at += next.size;
		if (!instruction_has_target(&next) || next.target > pc ||
		    !blob_contains(blob, next.target))
			continue;

		size_t first = blob_next_point(blob, next.target), end = blob_next_point(blob, at);
		if (end - first > MAX_LOOP_POINTS)
			break;
		if (!has_poll(scopes, blob, first, end))
			continue;
		read_chain(scopes->methods->vm, blob, first, chain);
		while (++first < end)
			narrow_chain(scopes->methods->vm, blob, first, chain);
		return true;
	}
	return false;
}

static void estimate_chain(struct scopes *scopes, struct blob *blob, uint64_t pc, uint64_t reached,
			   struct chain *chain)
{
	const struct vm *vm = scopes->methods->vm;
	size_t next = blob_next_point(blob, pc + 1);
	struct chain loop;

	/* A point that is no safepoint describes the code that leads up to it. */
	read_chain(vm, blob, next, chain);
	if (vm->flags[FLAG_DENSE_POINTS])
		return;
	narrow_chain(vm, blob, next - 1, chain);
	/* A slow path is laid out far from where it belongs, between strangers. */
	narrow_chain(vm, blob, reached ? blob_next_point(blob, reached) : SIZE_MAX, chain);
	if (read_loop_chain(scopes, blob, pc, &loop) && loop.length >= chain->length)
		*chain = loop;
}

static const frame_id *add_site(struct scopes *scopes, struct blob *blob, uint64_t key,
				const struct chain *chain)
{
	struct site site = { .key = key };
	struct method method;

	for (uint32_t i = chain->length; i--;) {
		if (!methods_find(scopes->methods, chain->scopes[i].method, &method)) {
			arrfree(site.frames);
			return NULL;
		}
		arrput(site.frames, methods_frame(scopes->methods, &method, chain->scopes[i].bci));
	}
	hmputs(blob->sites, site);
	return site.frames;
}

const frame_id *scopes_at_safepoint(struct scopes *scopes, struct blob *blob, uint64_t pc)
{
	const struct site *site = hmgetp_null(blob->sites, pc);
	struct chain chain;

	if (site)
		return site->frames;
	read_chain(scopes->methods->vm, blob, blob_next_point(blob, pc), &chain);
	return add_site(scopes, blob, pc, &chain);
}

const frame_id *scopes_near(struct scopes *scopes, struct blob *blob, uint64_t pc, uint64_t reached)
{
	/* The instruction after a call is not part of it, though both have one address. */
	uint64_t key = ~pc;
	const struct site *site = hmgetp_null(blob->sites, key);
	struct chain chain;

	if (site)
		return site->frames;
	if (arrlen(blob->points))
		estimate_chain(scopes, blob, pc, reached, &chain);
	else
		set_method_alone(&chain, blob);
	return add_site(scopes, blob, key, &chain);
}
