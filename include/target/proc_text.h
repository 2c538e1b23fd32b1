/* Parsers for the small files of /proc/PID/task/TID. Each takes NUL-terminated text. */
#pragma once

#include "arch/arch.h"

#include <sys/types.h>

static inline unsigned proc_digit_value(char c)
{
	return c >= '0' && c <= '9' ? (unsigned)(c - '0')
	       : c >= 'a'	    ? (unsigned)(c - 'a') + 10
				    : UINT8_MAX;
}

/*
 * Reads a number and moves past it. strtoull would take a fifth of a round, and half of a reading
 * of many mappings.
 */
static inline bool proc_take_number(const char **text, unsigned base, uint64_t *value)
{
	const char *at = *text;
	uint64_t number = 0;

	while (*at == ' ' || *at == '\t')
		at++;

	bool negative = *at == '-';
	at += negative ? 1 : at[0] == '0' && at[1] == 'x' ? 2 : 0;

	const char *digits = at;
	for (unsigned digit; (digit = proc_digit_value(*at)) < base; at++)
		number = number * base + digit;
	*value = negative ? -number : number;
	*text = at;
	return at != digits;
}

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
