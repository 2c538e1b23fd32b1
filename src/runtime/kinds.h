/* The runtimes that wallprof can read. */
#pragma once

#include "interface.h"

extern const struct runtime_kind cpython_kind, hotspot_kind, v8_kind;

/* Ends with NULL. */
extern const struct runtime_kind *const runtime_kinds[];
