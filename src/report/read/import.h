/* Builds a profile from what other tools give: stacks and counts, with no times. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Who was sampled, as far as the file says. It is a key, so it has no padding. */
struct import_thread {
	pid_t pid, tid;
	string_id process_name, name;
};

struct import {
	struct profile *profile;
	uint32_t recording;
	uint64_t total;
	struct import_id *processes, *threads;
	struct import_span *spans;
};

/* Appends a header to the profile's `recordings`. */
void import_init(struct import *import, struct profile *profile, struct profile_header header);
void import_deinit(struct import *import);

/* Fails at a limit. */
bool import_add(struct import *import, struct import_thread thread, stack_id stack, uint64_t count,
		struct error *error);

/* A frame for a name; one of ours that marks a truncated stack does so again. */
frame_id import_frame(struct profile *profile, enum frame_kind kind, struct frame_line line);

/* Whether a stack of `depth` frames, which has just been interned, is within the limits. */
bool import_check_stack(const struct profile *profile, size_t depth, struct error *error);
