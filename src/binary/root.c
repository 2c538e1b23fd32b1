#include "binary/root.h"

#include "base/alloc.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* The kernel's own limit. */
enum { MAX_LINKS = 40 };

struct root root_open(int proc_fd)
{
	char prefix[PATH_MAX];
	ssize_t length = readlinkat(proc_fd, "root", prefix, sizeof prefix);

	return (struct root){
		.fd = openat(proc_fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC),
		.prefix = xstrndup(length > 1 ? prefix : "", length > 1 ? (size_t)length : 0),
	};
}

void root_close(struct root *root)
{
	close_pointee(&root->fd);
	free(root->prefix);
}

const char *root_inner_path(const struct root *root, const char *path)
{
	const char *rest = after_prefix(path, root->prefix);

	return rest && *rest == '/' ? rest : path;
}

/* Going through the O_PATH descriptor leaves no moment in which the file could be swapped. */
static int reopen_if_regular(int path_fd)
{
	struct stat status;
	char link[32];

	if (fstat(path_fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
		return -1;
	snprintf(link, sizeof link, "/proc/self/fd/%d", path_fd);
	/* Without O_NONBLOCK, a lease on the file would hold us up. */
	return open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

int regular_file_open(int dir_fd, const char *path)
{
	AUTO_CLOSE int path_fd = openat(dir_fd, path, O_PATH | O_CLOEXEC);

	return path_fd < 0 ? -1 : reopen_if_regular(path_fd);
}

enum walk { WALK_FAILED, WALK_DONE, WALK_REWRITTEN };

/* Replaces bytes `from` to `to` of a path. */
static enum walk rewrite(char path[PATH_MAX], size_t from, size_t to, const char *replacement)
{
	AUTO_FREE char *next = xasprintf("%.*s/%s%s", (int)from, path, replacement, path + to);

	return snprintf(path, PATH_MAX, "%s", next) < PATH_MAX ? WALK_REWRITTEN : WALK_FAILED;
}

/*
 * Descends from `*fd` a name at a time. At the first link or "..", it rewrites the path without
 * that name instead, so the kernel never follows either.
 */
static enum walk descend(int *fd, char path[PATH_MAX])
{
	for (size_t parent = 0, at = 0, end; path[at += strspn(path + at, "/")]; at = end) {
		end = at + strcspn(path + at, "/");
		AUTO_FREE char *name = xstrndup(path + at, end - at);
		char link[PATH_MAX];

		if (strcmp(name, ".") == 0)
			continue;
		if (strcmp(name, "..") == 0)
			return rewrite(path, parent, end, "");

		ssize_t length = readlinkat(*fd, name, link, sizeof link - 1);
		if (length > 0) {
			link[length] = '\0';
			return rewrite(path, link[0] == '/' ? 0 : at, end, link);
		}
		if (errno != EINVAL)
			return WALK_FAILED;

		AUTO_CLOSE int directory = *fd;
		*fd = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		if (*fd < 0)
			return WALK_FAILED;
		parent = at;
	}
	return WALK_DONE;
}

/* This is openat2's RESOLVE_IN_ROOT, which kernels before 5.6 and many seccomp profiles lack. */
int root_open_file(const struct root *root, const char *path)
{
	char current[PATH_MAX];

	if (root->fd < 0 || snprintf(current, sizeof current, "%s", path) >= PATH_MAX)
		return -1;
	for (int rewrites = 0; rewrites <= MAX_LINKS; rewrites++) {
		AUTO_CLOSE int fd = fcntl(root->fd, F_DUPFD_CLOEXEC, 0);
		enum walk walk = descend(&fd, current);

		if (walk != WALK_REWRITTEN)
			return walk == WALK_DONE ? reopen_if_regular(fd) : -1;
	}
	return -1;
}
