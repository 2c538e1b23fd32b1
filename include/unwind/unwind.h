/* Registers and stack bytes in, frames out. Nothing here touches a thread. */
#pragma once

#include "capture/snapshot.h"
#include "target/address_space.h"

/* More than a default stack of 8 MB holds of all but the smallest frames. */
enum { UNWIND_MAX_FRAMES = 256 * 1024 };

/* Why a walk ended. Anything but UNWIND_COMPLETE shows in the report. */
enum unwind_end {
	UNWIND_COMPLETE,
	UNWIND_NEEDS_REGISTER, /* A snapshot with every register would get further. */
	UNWIND_UNREADABLE,     /* The snapshot's memory refused a read. */
	UNWIND_NO_RULE,
	UNWIND_BAD_FRAME,
	UNWIND_TOO_DEEP,
	UNWIND_SWITCHING, /* The thread is between two stacks. */
};

/* A few words for "[truncated: REASON]". */
const char *unwind_end_reason(enum unwind_end end);

struct backtrace_frame {
	uint64_t pc, sp;
	struct binary *binary; /* NULL outside any. */
	uint64_t file_vaddr;   /* Inside the instruction, so a return address less 1. */
	frame_id named;	       /* If not 0, a runtime's frame, and the two above do not count. */
};

struct backtrace {
	/* An stb_ds vector, leaf first, reused from walk to walk. */
	struct backtrace_frame *frames;
	enum unwind_end end;
};

/* The frame that a walk has reached. */
struct unwind_cursor {
	struct registers registers;
	bool is_return_address; /* False for the leaf and for a frame that a signal interrupted. */
};

enum foreign_step {
	FOREIGN_DECLINED, /* Not its code; nothing was changed. */
	FOREIGN_STEPPED, /* It appended its frames, if any, and moved the cursor to their caller. */
	FOREIGN_ENDED,	 /* It appended its frames, if any, and set `trace->end`. */
};

/* Code that only a language runtime can walk. It is offered each frame before the native rules. */
struct foreign_code {
	enum foreign_step (*step)(struct foreign_code *code, const struct snapshot *snapshot,
				  struct unwind_cursor *cursor, struct backtrace *trace);
};

enum unwind_backend { BACKEND_LIBDW, BACKEND_LIBUNWIND };

/* Holds the rule cache of every binary. One serves all threads and processes. */
struct unwinder;

struct unwinder *unwinder_create(enum unwind_backend backend);
void unwinder_destroy(struct unwinder *unwinder);

/* Replaces `trace` with a snapshot's frames. `foreign` may be NULL. */
void unwinder_walk(struct unwinder *unwinder, struct address_space *space,
		   const struct snapshot *snapshot, struct foreign_code *foreign,
		   struct backtrace *trace);

/* How the frames so far were left, for tests and benchmarks. */
struct unwind_counts {
	uint64_t by_libunwind;
	uint64_t by_recovered_register;
};

struct unwind_counts unwinder_counts(const struct unwinder *unwinder);
