#include "target/address_space.h"

#include "base/clock.h"
#include "base/containers.h"
#include "refresh.h"
#include "target/target.h"
#include "witness.h"

/* A module has about five mappings, and more where it changed some pages' protection. */
enum { MAX_MODULE_MAPPINGS = 64 };

/* With no sign of a change, an address is taken to be in no binary for this long. */
#define TRUST_NS NS_PER_S
/* About the time that loading a small library takes. */
#define FIRST_PATIENCE_NS (100 * NS_PER_US)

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
	uint64_t patience_ns;	 /* How long to trust that a file's code is in no module. */
};

struct address_space {
	struct target *target;
	struct binary_set *binaries;
	struct view view;
	struct view *retired; /* An stb_ds vector of those replaced since the last confirmation. */
	struct witness witness;
	struct refresh refresh;
	uint64_t generation;
	bool is_fresh; /* Locating has read the mappings since the last confirmation. */
};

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
	if (space->generation)
		arrput(space->retired, space->view);
	space->view = (struct view){ .maps = maps,
				     .slots = XCNEWVEC(struct slot, arrlenu(maps.mappings)) };
	space->generation++;
}

/* A library that was away when we looked for its header may be back in the same place. */
static void settle(struct view *view)
{
	for (size_t i = 0; i < arrlenu(view->maps.mappings); i++) {
		view->slots[i].knows_starts = view->slots[i].starts;
		view->slots[i].knows_owner = view->slots[i].owner;
	}
	view->patience_ns = MIN(2 * view->patience_ns + FIRST_PATIENCE_NS, TRUST_NS);
}

/* With `forget`, modules are looked at anew even if the mappings read the same. */
static void read_mappings(struct address_space *space, bool forget)
{
	struct maps maps = refresh_read(&space->refresh, space->target->proc_fd,
					forget ? NULL : &space->view.maps);

	if (arrlen(maps.mappings) && (forget || !maps_equal(&maps, &space->view.maps))) {
		replace_view(space, maps);
	} else {
		maps_deinit(&maps);
		settle(&space->view);
	}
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
	witness_deinit(&space->witness);
	view_deinit(&space->view);
	free(space);
}

static struct module *module_starting(struct address_space *space, size_t index)
{
	struct view *view = &space->view;
	const struct mapping *mapping = &view->maps.mappings[index];
	struct slot *slot = &view->slots[index];

	if (!slot->knows_starts) {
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
	if (mapping_is_file_code(mapping))
		find_original(space, mapping, slot);
}

/* Resolves an address by the mappings as last read. Returns false if those must be read again. */
static bool resolve(struct address_space *space, uint64_t address, struct location *location)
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
		module_open(module, space->target, space->binaries,
			    space->is_fresh || !target_is_live(space->target));
	if (!module->binary)
		return module->is_open;

	witness_add(&space->witness, module);
	location->binary = module->binary;
	location->file_vaddr = file_vaddr;
	return true;
}

/* Whether to read the mappings again for an address that is in no binary. */
static bool doubts(struct address_space *space, uint64_t address, const struct mapping *mapping)
{
	uint64_t trust_ns = TRUST_NS;
	uint8_t byte;

	if (!mapping || mapping->inaccessible) {
		/* Most garbage is still nowhere, which one read shows. */
		if (!memory_read(&space->target->memory, address, &byte, 1))
			return false;
		trust_ns = 0;
	} else if (mapping_has_file(mapping) && !mapping->shared) {
		/* A library may have been caught half loaded. */
		trust_ns = space->view.patience_ns;
	}
	return refresh_is_due(&space->refresh, space->target->proc_fd, trust_ns);
}

bool address_space_locate(struct address_space *space, uint64_t address, struct location *location)
{
	if (!resolve(space, address, location) ||
	    (!location->binary && target_is_live(space->target) &&
	     doubts(space, address, location->mapping))) {
		read_mappings(space, false);
		space->is_fresh = true;
		resolve(space, address, location);
	}
	return location->mapping;
}

bool address_space_confirm(struct address_space *space)
{
	const struct maps *earlier = arrlen(space->retired) ? &space->retired[0].maps : NULL;
	enum verdict verdict = target_is_live(space->target)
				       ? witness_judge(&space->witness, space->target, earlier)
				       : VERDICT_HELD;

	if (verdict == VERDICT_GONE)
		read_mappings(space, true);
	release_retired(space);
	space->is_fresh = false;
	space->refresh.looked_ns = 0;
	return verdict == VERDICT_HELD;
}

const struct mapping *address_space_mapping_at(const struct address_space *space, uint64_t address)
{
	return maps_find(&space->view.maps, address);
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
