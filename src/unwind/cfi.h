/* Rules from .eh_frame and .debug_frame, as libdw interprets them. */
#pragma once

#include "rule.h"

/*
 * False, with `rule` untouched, if `cfi` is NULL or has no usable row for the address. `row_end` is
 * the first address that the row does not cover.
 */
bool cfi_rule(Dwarf_CFI *cfi, const struct arch *arch, uint64_t file_vaddr, struct rule *rule,
	      uint64_t *row_end);
