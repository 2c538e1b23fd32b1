#include "module.h"

#include "base/containers.h"
#include "mapped_file.h"
#include "target/target.h"

#include <elf.h>
#include <lzma.h>
#include <string.h>

/* Reading a mapping of mere data could wake a device or a disk, or wait on a hung server. */
static bool may_start_module(const struct maps *maps, const struct mapping *first)
{
	const struct mapping *next = first == &arrlast(maps->mappings) ? NULL : first + 1;

	if (first->inaccessible || (mapping_has_file(first) && first->file_offset != 0))
		return false;
	return first->executable || (mapping_has_file(first) && !first->shared && next &&
				     (next->executable || mapping_same_file(next, first)));
}

static bool take_layout(int fd, void *layout)
{
	return elf_layout_read_file(layout, fd);
}

static bool read_layout(struct target *target, const struct mapping *first,
			const uint8_t head[ELF_HEAD_SIZE], struct elf_layout *layout)
{
	if (elf_layout_parse(layout, head, ELF_HEAD_SIZE))
		return true;
	if (memcmp(head, ELFMAG, SELFMAG) != 0 || !mapping_has_file(first))
		return false;

	/* patchelf and BOLT move the program headers far into the file. */
	CLEANUP(root_close) struct root root = root_open(target->proc_fd);
	return mapped_file_open(target, first, &root, take_layout, layout);
}

static bool is_main_program(const struct module *module, const struct target *target)
{
	return module_overlaps(module, target->entry, target->entry + 1);
}

/*
 * Checks that each segment is where the bias puts it, and picks the module's file. That rules out
 * an ELF file that is mapped as data, and the later segments of a small file from lld or mold,
 * which all map its first page. Segments that were moved onto anonymous or huge pages pass.
 */
static bool match_segments(struct module *module, const struct target *target,
			   const struct maps *maps, const struct mapping *first)
{
	/* gdb leaves the mappings that it does not dump without permissions. */
	bool knows_permissions = target_is_live(target);

	/* Then only their order tells those later segments from the first. */
	if (!knows_permissions && first != maps->mappings && mapping_has_file(first) &&
	    mapping_same_file(first - 1, first) && first[-1].file_offset == 0)
		return false;

	bool has_own_code = false, has_own_data = false;
	module->file = first;
	array_for_each(load, module->layout.loads) {
		uint64_t address = module->bias + load->file_vaddr;
		const struct mapping *mapping = maps_find(maps, address);

		if (!load->file_size)
			continue;
		if (load->executable && (!mapping || (knows_permissions && !mapping->executable)))
			return false;
		if (mapping && mapping_same_file(mapping, first)) {
			has_own_code |= load->executable;
			has_own_data |= load != module->layout.loads && !load->executable;
		}
		if (!mapping || !mapping_has_file(mapping))
			continue;
		if (mapping->file_offset + (address - mapping->start) != load->file_offset) {
			if (mapping_same_file(mapping, first))
				return false;
		} else if (load->writable && !mapping_same_file(mapping, module->file) &&
			   first->executable) {
			/* The header was moved along with the code, but the data stayed. */
			module->file = mapping;
		}
	}
	/* With neither, it is a peek at a file's header that JIT code happens to follow. */
	return has_own_code || has_own_data || is_main_program(module, target);
}

struct module *module_read(struct target *target, const struct maps *maps,
			   const struct mapping *first)
{
	if (!may_start_module(maps, first))
		return NULL;

	uint8_t head[ELF_HEAD_SIZE];
	struct module *module = XCNEW(struct module);
	if (memory_read(&target->memory, first->start, head, sizeof head) &&
	    read_layout(target, first, head, &module->layout) && arrlen(module->layout.loads)) {
		const struct segment *load = &module->layout.loads[0];

		module->head_address = first->start;
		module->bias = first->start - (load->file_vaddr - load->file_offset);
		module->head =
			xmemdup(head, module->layout.identity_size, module->layout.identity_size);
		if (match_segments(module, target, maps, first))
			return module;
	}
	module_destroy(module);
	return NULL;
}

void module_destroy(struct module *module)
{
	elf_layout_deinit(&module->layout);
	free(module->head);
	free(module);
}

bool module_overlaps(const struct module *module, uint64_t start, uint64_t end)
{
	array_for_each(load, module->layout.loads) {
		uint64_t address = module->bias + load->file_vaddr;

		if (address < end && start < address + load->memory_size)
			return true;
	}
	return false;
}

/*
 * GNU ld leaves .symtab out of the build ID, so two builds that differ only in private names share
 * one. The head is thus enough only for a stripped library, as nearly all of a distribution's are.
 */
bool module_needs_stamp(const struct module *module, const struct target *target)
{
	bool head_has_build_id =
		module->layout.build_id[0] && module->layout.identity_size < ELF_HEAD_SIZE;

	/* The main program is never unloaded. */
	return mapping_has_file(module->file) && !is_main_program(module, target) &&
	       (!head_has_build_id || binary_has_private_names(module->binary));
}

struct opening {
	struct module *module;
	struct binary_set *binaries;
	struct binary_origin origin;
	bool is_core;
	bool saw_file;
};

static bool take_file(int fd, void *context)
{
	struct opening *opening = context;

	opening->saw_file = true;
	opening->module->binary =
		binary_set_add_file(opening->binaries, &opening->origin, fd,
				    opening->is_core ? MATCH_BUILD_ID : MATCH_HEAD);
	return opening->module->binary;
}

static void note_unused_file(const struct opening *opening)
{
	const char *build_id = opening->module->layout.build_id;

	profile_note(binary_set_profile(opening->binaries), "%s %s%s%s%s", opening->origin.path,
		     opening->saw_file ? "does not match the core file and was not used"
				       : "cannot be read",
		     build_id[0] ? " (the core has build ID " : "", build_id,
		     build_id[0] ? ")" : "");
}

/* Returns false if it would rather try again with fresh mappings. */
static bool add_binary(struct module *module, struct target *target, struct binary_set *binaries,
		       struct binary_key key, bool maps_are_fresh)
{
	CLEANUP(root_close) struct root root = root_open(target->proc_fd);
	AUTO_FREE char *path = mapped_file_name(target, module->file);
	struct opening opening = {
		.module = module,
		.binaries = binaries,
		.origin = { key, path[0] ? path : "[memory]", &root, module->head,
			    &module->layout },
		.is_core = !target_is_live(target),
	};

	if (mapping_has_file(module->file)) {
		if (mapped_file_open(target, module->file, &root, take_file, &opening))
			return true;
		if (!maps_are_fresh)
			return false;
		if (opening.is_core)
			note_unused_file(&opening);
	}
	module->binary =
		binary_set_add_memory(binaries, &opening.origin, &target->memory, module->bias);
	return true;
}

void module_open(struct module *module, struct target *target, struct binary_set *binaries,
		 bool maps_are_fresh)
{
	const struct mapping *file = module->file;
	struct binary_key key = {
		.device = file->device,
		.inode = file->inode,
		.identity = lzma_crc64(module->head, module->layout.identity_size, 0),
	};

	if (mapping_has_file(file)) {
		key.stamp = module->stamp = mapped_file_stamp(target, file);

		enum presence presence = mapped_file_presence(target, file);
		if (presence == PRESENCE_OTHER || (presence == PRESENCE_UNKNOWN && !maps_are_fresh))
			return;
	}
	module->binary = binary_set_find(binaries, key);
	module->is_open =
		module->binary || add_binary(module, target, binaries, key, maps_are_fresh);
}
