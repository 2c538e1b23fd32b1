/* Parsers for the small files of /proc/PID/task/TID. Each takes NUL-terminated text. */
#pragma once

#include "arch/arch.h"

#include <sys/types.h>

struct task_stat {
	char name[64]; /* Unescaped. */
	char state;    /* R, S, D, T, t, Z and so on. */
	pid_t parent_pid;
	bool is_kernel_thread;
};

bool proc_parse_stat(const char *text, struct task_stat *stat);

static inline bool task_has_exited(const struct task_stat *stat)
{
	return stat->state == 'Z' || stat->state == 'X';
}

/* False for "running", which is all that the file says of a thread that is not blocked. */
bool proc_parse_syscall(const char *text, struct syscall *syscall, uint64_t *sp, uint64_t *pc);

struct schedstat {
	uint64_t cpu_ns;
	uint64_t wait_ns; /* For a CPU. It grows only once the wait is over. */
	uint64_t slices;  /* How often the thread has been given a CPU. */
};

bool proc_parse_schedstat(const char *text, struct schedstat *schedstat);

/* What follows "KEY:" and its blanks in `status` or `fdinfo`; "" if there is no such line. */
const char *proc_field(const char *text, const char *key);

/* The last of the ids after "NSpid" or "NStgid" in `status`; `outer` if there are none. */
pid_t proc_innermost_id(const char *status, const char *key, pid_t outer);
