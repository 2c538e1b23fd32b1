/* What the ways of leaving a frame share. Each tries callers in `caller` until one holds. */
#pragma once

#include "frames.h"

enum { FRAME_END = 2 * WORD }; /* From rbp, in a frame that keeps it. */

/* One step's surroundings. */
struct step {
	struct frames *frames;
	struct memory *stack;
	struct blob *blob;
	struct position at, caller;
	struct backtrace *trace;
};

uint64_t register_or_zero(const struct registers *registers, unsigned number);
void step_append(struct step *step, frame_id frame);
void step_append_unknown(struct step *step);
void step_set_caller(struct step *step, uint64_t pc, uint64_t sp, uint64_t fp);

/* For a frame that ends with the caller's rbp and the return address, as all complete ones do. */
void step_set_caller_above(struct step *step, struct memory *stack, uint64_t sp);

/* Whether a call ends at `pc`. Sets `target` if the call names one, as those to stubs do. */
bool pc_follows_call(const struct vm *vm, uint64_t pc, uint64_t *target);

bool blob_is_deopt_handler(const struct blob *blob, uint64_t pc);

/* A virtual thread returns here when its older frames are still in the heap. */
bool blob_is_return_barrier(const struct vm *vm, const struct blob *blob, uint64_t pc);

/* Whether the caller is at a place in generated code to which something could return. */
bool step_caller_is_plausible(struct step *step);

struct lookahead *step_look_ahead(struct step *step);

/* For code that has no frame left: it is about to return, or to jump to its successor. */
void step_set_caller_on_top(struct step *step, struct lookahead *ahead);

/* Takes the frame at `sp` to have its full size, and says whether that gives a plausible caller. */
bool step_try_caller_above(struct step *step, struct memory *stack, uint64_t sp);

/* Stubs are the JVM's plumbing: these find the caller, and append no frame for the stub. */
bool step_stub(struct step *step);
bool step_deoptimiser(struct step *step);
