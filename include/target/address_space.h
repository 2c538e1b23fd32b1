/* Which binary lies at which address of a target. Binaries are opened when first asked for. */
#pragma once

#include "binary/binary.h"

struct address_space;
struct target;

struct mapping {
	uint64_t start, end;
	uint64_t file_offset;
	uint64_t device, inode; /* As `maps` gives them. */
	const char *path;	/* Empty if anonymous. */
	bool executable, shared;
	bool inaccessible; /* Only reserved: it can be neither read, written nor run. */
};

static inline bool mapping_has_file(const struct mapping *mapping)
{
	return mapping->path[0] == '/';
}

/* An address, resolved. `binary` is NULL where no ELF image is mapped, as in JIT code. */
struct location {
	const struct mapping *mapping; /* Lasts until the next `address_space_confirm`. */
	struct binary *binary;
	uint64_t file_vaddr;
};

/* Of a live process. It borrows both arguments. */
struct address_space *address_space_create(struct target *target, struct binary_set *binaries);

/*
 * Of a core file, from a copy of its mappings, which need no device or inode. The vDSO's path is
 * "[vdso]". A file is used only if it matches the core's memory; otherwise the profile gets a note.
 */
struct address_space *address_space_create_fixed(struct target *target, struct binary_set *binaries,
						 const struct mapping *mappings, size_t count);

void address_space_destroy(struct address_space *space);

/*
 * Resolves an address in code, data or .bss; false if nothing is mapped there. A miss makes it
 * look at the process's mappings again, within a budget of time.
 */
bool address_space_locate(struct address_space *space, uint64_t address, struct location *location);

/*
 * Whether each binary that was located since the last call is sure to have been there throughout.
 * If not, whatever was made of those locations must be dropped, and may be sampled again at once.
 */
bool address_space_confirm(struct address_space *space);

/* Changes whenever the mappings are read again and differ. */
uint64_t address_space_generation(const struct address_space *space);

/* The mappings as last read, in order of address. They last as long as a location's. */
const struct mapping *address_space_mappings(const struct address_space *space, size_t *count);

/* The one of those that holds an address, or NULL. It never looks at the process. */
const struct mapping *address_space_mapping_at(const struct address_space *space, uint64_t address);
