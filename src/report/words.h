/* Words and measures that several formats share. */
#pragma once

#include "analysis/groups.h"

/* How folded text marks a frame of the kernel's. */
#define KERNEL_SUFFIX "_[k]"

/* A new string: the thread's own name, its pool's, or "all". */
char *group_name(const struct profile *profile, thread_id thread, enum report_group grouping);

/* The wall time that one sample stands for; 0 if that is not known. */
uint64_t sample_length_ns(const struct profile_header *header);

/* Recordings store these words, so they never change. Each is NULL for a value past the last. */
const char *state_word(uint64_t state);
const char *wait_kind_word(uint64_t kind);
const char *wait_owner_word(uint64_t owner);
const char *frame_kind_word(uint64_t kind);
