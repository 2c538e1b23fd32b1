#include "target/address_space.h"

#include "base/containers.h"
#include "mapped_file.h"
#include "module.h"
#include "refresh.h"
#include "target/target.h"

#include <string.h>
#include <sys/uio.h>

enum {
	/* A module has about five mappings, and more where it changed some pages' protection. */
	MAX_MODULE_MAPPINGS = 64,
	/* As many heads as most rounds need, in a buffer that fits on the stack. */
	HEADS_PER_READ = 16,
};

/* What is known of one mapping. */
struct slot {
	struct module *starts; /* The module whose header begins it. */
	struct module *owner;  /* The module that it belongs to. */
	uint64_t bias;	       /* The owner's, unless it is a second view of the owner's code. */
	bool knows_starts, knows_owner;
};

/* One reading of the mappings, and what has been learned from it. */
struct view {
	struct maps maps;
	struct slot *slots;	 /* One for each mapping. */
	struct module **modules; /* An stb_ds vector. */
};

struct address_space {
	struct target *target;
	struct binary_set *binaries;
	struct view view;
	struct view *retired; /* An stb_ds vector of those replaced since the last confirmation. */
	struct module **used; /* An stb_ds vector of those located since then. */
	struct refresh refresh;
	uint64_t generation;
};

static bool is_live(const struct address_space *space)
{
	return space->target->proc_fd >= 0;
}

static void view_deinit(struct view *view)
{
	array_for_each(module, view->modules)
		module_destroy(*module);
	arrfree(view->modules);
	free(view->slots);
	maps_deinit(&view->maps);
}

static void replace_view(struct address_space *space, struct maps maps)
{
	arrput(space->retired, space->view);
	space->view = (struct view){ maps, XCNEWVEC(struct slot, arrlenu(maps.mappings)), NULL };
	space->generation++;
}

/* With `forget`, modules are looked at anew even if the mappings read the same. */
static void read_mappings(struct address_space *space, bool forget)
{
	struct maps maps = refresh_read(&space->refresh, space->target->proc_fd, &space->view.maps);

	if (arrlen(maps.mappings) && (forget || !maps_equal(&maps, &space->view.maps)))
		replace_view(space, maps);
	else
		maps_deinit(&maps);
}

static struct address_space *space_create(struct target *target, struct binary_set *binaries)
{
	struct address_space *space = XCNEW(struct address_space);

	space->target = target;
	space->binaries = binaries;
	return space;
}

struct address_space *address_space_create(struct target *target, struct binary_set *binaries)
{
	struct address_space *space = space_create(target, binaries);

	read_mappings(space, true);
	return space;
}

struct address_space *address_space_create_fixed(struct target *target, struct binary_set *binaries,
						 const struct mapping *mappings, size_t count)
{
	struct address_space *space = space_create(target, binaries);

	replace_view(space, maps_copy(mappings, count));
	return space;
}

static void release_retired(struct address_space *space)
{
	array_for_each(view, space->retired)
		view_deinit(view);
	array_clear(space->retired);
}

void address_space_destroy(struct address_space *space)
{
	if (!space)
		return;
	release_retired(space);
	arrfree(space->retired);
	arrfree(space->used);
	view_deinit(&space->view);
	free(space);
}

static struct module *module_starting(struct address_space *space, size_t index)
{
	struct view *view = &space->view;
	const struct mapping *mapping = &view->maps.mappings[index];
	struct slot *slot = &view->slots[index];

	if (!slot->knows_starts && module_may_start(mapping)) {
		slot->starts = module_read(space->target, &view->maps, mapping);
		if (slot->starts)
			arrput(view->modules, slot->starts);
	}
	slot->knows_starts = true;
	return slot->starts;
}

/* V8 maps its built-in functions a second time, next to the code that it compiles. */
static void find_original(struct address_space *space, const struct mapping *copy,
			  struct slot *slot)
{
	const struct mapping *mappings = space->view.maps.mappings;

	for (size_t i = 0; i < arrlenu(mappings); i++) {
		struct module *module =
			mapping_same_file(&mappings[i], copy) ? module_starting(space, i) : NULL;

		if (!module)
			continue;
		array_for_each(load, module->layout.loads) {
			if (load->executable &&
			    copy->file_offset < load->file_offset + load->file_size &&
			    load->file_offset < copy->file_offset + (copy->end - copy->start)) {
				slot->owner = module;
				slot->bias = copy->start - copy->file_offset -
					     (load->file_vaddr - load->file_offset);
				return;
			}
		}
	}
}

