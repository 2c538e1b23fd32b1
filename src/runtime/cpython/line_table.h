/* The tables that map a code object's instructions to lines. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * The line of the two-byte instruction at `index`, by a table in the format of Python 3.`minor`.
 * Before the first instruction it is `first_line`. 0 if the table gives none.
 */
uint32_t line_table_find(unsigned minor, const uint8_t *table, size_t size, uint32_t first_line,
			 int64_t index);
