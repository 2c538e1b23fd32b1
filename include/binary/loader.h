/* How binaries join the set. */
#pragma once

#include "base/memory.h"
#include "binary/binary.h"
#include "binary/layout.h"
#include "binary/root.h"

/* Equal keys mean the same image. */
struct binary_key {
	uint64_t device, inode;
	uint64_t identity; /* A hash of its identifying bytes. */
	uint64_t stamp;	   /* Tells apart the contents that one inode has had. */
};

/* Where an image was met. Its debug file is looked for at once, while the root is in reach. */
struct binary_origin {
	struct binary_key key;
	const char *path;
	const struct root *root;
	const uint8_t *head;		 /* Its first bytes in the target's memory. */
	const struct elf_layout *layout; /* What those say. */
};

/* NULL if no binary has joined under that key. */
struct binary *binary_set_find(struct binary_set *set, struct binary_key key);

enum binary_match {
	MATCH_HEAD,	/* The file's identifying bytes are those in memory. */
	MATCH_BUILD_ID, /* Or it has the same build ID, as a stripped copy does. */
};

/* Adds a file, unless it does not match its origin. The descriptor is not kept. */
struct binary *binary_set_add_file(struct binary_set *set, const struct binary_origin *origin,
				   int fd, enum binary_match match);

/* Adds a copy of what is loaded `bias` bytes above its own addresses; NULL if it is too large. */
struct binary *binary_set_add_memory(struct binary_set *set, const struct binary_origin *origin,
				     struct memory *memory, uint64_t bias);

/* Gives a recording's binary whatever file is found by its build ID; NULL if there is none. */
struct binary *binary_set_add_recorded(struct binary_set *set, binary_id id);

/* NULL for an entry of the profile that did not come from this set. */
struct binary *binary_set_get(const struct binary_set *set, binary_id id);

struct profile *binary_set_profile(const struct binary_set *set);

/* Whether its own file names functions that are not loaded with it. */
bool binary_has_private_names(const struct binary *binary);

/* The layout of a file whose program headers are not at its start. */
bool elf_layout_read_file(struct elf_layout *layout, int fd);
