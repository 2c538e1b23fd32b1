/* The table in which Go 1.16 and later describe their functions (.gopclntab). It is never stripped.
 */
#pragma once

#include "binary/source.h"
#include "image.h"

struct go_table;

/* NULL if the image has none. The image must outlive it; release it with free(). */
struct go_table *go_table_open(const struct image *image);

bool go_table_function(const struct go_table *table, uint64_t file_vaddr, struct symbol *symbol);
bool go_table_frame(const struct go_table *table, uint64_t file_vaddr, struct go_frame *frame);

/* As `binary_source_lines`, into an empty vector. */
void go_table_lines(const struct go_table *table, uint64_t file_vaddr, struct source_line **lines);
