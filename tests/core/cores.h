/* Core files of a deadlocked program, each in the scratch folder. */
#pragma once

#include "support/test.h"

#include <signal.h>

/* Small stacks and one heap keep the files small. */
static inline struct child deadlock_start(const char *command)
{
	struct child child = target_start("ulimit -Ss 128; ulimit -Sc hard; "
					  "MALLOC_ARENA_MAX=1 exec %s --password=swordfish",
					  command);

	await_blocked(child.target_pid);
	return child;
}

/* Both end the process, and return the file's name. */
static inline const char *core_by_gdb(struct child *child)
{
	run_ok("gcore %d", child->target_pid);
	child_kill(child);
	return text("core.%d", child->target_pid);
}

static inline const char *core_by_kernel(struct child *child)
{
	const char *name = text("kernel.%d", child->pid);

	/* Any other pattern sends cores elsewhere, and is the machine's own business. */
	if (run("grep -qx 'core[^/]*' /proc/sys/kernel/core_pattern && [ $(ulimit -Hc) = unlimited "
		"]")
		    .status) {
		child_kill(child);
		skip();
	}
	run_ok("rm -f core*");
	kill(child->pid, SIGABRT);
	await_threads(child->pid, "Z", 1);
	child_finish(child);
	run_ok("mv core* %s", name);
	return name;
}