/* A module's .bss, and code moved onto huge pages, name no file: only their place tells. */
static void find_owner(struct address_space *space, size_t index)
{
	const struct mapping *mapping = &space->view.maps.mappings[index];
	struct slot *slot = &space->view.slots[index];

	slot->knows_owner = true;
	for (size_t back = 0; back <= MIN(index, MAX_MODULE_MAPPINGS); back++) {
		struct module *module = module_starting(space, index - back);

		if (module && module_overlaps(module, mapping->start, mapping->end)) {
			slot->owner = module;
			slot->bias = module->bias;
			return;
		}
	}
	if (mapping->executable && !mapping->shared && mapping_has_file(mapping))
		find_original(space, mapping, slot);
}

/* Resolves an address by the mappings as last read. Returns false if those must be read again. */
static bool resolve(struct address_space *space, uint64_t address, bool maps_are_fresh,
		    struct location *location)
{
	*location = (struct location){ .mapping = maps_find(&space->view.maps, address) };
	if (!location->mapping)
		return true;

	size_t index = (size_t)(location->mapping - space->view.maps.mappings);
	const struct slot *slot = &space->view.slots[index];
	if (!slot->knows_owner)
		find_owner(space, index);

	struct module *module = slot->owner;
	uint64_t file_vaddr = address - slot->bias;
	/* The kernel merges .bss with whatever anonymous memory follows it. */
	if (!module ||
	    !module_overlaps(module, module->bias + file_vaddr, module->bias + file_vaddr + 1))
		return true;
	if (!module->is_open)
		module_open(module, space->target, space->binaries, maps_are_fresh);
	if (!module->binary)
		return module->is_open;

	if (!module->is_used)
		arrput(space->used, module);
	module->is_used = true;
	location->binary = module->binary;
	location->file_vaddr = file_vaddr;
	return true;
}

/* Whether to read the mappings again for an address that is in no binary. */
static bool doubts(struct address_space *space, uint64_t address, const struct mapping *mapping)
{
	bool was_void = !mapping || mapping->inaccessible;
	uint8_t byte;

	/* Most garbage is still nowhere, which one read shows. */
	if (was_void && !memory_read(&space->target->memory, address, &byte, 1))
		return false;
	return refresh_is_due(&space->refresh, space->target->proc_fd, was_void);
}

bool address_space_locate(struct address_space *space, uint64_t address, struct location *location)
{
	if (!resolve(space, address, !is_live(space), location) ||
	    (!location->binary && is_live(space) && doubts(space, address, location->mapping))) {
		read_mappings(space, false);
		resolve(space, address, true, location);
	}
	return location->mapping;
}

static bool heads_are_in_place(struct target *target, struct module *const *modules, size_t count)
{
	uint8_t heads[HEADS_PER_READ * ELF_HEAD_SIZE];
	struct iovec remote[HEADS_PER_READ], local = { heads, 0 };

	for (size_t i = 0; i < count; i++) {
		remote[i] = (struct iovec){ (void *)modules[i]->head_address,
					    modules[i]->layout.identity_size };
		local.iov_len += remote[i].iov_len;
	}
	/* Where a sandbox refuses the call, the target's own reader has another way. */
	bool is_read = process_vm_readv(target->reader_tid, &local, 1, remote, count, 0) ==
		       (ssize_t)local.iov_len;
	for (size_t i = 0, at = 0; i < count; at += remote[i++].iov_len)
		if ((!is_read && !memory_read(&target->memory, modules[i]->head_address, heads + at,
					      remote[i].iov_len)) ||
		    memcmp(heads + at, modules[i]->head, remote[i].iov_len) != 0)
			return false;
	return true;
}

static bool used_are_in_place(const struct address_space *space)
{
	size_t count = arrlenu(space->used);

	for (size_t i = 0; i < count; i += HEADS_PER_READ)
		if (!heads_are_in_place(space->target, space->used + i,
					MIN(count - i, HEADS_PER_READ)))
			return false;
	array_for_each(module, space->used)
		if (module_needs_stamp(*module, space->target) &&
		    mapped_file_stamp(space->target, (*module)->file) != (*module)->stamp)
			return false;
	return true;
}

bool address_space_confirm(struct address_space *space)
{
	bool confirmed = !is_live(space) || used_are_in_place(space);

	array_for_each(module, space->used)
		(*module)->is_used = false;
	array_clear(space->used);
	if (!confirmed)
		read_mappings(space, true);
	release_retired(space);
	space->refresh.looked_ns = 0;
	return confirmed;
}

uint64_t address_space_generation(const struct address_space *space)
{
	return space->generation;
}

const struct mapping *address_space_mappings(const struct address_space *space, size_t *count)
{
	*count = arrlenu(space->view.maps.mappings);
	return space->view.maps.mappings;
}
