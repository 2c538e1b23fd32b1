#include "witness.h"

#include "base/containers.h"
#include "mapped_file.h"
#include "target/target.h"

#include <string.h>
#include <sys/uio.h>

/* As many heads as most rounds need, in a buffer that fits on the stack. */
enum { HEADS_PER_READ = 16 };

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

/*
 * A look after the samples cannot show that a library did not take another's place since. So one
 * that is new, or that lies where libraries come and go, must have been seen just before them too.
 */
static bool may_be_newer_than_samples(const struct witness *witness, const struct module *module,
				      const struct maps *earlier)
{
	const struct mapping *before =
		earlier ? maps_find(earlier, module->file->start) : module->file;

	return !before || !mapping_same_file(before, module->file) ||
	       (!witness->is_retake &&
		module_overlaps(module, witness->contested_start, witness->contested_end));
}

enum verdict witness_judge(struct witness *witness, struct target *target,
			   const struct maps *earlier)
{
	enum verdict verdict = VERDICT_HELD;

	array_for_each(module, witness->used) {
		if (may_be_newer_than_samples(witness, *module, earlier))
			verdict = VERDICT_UNSURE;
		(*module)->is_used = false;
	}
	for (size_t i = 0; i < arrlenu(witness->used); i += HEADS_PER_READ)
		if (!are_in_place(witness, target, i))
			verdict = VERDICT_GONE;
	array_clear(witness->used);
	witness->is_retake = verdict != VERDICT_HELD;
	return verdict;
}
