#include "target/proc_files.h"

#include "base/containers.h"
#include "base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

/* These paths hold a few ids and short names. */
enum { PATH_SIZE = 96 };

#define FORMAT_PATH(path, format)                              \
	do {                                                   \
		va_list arguments;                             \
		va_start(arguments, format);                   \
		vsnprintf(path, PATH_SIZE, format, arguments); \
		va_end(arguments);                             \
	} while (0)

char *proc_read(int dir_fd, const char *format, ...)
{
	char path[PATH_SIZE];

	FORMAT_PATH(path, format);
	return file_read_at(dir_fd, path, NULL);
}

int *proc_list(int dir_fd, size_t limit, const char *format, ...)
{
	_Alignas(struct dirent64) char buffer[32768];
	char path[PATH_SIZE];
	int *numbers = NULL;
	ssize_t size;

	FORMAT_PATH(path, format);

	AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	while (arrlenu(numbers) < limit && (size = getdents64(fd, buffer, sizeof buffer)) > 0) {
		for (ssize_t at = 0; at < size && arrlenu(numbers) < limit;) {
			const struct dirent64 *entry = (const void *)(buffer + at);

			if (isdigit((unsigned char)entry->d_name[0]))
				arrput(numbers, atoi(entry->d_name));
			at += entry->d_reclen;
		}
	}
	return numbers;
}

int *proc_numbers(int dir_fd, const char *format, ...)
{
	char path[PATH_SIZE];
	int *numbers = NULL;

	FORMAT_PATH(path, format);
	AUTO_FREE char *text = file_read_at(dir_fd, path, NULL);
	char *rest = text;

	for (long number; text && (number = strtol(rest, &rest, 10));)
		arrput(numbers, (int)number);
	return numbers;
}

bool proc_link(int dir_fd, char *link, size_t size, const char *format, ...)
{
	char path[PATH_SIZE];

	FORMAT_PATH(path, format);
	ssize_t length = readlinkat(dir_fd, path, link, size - 1);
	link[MAX(length, 0)] = '\0';
	return length > 0;
}

bool proc_living_task(pid_t pid, pid_t tid, struct task_stat *stat)
{
	AUTO_FREE char *text = proc_read(AT_FDCWD, "/proc/%d/task/%d/stat", pid, tid);

	return text && proc_parse_stat(text, stat) && !task_has_exited(stat);
}
