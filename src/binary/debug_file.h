/* Separate debug files. One is returned only if it belongs to the binary. */
#pragma once

#include "binary/binary.h"
#include "binary/root.h"
#include "image.h"

struct debug_query {
	const char *build_id; /* Empty if it has none. */
	const char *path;     /* Of the binary. */
	const char *link;     /* The name that the binary gives its debug file; or NULL. */
	uint32_t link_crc;
	const struct root *root; /* The target's; or NULL. */
};

/* Sets the query's link from .gnu_debuglink. */
void debug_query_read_link(struct debug_query *query, const struct image *image);

/* Looks in the given directories, the target's root and ours. NULL if nothing is found. */
struct image *debug_file_find(const struct debug_search *search, const struct debug_query *query);

/* The file of DWARF that dwz moved out of `image`, which belongs to the query's binary. */
struct image *debug_file_find_shared(const struct debug_search *search,
				     const struct debug_query *query, const struct image *image);

/* The build ID of that file; false if the image needs none. */
bool debug_file_shared_id(const struct image *image, char build_id[2 * BUILD_ID_MAX + 1]);

/* The file at one of our own paths, if it has that build ID. */
struct image *debug_file_open(const char *path, const char *build_id);

/* The symbols in .gnu_debugdata (MiniDebugInfo); NULL if there are none. */
struct image *debug_file_embedded(const struct image *image, size_t max_size);
