/* The life of binaries: joining the set, finding their debug files, and release. */
#include "base/containers.h"
#include "debug_file.h"
#include "dwarf_lines.h"
#include "internal.h"

enum {
	/* Each takes some of the 65,530 mappings that a process may have. A desktop runs 1,000. */
	MAX_BINARIES = 8192,
	/* For all copies together. The largest browser or database fits. */
	COPY_BUDGET = 512 * 1024 * 1024,
	/*
	 * A file up to this size is copied rather than mapped, so that a plug-in keeps its names
	 * when its next version is written over it; but only out of the budget's first part.
	 */
	MAX_COPIED_FILE = 512 * 1024,
	FILE_COPY_BUDGET = 64 * 1024 * 1024,
};

struct binary_set *binary_set_create(struct profile *profile, const struct debug_search *search)
{
	struct binary_set *set = XCNEW(struct binary_set);

	image_prepare_process();
	set->profile = profile;
	set->copy_budget = COPY_BUDGET;
	if (search)
		set->search = *search;
	set->debuginfod = (struct debuginfod){ profile, set->search.debuginfod };
	return set;
}

static void binary_destroy(struct binary *binary)
{
	dwarf_lines_destroy(binary->lines);
	arrfree(binary->ranges);
	dwarf_view_close(&binary->debug_frame);
	dwarf_cfi_end(binary->eh_frame);
	for (size_t i = 0; i < TABLE_COUNT; i++)
		symbol_table_deinit(&binary->tables[i]);
	image_destroy(binary->recovered);
	image_destroy(binary->embedded);
	image_destroy(binary->shared);
	image_destroy(binary->debug);
	image_destroy(binary->image);
	free(binary->path);
	free(binary);
}

void binary_set_destroy(struct binary_set *set)
{
	if (!set)
		return;
	array_for_each(binary, set->by_id)
		if (*binary)
			binary_destroy(*binary);
	arrfree(set->by_id);
	hmfree(set->by_key);
	free(set);
}

void binary_set_shed(const struct binary_set *set)
{
	array_for_each(binary, set->by_id)
		if (*binary && (*binary)->image)
			image_shed((*binary)->image);
}

struct profile *binary_set_profile(const struct binary_set *set)
{
	return set->profile;
}

struct binary *binary_set_find(struct binary_set *set, struct binary_key key)
{
	return hmget(set->by_key, key);
}

struct binary *binary_set_get(const struct binary_set *set, binary_id id)
{
	return id < arrlenu(set->by_id) ? set->by_id[id] : NULL;
}

struct image *binary_set_charge(struct binary_set *set, struct image *image)
{
	if (image)
		set->copy_budget -= MIN(set->copy_budget, image->bytes.size);
	return image;
}

static bool has_room(struct binary_set *set)
{
	if (hmlen(set->by_key) >= MAX_BINARIES)
		profile_note(set->profile, "binaries after the first %d were not read",
			     MAX_BINARIES);
	return hmlen(set->by_key) < MAX_BINARIES;
}

static void attach_debug_file(struct binary *binary, struct image *debug)
{
	binary->debug = debug;
	if (debug)
		binary->tables[TABLE_DEBUG] = symbol_table_full(debug);
}

static struct binary *binary_create(struct binary_set *set, binary_id id, struct image *image,
				    struct debug_query query)
{
	struct binary *binary = XCNEW(struct binary);

	*binary = (struct binary){ .set = set, .id = id, .image = image };
	binary->path = xstrdup(query.path);
	binary->tables[TABLE_DYNAMIC] = symbol_table_dynamic(image);
	binary->tables[TABLE_FULL] = symbol_table_full(image);
	if (!binary->tables[TABLE_FULL].count || !dwarf_section(image, "info")) {
		debug_query_read_link(&query, image);
		attach_debug_file(binary, debug_file_find(&set->search, &query));
	}
	binary->shared = debug_file_find_shared(&set->search, &query, binary->debug ?: image);

	while (arrlenu(set->by_id) <= id)
		arrput(set->by_id, NULL);
	set->by_id[id] = binary;
	return binary;
}

