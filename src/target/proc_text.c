#include "target/proc_text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { PF_KTHREAD = 0x200000, FIELDS_FROM_PARENT_TO_FLAGS = 5 };

bool proc_parse_stat(const char *text, struct task_stat *stat)
{
	/* The name may hold anything, but no later field holds a parenthesis. */
	const char *open = strchr(text, '('), *close = strrchr(text, ')');
	uint64_t parent, flags = 0;

	if (!open || !close || close < open || close[1] != ' ' || !close[2])
		return false;

	size_t length = MIN((size_t)(close - open - 1), sizeof stat->name - 1);
	*(char *)mempcpy(stat->name, open + 1, length) = '\0';
	stat->state = close[2];
	text = close + 3;
	if (!proc_take_number(&text, 10, &parent))
		return false;
	for (int i = 0; i < FIELDS_FROM_PARENT_TO_FLAGS; i++)
		if (!proc_take_number(&text, 10, &flags))
			return false;
	stat->parent_pid = (pid_t)parent;
	stat->is_kernel_thread = flags & PF_KTHREAD;
	return true;
}

bool proc_parse_syscall(const char *text, struct syscall *syscall, uint64_t *sp, uint64_t *pc)
{
	uint64_t number;

	if (!proc_take_number(&text, 10, &number))
		return false;
	*syscall = (struct syscall){ .number = (int64_t)number };
	for (int i = 0; syscall->number >= 0 && i < SYSCALL_ARGUMENTS; i++)
		if (!proc_take_number(&text, 16, &syscall->argument[i]))
			return false;
	return proc_take_number(&text, 16, sp) && proc_take_number(&text, 16, pc);
}

bool proc_parse_schedstat(const char *text, struct schedstat *schedstat)
{
	return proc_take_number(&text, 10, &schedstat->cpu_ns) &&
	       proc_take_number(&text, 10, &schedstat->wait_ns) &&
	       proc_take_number(&text, 10, &schedstat->slices);
}

const char *proc_field(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (!strncmp(line, key, length) && line[length] == ':')
			return line + length + 1 + strspn(line + length + 1, " \t");
	}
	return "";
}

pid_t proc_innermost_id(const char *status, const char *key, pid_t outer)
{
	const char *ids = proc_field(status, key);
	uint64_t id = (uint64_t)outer;

	for (uint64_t next; proc_take_number(&ids, 10, &next);)
		id = next;
	return (pid_t)id;
}
