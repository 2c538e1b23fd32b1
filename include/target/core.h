/* A core file as a target: the kernel's, or one from gdb's gcore. Its contents are untrusted. */
#pragma once

#include "base/error.h"
#include "binary/binary.h"
#include "target/target.h"

struct core_thread {
	pid_t tid;
	pid_t inner_tid; /* The same, unless a debugger wrote the file from outside a container. */
	struct registers registers;
	struct syscall syscall; /* Its number is negative unless the thread was blocked. */
};

struct core {
	struct target target;
	struct core_thread *threads; /* An stb_ds vector, in the file's order. */
	char *name;		     /* The program's, never with its arguments. Unescaped. */
	pid_t parent_pid;
	int signal; /* That killed the process, in its first thread; or 0. */
	uint64_t written_unix_ns;
	uint64_t size, full_size; /* The first is less if the file is cut short. */
};

/* A file that is cut short opens as long as it still lists the threads. */
struct core *core_open(const char *path, struct binary_set *binaries, struct error *error);
void core_close(struct core *core);

/* The `inner_tid` of one of its threads; 0 if it has no such thread. */
pid_t core_inner_tid(const struct core *core, pid_t tid);

/* The core that a target that is not live is part of. */
static inline const struct core *core_of(const struct target *target)
{
	return (const struct core *)target;
}
