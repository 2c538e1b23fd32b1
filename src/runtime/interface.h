/* What each language runtime implements, and what it is given. */
#pragma once

#include "page_cache.h"
#include "runtime/runtime.h"

/* One for each target. It outlives the runtimes. */
struct runtime_host {
	struct target *target;
	struct profile *profile;
	/*
	 * The target's memory through a page cache, which is emptied before each walk and each
	 * question. To see whether something has changed since, read `target->memory`.
	 */
	struct memory *memory;
	bool lines;
};

/* A mapped binary that may hold a runtime. */
struct runtime_image {
	struct binary *binary;
	uint64_t bias; /* Add it to a file_vaddr to get the address in the target. */
};

/* Implementations embed this as their first member. */
struct runtime {
	const struct runtime_ops *ops;
};

/* All but `destroy` may be NULL. The last three are as in runtime.h. */
struct runtime_ops {
	void (*destroy)(struct runtime *runtime);

	/* Comes before each walk. */
	void (*begin_walk)(struct runtime *runtime, const struct snapshot *snapshot);

	/* Is offered each frame, as `struct foreign_code` is, so it must decline quickly. */
	enum foreign_step (*step)(struct runtime *runtime, const struct snapshot *snapshot,
				  struct unwind_cursor *cursor, struct backtrace *trace);

	/*
	 * Comes when the native rules have failed at a frame whose stack pointer is `sp`. If it
	 * knows of an older frame of its own, it sets `registers` to that, and the walk goes on
	 * from there.
	 */
	bool (*resume)(struct runtime *runtime, const struct snapshot *snapshot, uint64_t sp,
		       struct registers *registers);

	/* Comes after each walk, and may add, replace and remove frames. */
	void (*weave)(struct runtime *runtime, const struct snapshot *snapshot,
		      struct backtrace *trace);

	bool (*needs_stop)(struct runtime *runtime, pid_t tid);
	string_id (*thread_name)(struct runtime *runtime, pid_t tid);
	bool (*describe_wait)(struct runtime *runtime, pid_t tid, const struct syscall *syscall,
			      struct wait *wait);
};

struct runtime_kind {
	/* How the file name of its shared library starts. The executable is always offered. */
	const char *library;

	/*
	 * NULL if the image does not hold this runtime, or holds a version that cannot be read. It
	 * is asked once for each image, perhaps before the runtime has initialised itself: what is
	 * not there yet must be looked for again on use.
	 */
	struct runtime *(*attach)(const struct runtime_host *host,
				  const struct runtime_image *image);
};

/* The address in the target of a symbol that the image exports; 0 if it has none. */
uint64_t runtime_export(const struct runtime_image *image, const char *name);

/* A frame with a name. Without --lines, its file and line are dropped. */
frame_id runtime_frame(const struct runtime_host *host, enum frame_kind kind,
		       struct frame_line line);

/* The frame "[java]", "[python]", "[js]" or "[native]", for one that cannot be established. */
frame_id runtime_unknown_frame(const struct runtime_host *host, enum frame_kind kind);
