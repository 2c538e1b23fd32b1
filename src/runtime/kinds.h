/* The runtimes that wallprof can read. */
#pragma once

#include "interface.h"

/* Ends with NULL. */
extern const struct runtime_kind *const runtime_kinds[];
