/* The parts of a binary, for the files of this folder. */
#pragma once

#include "binary/loader.h"
#include "binary/source.h"
#include "cfi_ranges.h"
#include "debuginfod.h"
#include "dwarf_view.h"
#include "go_header.h"
#include "symbol_table.h"

struct binary_entry {
	struct binary_key key;
	struct binary *value;
};

struct binary_set {
	struct profile *profile;
	struct debug_search search;
	struct binary_entry *by_key; /* An stb_ds map. */
	struct binary **by_id;	     /* An stb_ds vector, with gaps. */
	struct debuginfod debuginfod;
	size_t copy_budget; /* What is left for images that no mapped file stands behind. */
};

enum { TABLE_DYNAMIC, TABLE_FULL, TABLE_DEBUG, TABLE_EMBEDDED, TABLE_COUNT };

struct binary {
	struct binary_set *set;
	binary_id id;
	char *path;

	struct image *image;
	struct image *debug;	/* Its separate debug file; or NULL. */
	struct image *shared;	/* DWARF that dwz moved out of either; or NULL. */
	struct image *embedded; /* MiniDebugInfo; or NULL. */
	struct symbol_table tables[TABLE_COUNT];

	/* The rest is made on first use, and may stay NULL. */
	struct {
		bool embedded, eh_frame, debug_frame, ranges, go, lines, fetch;
	} tried;
	Dwarf_CFI *eh_frame;
	struct image *recovered; /* Holds an .eh_frame that had to be searched for. */
	struct dwarf_view debug_frame;
	struct range *ranges; /* Those that .eh_frame_hdr does not list. */
	bool has_debug_frame, has_go;
	struct go_table go;
	struct dwarf_lines *lines;
};

/* True the first time that it is given a flag. */
static inline bool first_try(bool *tried)
{
	bool first = !*tried;

	*tried = true;
	return first;
}

/* Takes a copied image, or NULL, out of the budget, and returns it. */
struct image *binary_set_charge(struct binary_set *set, struct image *image);

/* The range of call frame information around an address. */
bool binary_cfi_range(struct binary *binary, uint64_t file_vaddr, struct range *range);

/* NULL unless the binary holds Go. */
struct go_table *binary_go_table(struct binary *binary);

/* Whichever of its images holds .debug_SECTION; or NULL. */
struct image *binary_dwarf_image(const struct binary *binary, const char *section);

/* With --debuginfod, fetches the file that its DWARF shares with others, if that is missing. */
void binary_fetch_shared_file(struct binary *binary);
