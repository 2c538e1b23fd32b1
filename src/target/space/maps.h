/* A list of mappings. */
#pragma once

#include "target/address_space.h"

struct maps {
	struct mapping *mappings; /* An stb_ds vector, in order of address, without overlaps. */
	char *text;		  /* Holds their paths. */
};

/* Parses, and takes over, the text of /proc/PID/maps. */
struct maps maps_parse(char *text);

/* Empty if the file cannot be read. */
struct maps maps_read(int dir_fd, const char *path);

struct maps maps_copy(const struct mapping *mappings, size_t count);
void maps_deinit(struct maps *maps);

/* NULL if nothing is mapped there. */
const struct mapping *maps_find(const struct maps *maps, uint64_t address);

bool maps_equal(const struct maps *a, const struct maps *b);

/* Whether `newer` runs code from a file at a place where `older` does not. */
bool maps_gained_code(const struct maps *older, const struct maps *newer);

/* Shared ones are left out: they are how some JIT compilers see their code twice. */
static inline bool mapping_is_file_code(const struct mapping *mapping)
{
	return mapping->executable && !mapping->shared && mapping_has_file(mapping);
}

bool mapping_same_file(const struct mapping *a, const struct mapping *b);
