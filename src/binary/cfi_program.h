/*
 * Whether libdw can be trusted with call frame instructions. It fills a table up to the highest
 * register that they name, and copies it for each state that they remember, so a few corrupt bytes
 * would cost gigabytes.
 */
#pragma once

#include "base/bytes.h"

bool cfi_program_is_tame(struct bytes program, size_t address_size);
