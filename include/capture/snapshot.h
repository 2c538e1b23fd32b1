/* One thread at one moment. */
#pragma once

#include "arch/arch.h"
#include "base/memory.h"

#include <sys/types.h>

enum snapshot_source {
	SNAPSHOT_BLOCKED, /* Read where it lies: only sp, pc and the call's arguments are known. */
	SNAPSHOT_COPIED,  /* Every register, but the thread has run on since. */
	SNAPSHOT_HELD,	  /* Every register, and the thread stands still: stopped, or in a core. */
};

struct snapshot {
	/*
	 * The thread's stack as it was, and any other memory that the stack leads to. What cannot
	 * be vouched for fails to read.
	 */
	struct memory *memory;
	const struct arch *arch;
	enum snapshot_source source;
	pid_t tid;
	struct registers registers;
	struct syscall syscall;
};
