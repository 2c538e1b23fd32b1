#include "debug_file.h"

#include "base/containers.h"
#include "base/text.h"
#include "dwarf_view.h"
#include "notes.h"

#include <fcntl.h>
#include <lzma.h>
#include <zlib.h>

#define SYSTEM_DIRECTORY "/usr/lib/debug"

/* Checking this much takes some seconds. A sparse file could ask for hours. */
#define MAX_CRC_SIZE (UINT64_C(4) << 30)

/* Symbols shrink about ten times, and long C++ names some tens of times. */
enum { MAX_EMBEDDED_INFLATION = 100 };

/* The dictionary of `xz -9`, and a little. Only the part that is written costs memory. */
#define XZ_MEMORY_LIMIT (UINT64_C(66) << 20)

void debug_query_read_link(struct debug_query *query, const struct image *image)
{
	const struct section *section = image_section(image, ".gnu_debuglink");
	const char *name = section ? bytes_string(section->bytes, 0) : "";

	/* It is a file's name, and has no business in other directories. */
	if (!name[0] || strchr(name, '/'))
		return;
	query->link = name;
	query->link_crc = bytes_u32(section->bytes, (strlen(name) / 4 + 1) * 4);
}

static bool belongs(const struct image *image, const struct debug_query *query)
{
	/* A stripped copy has the right build ID too, and nothing to add. */
	if (!image_section_of_type(image, SHT_SYMTAB) && !dwarf_section(image, "info") &&
	    !dwarf_section(image, "str") && !dwarf_section(image, "frame"))
		return false;
	if (query->build_id[0] && image->layout.build_id[0])
		return strcmp(query->build_id, image->layout.build_id) == 0;
	return query->link && image->bytes.size <= MAX_CRC_SIZE &&
	       crc32_z(0, image->bytes.data, image->bytes.size) == query->link_crc;
}

/* Opens a path, in `root` or else in ours. */
static struct image *open_checked(const struct debug_query *query, const struct root *root,
				  const char *path)
{
	AUTO_CLOSE int fd = root ? root_open_file(root, path) : regular_file_open(AT_FDCWD, path);
	struct image *image = fd < 0 ? NULL : image_from_file(fd, 0);

	if (!image || belongs(image, query))
		return image;
	image_destroy(image);
	return NULL;
}

struct image *debug_file_open(const char *path, const char *build_id)
{
	return open_checked(&(struct debug_query){ .build_id = build_id }, NULL, path);
}

/* Frees the paths. */
static struct image *open_first(const struct debug_query *query, const struct root *root,
				char **paths)
{
	struct image *image = NULL;

	array_for_each(path, paths) {
		if (!image)
			image = open_checked(query, root, *path);
		free(*path);
	}
	arrfree(paths);
	return image;
}

static char *directory_of(const char *path)
{
	return xstrndup(path, (size_t)(lbasename(path) - path));
}

/* The places below a debug directory where gdb looks too. */
static void add_standard_paths(char ***paths, const struct debug_query *query, const char *top,
			       const char *directory)
{
	const char *id = query->build_id;

	if (strlen(id) > 2)
		arrput(*paths, xasprintf("%s/.build-id/%.2s/%s.debug", top, id, id + 2));
	if (!query->link)
		return;
	arrput(*paths, xasprintf("%s/%s%s", top, directory, query->link));
	/* Packages still install to /lib and /bin where those have become links into /usr. */
	if (starts_with(directory, "/usr/"))
		arrput(*paths, xasprintf("%s%s%s", top, directory + strlen("/usr"), query->link));
}

static struct image *find_in_root(const struct debug_query *query, const struct root *root)
{
	AUTO_FREE char *directory =
		directory_of(root ? root_inner_path(root, query->path) : query->path);
	char **paths = NULL;

	add_standard_paths(&paths, query, SYSTEM_DIRECTORY, directory);
	if (query->link && directory[0] == '/') {
		arrput(paths, xasprintf("%s%s", directory, query->link));
		arrput(paths, xasprintf("%s.debug/%s", directory, query->link));
	}
	return open_first(query, root, paths);
}

/* People also fill such a directory with unstripped copies, or point at debuginfod's cache. */
static struct image *find_in_directory(const struct debug_query *query, const char *top)
{
	AUTO_FREE char *directory = directory_of(query->path);
	const char *name = lbasename(query->path);
	char **paths = NULL;

	add_standard_paths(&paths, query, top, directory);
	if (query->link)
		arrput(paths, xasprintf("%s/%s", top, query->link));
	if (query->build_id[0]) {
		arrput(paths, xasprintf("%s/%s.debug", top, name));
		arrput(paths, xasprintf("%s/%s", top, name));
		arrput(paths, xasprintf("%s/%s.debug", top, query->path));
		arrput(paths, xasprintf("%s/%s", top, query->path));
		arrput(paths, xasprintf("%s/%s/debuginfo", top, query->build_id));
	}
	return open_first(query, NULL, paths);
}

struct image *debug_file_find(const struct debug_search *search, const struct debug_query *query)
{
	struct image *image = NULL;

	array_for_each(directory, search->directories)
		if ((image = find_in_directory(query, *directory)))
			return image;
	if (query->root)
		image = find_in_root(query, query->root);
	return image ? image : find_in_root(query, NULL);
}

/* The section holds a path, then a build ID. */
static const char *read_shared_link(const struct image *image, char build_id[2 * BUILD_ID_MAX + 1])
{
	const struct section *section = image_section(image, ".gnu_debugaltlink");

	if (!section)
		return NULL;

	const char *path = bytes_string(section->bytes, 0);
	build_id_format(bytes_from(section->bytes, strlen(path) + 1), build_id);
	return path;
}

bool debug_file_shared_id(const struct image *image, char build_id[2 * BUILD_ID_MAX + 1])
{
	return read_shared_link(image, build_id);
}

struct image *debug_file_find_shared(const struct debug_search *search,
				     const struct debug_query *query, const struct image *image)
{
	char build_id[2 * BUILD_ID_MAX + 1];
	const char *link = read_shared_link(image, build_id);

	if (!link || !build_id[0])
		return NULL;

	/* Distributions keep these files in .dwz, and may give the way there as "../../.dwz". */
	const char *below_top = strstr(link, "/.dwz/");
	struct debug_query shared = { .build_id = build_id, .root = query->root };
	shared.path = below_top ? below_top : link[0] == '/' ? link : query->path;
	shared.link = lbasename(link);
	return debug_file_find(search, &shared);
}

struct image *debug_file_embedded(const struct image *image, size_t max_size)
{
	const struct section *section = image_section(image, ".gnu_debugdata");

	if (!section)
		return NULL;

	size_t room = MIN(max_size, MAX_EMBEDDED_INFLATION * section->bytes.size);
	uint8_t *bytes = malloc(room);
	uint64_t memory_limit = XZ_MEMORY_LIMIT;
	size_t consumed = 0, size = 0;
	struct image *embedded = NULL;

	if (bytes &&
	    lzma_stream_buffer_decode(&memory_limit, 0, NULL, section->bytes.data, &consumed,
				      section->bytes.size, bytes, &size, room) == LZMA_OK)
		embedded = image_from_bytes(bytes, size);
	free(bytes);
	return embedded;
}
