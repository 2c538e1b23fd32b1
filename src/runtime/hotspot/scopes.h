/* The Java frames that one compiled frame stands for: its method, and those inlined into it. */
#pragma once

#include "code.h"
#include "methods.h"

struct scopes {
	struct methods *methods;
	struct code_reader *reader;
};

/*
 * Both give an stb_ds vector that the blob owns, innermost first, or NULL if the blob's method
 * cannot be read.
 */
const frame_id *scopes_at_safepoint(struct scopes *scopes, struct blob *blob, uint64_t pc);

/*
 * For any other address: only those inlined frames, and lines, of which there is good evidence.
 * `reached` is a safepoint to which the code runs on from `pc`, or 0.
 */
const frame_id *scopes_near(struct scopes *scopes, struct blob *blob, uint64_t pc,
			    uint64_t reached);
