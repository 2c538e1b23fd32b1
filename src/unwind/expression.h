/* The DWARF expressions that CFI may hold, as libdw has parsed them. They are untrusted. */
#pragma once

#include "rule.h"

/* `cfa` is NULL while the CFA itself is being found. */
bool expression_evaluate(const Dwarf_Op *ops, size_t count, const struct snapshot *snapshot,
			 const struct registers *registers, const uint64_t *cfa, uint64_t *result,
			 struct obstacle *obstacle);
