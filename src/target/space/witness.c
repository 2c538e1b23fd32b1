#include "witness.h"

#include "base/clock.h"
#include "base/containers.h"
#include "mapped_file.h"
#include "target/target.h"

#include <string.h>
#include <sys/uio.h>

/* As many heads as most rounds need, in a buffer that fits on the stack. */
enum { HEADS_PER_READ = 16 };

/* While we are off the CPU for longer, a library may go and come back unseen. */
#define MAX_ABSENCE_NS (100 * NS_PER_US)
/* Waiting for a thread to stop, or on an overloaded machine, we may always be. */
enum { MAX_REFUSALS = 4 };
/* Swaps that are rarer than this are too unlikely to fall within a round to be worth retakes. */
#define CONTEST_NS NS_PER_S

void witness_add(struct witness *witness, struct module *module)
{
	if (!module->is_used)
		arrput(witness->used, module);
	module->is_used = true;
}

void witness_deinit(struct witness *witness)
{
	arrfree(witness->used);
}

static void contest(struct witness *witness, const struct module *module)
{
	const struct segment *last = &arrlast(module->layout.loads);

	witness->contested_ns = monotonic_ns();
	if (!witness->contested_end || module->head_address < witness->contested_start)
		witness->contested_start = module->head_address;
	witness->contested_end =
		MAX(witness->contested_end, module->bias + last->file_vaddr + last->memory_size);
}

/* `head` has room for the module's, and holds it already if `is_read`. */
static bool is_in_place(const struct module *module, struct target *target, uint8_t *head,
			bool is_read)
{
	size_t size = module->layout.identity_size;

	return (is_read || memory_read(&target->memory, module->head_address, head, size)) &&
	       memcmp(head, module->head, size) == 0 &&
	       (!module_needs_stamp(module, target) ||
		mapped_file_stamp(target, module->file) == module->stamp);
}

static bool are_in_place(struct witness *witness, struct target *target, size_t first)
{
	struct module *const *modules = witness->used + first;
	size_t count = MIN(arrlenu(witness->used) - first, HEADS_PER_READ);
	uint8_t heads[HEADS_PER_READ * ELF_HEAD_SIZE];
	struct iovec remote[HEADS_PER_READ] = { 0 }, local = { heads, 0 };

	for (size_t i = 0; i < count; i++) {
		remote[i] = (struct iovec){ (void *)modules[i]->head_address,
					    modules[i]->layout.identity_size };
		local.iov_len += remote[i].iov_len;
	}

	/* Where a sandbox refuses the call, the target's own reader has another way. */
	bool is_read = process_vm_readv(target->reader_tid, &local, 1, remote, count, 0) ==
		       (ssize_t)local.iov_len;
	for (size_t i = 0, at = 0; i < count; at += remote[i++].iov_len) {
		if (!is_in_place(modules[i], target, heads + at, is_read)) {
			contest(witness, modules[i]);
			return false;
		}
	}
	return true;
}

/* It counts from an arbitrary moment. */
static uint64_t time_away_ns(const struct witness *witness)
{
	return witness->contested_end ? monotonic_ns() - thread_cpu_ns() : 0;
}

/*
 * A look after the samples cannot show that a library has not taken another's place since. So one
 * that is new, or that lies where libraries come and go, must have been seen just before them too.
 */
static bool may_be_newer_than_samples(const struct witness *witness, const struct module *module,
				      const struct maps *earlier, bool was_away)
{
	const struct mapping *before =
		earlier ? maps_find(earlier, module->file->start) : module->file;

	return !before || !mapping_same_file(before, module->file) ||
	       (was_away &&
		module_overlaps(module, witness->contested_start, witness->contested_end));
}

enum verdict witness_judge(struct witness *witness, struct target *target,
			   const struct maps *earlier)
{
	if (witness->contested_end && monotonic_ns() - witness->contested_ns > CONTEST_NS)
		witness->contested_start = witness->contested_end = 0;

	enum verdict verdict = VERDICT_HELD;
	uint64_t start_away_ns = time_away_ns(witness);

	for (size_t i = 0; i < arrlenu(witness->used); i += HEADS_PER_READ)
		if (!are_in_place(witness, target, i))
			verdict = VERDICT_GONE;

	bool was_away =
		witness->refusals < MAX_REFUSALS &&
		(!witness->refusals || time_away_ns(witness) > witness->away_ns + MAX_ABSENCE_NS);
	array_for_each(module, witness->used) {
		if (verdict == VERDICT_HELD &&
		    may_be_newer_than_samples(witness, *module, earlier, was_away))
			verdict = VERDICT_UNSURE;
		(*module)->is_used = false;
	}
	array_clear(witness->used);
	witness->refusals =
		verdict == VERDICT_UNSURE ? witness->refusals + 1 : verdict == VERDICT_GONE;
	witness->away_ns = start_away_ns ?: time_away_ns(witness);
	return verdict;
}
