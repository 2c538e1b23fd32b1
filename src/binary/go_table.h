/* What Go 1.16 and later record of their functions, in a table that is never stripped. */
#pragma once

#include "binary/source.h"
#include "go_header.h"

bool go_table_function(const struct go_table *table, uint64_t file_vaddr, struct symbol *symbol);
bool go_table_frame(const struct go_table *table, uint64_t file_vaddr, struct go_frame *frame);

/* Appends the functions at an address to a vector, innermost first. */
void go_table_lines(struct go_table *table, uint64_t file_vaddr, struct source_line **lines);