static struct binary *add_image(struct binary_set *set, const struct binary_origin *origin,
				struct image *image)
{
	struct debug_query query = { .build_id = image->layout.build_id,
				     .path = origin->path,
				     .root = origin->root };
	binary_id id = profile_add_binary(set->profile, query.path, query.build_id);
	struct binary *binary = binary_create(set, id, image, query);

	hmput(set->by_key, origin->key, binary);
	return binary;
}

/* The image's own first bytes will not do, since those of a corrupt file have been mended. */
static bool starts_with_head(int fd, const struct binary_origin *origin)
{
	uint8_t head[ELF_HEAD_SIZE];
	size_t size = origin->layout->identity_size;

	return pread(fd, head, size, 0) == (ssize_t)size && memcmp(head, origin->head, size) == 0;
}

struct binary *binary_set_add_file(struct binary_set *set, const struct binary_origin *origin,
				   int fd, enum binary_match match)
{
	const char *build_id = origin->layout->build_id;
	bool by_build_id = match == MATCH_BUILD_ID && build_id[0];
	size_t max_copied = COPY_BUDGET - set->copy_budget < FILE_COPY_BUDGET ? MAX_COPIED_FILE : 0;

	if (!has_room(set) || (!by_build_id && !starts_with_head(fd, origin)))
		return NULL;

	struct image *image = image_from_file(fd, max_copied);
	if (image && (!by_build_id || strcmp(image->layout.build_id, build_id) == 0))
		return add_image(set, origin,
				 image->bytes.size <= max_copied ? binary_set_charge(set, image)
								 : image);
	image_destroy(image);
	return NULL;
}

struct binary *binary_set_add_memory(struct binary_set *set, const struct binary_origin *origin,
				     struct memory *memory, uint64_t bias)
{
	struct image *image =
		has_room(set) ? image_from_memory(memory, origin->layout, bias, set->copy_budget)
			      : NULL;

	return image ? add_image(set, origin, binary_set_charge(set, image)) : NULL;
}

struct binary *binary_set_add_recorded(struct binary_set *set, binary_id id)
{
	const struct profile_binary *recorded = &set->profile->binaries[id];
	struct debug_query query = { .build_id = profile_string(set->profile, recorded->build_id),
				     .path = profile_string(set->profile, recorded->path) };

	/* It goes into paths and a command line. */
	if (!query.build_id[0] || query.build_id[strspn(query.build_id, "0123456789abcdef")])
		return NULL;

	struct image *image = debug_file_find(&set->search, &query)
		?: debug_file_open(query.path, query.build_id)
		?: debuginfod_fetch(&set->debuginfod, query.build_id);
	return image ? binary_create(set, id, image, query) : NULL;
}

bool binary_fetch_debug_file(struct binary *binary)
{
	if (!first_try(&binary->tried.fetch) || binary->debug ||
	    dwarf_section(binary->image, "info"))
		return false;
	attach_debug_file(
		binary, debuginfod_fetch(&binary->set->debuginfod, binary->image->layout.build_id));
	binary->tried.lines = false;
	return binary->debug;
}

void binary_fetch_shared_file(struct binary *binary)
{
	char build_id[2 * BUILD_ID_MAX + 1];

	if (!binary->shared && debug_file_shared_id(binary->debug ?: binary->image, build_id))
		binary->shared = debuginfod_fetch(&binary->set->debuginfod, build_id);
}

bool elf_layout_read_file(struct elf_layout *layout, int fd)
{
	struct image *image = image_from_file(fd, 0);
	bool parsed = image && elf_layout_parse(layout, image->bytes.data, image->bytes.size);

	image_destroy(image);
	return parsed;
}

binary_id binary_profile_id(const struct binary *binary)
{
	return binary->id;
}

const char *binary_path(const struct binary *binary)
{
	return binary->path;
}

uint64_t binary_entry(const struct binary *binary)
{
	return binary->image->layout.entry;
}

const uint8_t *binary_bytes(struct binary *binary, uint64_t file_vaddr, size_t *available)
{
	struct bytes bytes = image_loaded(binary->image, file_vaddr);

	*available = bytes.size;
	return bytes.data;
}

bool binary_has_private_names(const struct binary *binary)
{
	return binary->tables[TABLE_FULL].count;
}

bool binary_is_intact(const struct binary *binary)
{
	return image_is_intact(binary->image) && (!binary->debug || image_is_intact(binary->debug));
}
