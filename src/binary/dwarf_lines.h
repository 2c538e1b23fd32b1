/* Files, lines and inlined functions from DWARF. Only the units that are asked about are read. */
#pragma once

#include "binary/source.h"
#include "image.h"

struct dwarf_lines;

/* `shared` is the file that dwz made, or NULL. Both images must outlive the result. */
struct dwarf_lines *dwarf_lines_create(struct image *image, struct image *shared);
void dwarf_lines_destroy(struct dwarf_lines *lines);

/* Appends the functions at an address to a vector, innermost first. */
void dwarf_lines_find(struct dwarf_lines *lines, uint64_t file_vaddr, struct source_line **found);
