/* One ELF image as one target has loaded it. */
#pragma once

#include "binary/loader.h"
#include "maps.h"

struct module {
	struct elf_layout layout;
	uint64_t bias;		    /* An address, less the file's own. */
	uint64_t head_address;	    /* Of its ELF header. */
	uint8_t *head;		    /* The identifying bytes that were there. */
	const struct mapping *file; /* One that still has its file behind it; else its first. */

	bool is_open;
	struct binary *binary; /* Once it is open; NULL if nothing could be made of it. */
	uint64_t stamp;	       /* Of its file, when it was opened. */
	bool is_used;	       /* Located since the last confirmation. */
};

/* The module whose ELF header begins `first`; NULL unless one is loaded there. */
struct module *module_read(struct target *target, const struct maps *maps,
			   const struct mapping *first);
void module_destroy(struct module *module);

/* Whether any of these addresses lie in its segments. */
bool module_overlaps(const struct module *module, uint64_t start, uint64_t end);

/* Whether an open module's head is too little to tell it from another that takes its place. */
bool module_needs_stamp(const struct module *module, const struct target *target);

/*
 * Finds or makes its binary. It stays closed if the mappings that it was read from are out of date,
 * or may be and are not `maps_are_fresh`.
 */
void module_open(struct module *module, struct target *target, struct binary_set *binaries,
		 bool maps_are_fresh);
