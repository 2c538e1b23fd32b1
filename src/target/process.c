/* A live process's identity and family, as /proc shows them. */
#include "target/process.h"

#include "base/containers.h"
#include "base/file.h"
#include "target/proc_files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Longer than any title that is meant to be read. */
enum { TITLE_LIMIT = 256 };

bool process_identify(pid_t id, pid_t *pid, struct error *error)
{
	AUTO_FREE char *folder = xasprintf("/proc/%d", id);
	AUTO_CLOSE int proc_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE char *status = file_read_at(proc_fd, "status", NULL);
	AUTO_FREE char *stat_text = file_read_at(proc_fd, "stat", NULL);
	struct task_stat stat;

	if (!status || !stat_text || !proc_parse_stat(stat_text, &stat)) {
		/* Signal 0 is never delivered. It sees through /proc's hidepid option. */
		if (kill(id, 0) < 0 && errno == ESRCH)
			return error_set(error, "no such process: %d", id);
		if (access("/proc/self", F_OK) < 0)
			return error_set(error, "/proc is not mounted: mount -t proc proc /proc");
		return error_set(error, "/proc hides process %d, another user's: use sudo", id);
	}
	*pid = atoi(proc_field(status, "Tgid"));
	if (stat.is_kernel_thread)
		return error_set(error, "%d (%s) is a kernel thread, which has no user stack", id,
				 stat.name);
	if (task_has_exited(&stat) && atoi(proc_field(status, "Threads")) <= 1)
		return error_set(error, "%d (%s) is a zombie: it has exited, and its parent %d %s",
				 id, stat.name, stat.parent_pid, "has not collected it");
	if (*pid == getpid())
		return error_set(error, "%d is wallprof itself", id);
	return true;
}

struct process *process_open(pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d", pid);
	int folder_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder_fd < 0)
		return NULL;

	struct process *process = XCNEW(struct process);
	process->target.pid = pid;
	process->target.proc_fd = -1;
	process->folder_fd = folder_fd;
	return process;
}

void process_close(struct process *process)
{
	process_drop_image(process);
	close(process->folder_fd);
	free(process);
}

size_t process_count_threads(const struct process *process)
{
	struct stat folder;

	/* A folder has a link for each folder in it, and two of its own. */
	if (fstatat(process->folder_fd, "task", &folder, 0) < 0)
		return 0;
	return MAX(folder.st_nlink, 2) - 2;
}

void process_list_threads(const struct process *process, pid_t **tids)
{
	arrfree(*tids);
	*tids = proc_list(process->folder_fd, SIZE_MAX, "task");
}

bool process_has_ended(const struct process *process)
{
	struct task_stat stat;

	/* Threads are counted twice, since an exec may finish, or a thread start, meanwhile. */
	return process_count_threads(process) <= 1 &&
	       (!process_read_stat(process, process->target.pid, &stat) ||
		task_has_exited(&stat)) &&
	       process_count_threads(process) <= 1;
}

void process_list_children(const struct process *process, pid_t tid, pid_t **pids)
{
	AUTO_ARRAY pid_t *children = proc_numbers(process->folder_fd, "task/%d/children", tid);

	array_for_each(child, children)
		if (*child != getpid())
			arrput(*pids, *child);
}

bool process_read_stat(const struct process *process, pid_t tid, struct task_stat *stat)
{
	AUTO_FREE char *text = proc_read(process->folder_fd, "task/%d/stat", tid);

	return text && proc_parse_stat(text, stat);
}

char *process_read_title(const struct process *process)
{
	AUTO_CLOSE int fd = openat(process->target.proc_fd, "cmdline", O_RDONLY | O_CLOEXEC);
	char title[TITLE_LIMIT + 1] = "";
	size_t length = 0;

	if (fd < 0 || read(fd, title, TITLE_LIMIT) <= 0)
		return NULL;
	/* A program that sets its title may put its arguments there, and those may hold secrets. */
	for (size_t at = 0; title[at]; at++) {
		if (title[at] == '-' && (!at || isspace((unsigned char)title[at - 1])))
			break;
		if (!isspace((unsigned char)title[at]))
			length = at + 1;
	}
	return xstrndup(title, length);
}
