/* One program image under study: a live process up to its next exec, or a core file. */
#pragma once

#include "arch/arch.h"
#include "base/memory.h"

#include <sys/types.h>

struct target {
	struct memory memory;
	const struct arch *arch;
	struct address_space *space;
	pid_t pid;
	/* A live thread of it. Once the main thread has exited, /proc/PID shows almost nothing. */
	pid_t reader_tid;
	int proc_fd; /* /proc/READER_TID, with maps, map_files, fd, root and task; -1 for a core. */
	pid_t inner_pid; /* The PID in its own namespace. */
	uid_t uid;
	uint64_t entry; /* AT_ENTRY: an address in the main executable. */
};

/* Of a target that has an image. False for a core file. */
static inline bool target_is_live(const struct target *target)
{
	return target->proc_fd >= 0;
}

/* The id by which a thread is known inside its own PID namespace; 0 if it is gone. */
pid_t target_inner_tid(const struct target *target, pid_t tid);
