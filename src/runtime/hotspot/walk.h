/* A thread's Java frames come in runs, with native frames above, between and below them. */
#pragma once

#include "frames.h"
#include "threads.h"

enum walk_stage {
	BEFORE_JAVA,  /* The thread's own anchor leads to the next run. */
	BETWEEN_RUNS, /* The anchor in `wrapper` does. */
	WITHIN_RUN,
};

struct walk {
	struct frames frames;
	struct threads *threads;
	enum walk_stage stage;
	uint64_t wrapper; /* The JavaCallWrapper of the run that was last left. */
	bool resumed;	  /* The next step starts from an anchor, so from a call. */
};

void walk_init(struct walk *walk, const struct vm *vm, struct threads *threads);
void walk_deinit(struct walk *walk);

/* These are the hooks of `struct runtime_ops`. A step covers a whole run. */
void walk_begin(struct walk *walk);
enum foreign_step walk_step(struct walk *walk, const struct snapshot *snapshot,
			    struct unwind_cursor *cursor, struct backtrace *trace);
bool walk_resume(struct walk *walk, const struct snapshot *snapshot, uint64_t sp,
		 struct registers *registers);
