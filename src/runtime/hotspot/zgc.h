/*
 * ZGC keeps flags in its pointers, and mends those to an object that it has moved only when the
 * program next loads them. Until then they must be looked up in its forwarding tables.
 */
#pragma once

#include "vm.h"

/* The address of the object that a pointer means. */
uint64_t zgc_object(const struct vm *vm, uint64_t pointer);
uint64_t generational_zgc_object(const struct vm *vm, uint64_t pointer);

/* Where the object that lay at an address before the last collection is now. */
uint64_t generational_zgc_forward(const struct vm *vm, uint64_t address);
