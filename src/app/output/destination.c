#include "destination.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define DESCRIPTOR_FOLDER "/proc/self/fd" /* Where /dev/stdout and /dev/fd/N lead. */

enum { MAX_LINKS = 40 }; /* As many as the kernel follows. */

/* The next contents of a file, which no reader sees until they are whole. */
struct draft {
	int fd;
	bool has_name;
	char name[64];
};

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/*
 * Whether a stranger may have put an entry there for us to find, as anyone can in /tmp. This is the
 * rule of fs.protected_symlinks, which the kernel cannot apply to links that we follow ourselves.
 */
static bool is_planted(int dir_fd, const struct stat *entry)
{
	struct stat folder;

	return fstat(dir_fd, &folder) ||
	       ((folder.st_mode & S_IWOTH) && entry->st_uid != geteuid() &&
		entry->st_uid != folder.st_uid);
}

static bool is_descriptor_folder(int dir_fd)
{
	struct stat folder, descriptors;

	return !fstat(dir_fd, &folder) && !stat(DESCRIPTOR_FOLDER, &descriptors) &&
	       same_file(&folder, &descriptors);
}

/* Moves to `path`, which is relative to the present folder. Like those below, it sets errno. */
static bool move_to(struct destination *destination, const char *path)
{
	const char *slash = strrchr(path, '/');
	AUTO_FREE char *folder = slash ? xstrndup(path, (size_t)(slash - path) + 1) : xstrdup(".");
	AUTO_CLOSE int from = destination->dir_fd;

	free(destination->name);
	destination->name = xstrdup(!slash ? path : slash[1] ? slash + 1 : ".");
	destination->dir_fd = openat(from, folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return destination->dir_fd >= 0;
}

static bool follow_link(struct destination *destination)
{
	char target[PATH_MAX + 1] = "";

	return readlinkat(destination->dir_fd, destination->name, target, PATH_MAX) > 0 &&
	       move_to(destination, target);
}

static bool adopt_stream(struct destination *destination, int fd)
{
	if (fd >= 0 && !(destination->stream = fdopen(fd, "w")))
		close(fd);
	return destination->stream;
}

/* Opening it again would lose its offset, and fail for a socket. */
static bool share_descriptor(struct destination *destination, int fd)
{
	if (fd != STDOUT_FILENO)
		return adopt_stream(destination, fcntl(fd, F_DUPFD_CLOEXEC, 0));
	destination->stream = stdout;
	return true;
}

static bool draft_create(struct draft *draft, int dir_fd, mode_t mode)
{
	snprintf(draft->name, sizeof draft->name, ".wallprof-%d-%" PRIx64, getpid(),
		 monotonic_ns());

	/* A file with no name cannot be left behind. NFS has none, and naming one takes /proc. */
	draft->fd = access(DESCRIPTOR_FOLDER, F_OK)
			    ? -1
			    : openat(dir_fd, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	draft->has_name = draft->fd < 0;
	if (draft->has_name)
		draft->fd =
			openat(dir_fd, draft->name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
	return draft->fd >= 0;
}

static bool draft_publish(struct draft *draft, const struct destination *destination)
{
	AUTO_FREE char *self = xasprintf(DESCRIPTOR_FOLDER "/%d", draft->fd);
	int dir_fd = destination->dir_fd;

	if (fsync(draft->fd) && errno != EINVAL)
		return false;
	if (!draft->has_name && linkat(AT_FDCWD, self, dir_fd, draft->name, AT_SYMLINK_FOLLOW))
		return false;
	draft->has_name = renameat(dir_fd, draft->name, dir_fd, destination->name);
	return !draft->has_name;
}

static void draft_close(struct draft *draft, int dir_fd)
{
	int saved = errno;

	if (draft->has_name)
		unlinkat(dir_fd, draft->name, 0);
	close(draft->fd);
	errno = saved;
}

static bool can_create(const struct destination *destination)
{
	struct draft draft;

	if (!draft_create(&draft, destination->dir_fd, 0600))
		return false;
	draft_close(&draft, destination->dir_fd);
	return true;
}

static bool explain(const struct destination *destination, const char *cause, struct error *error)
{
	return error_set(error, "cannot write %s: %s", destination->label, cause);
}

/* Follows links to what they lead to. Returns why that cannot be written, or NULL. */
static const char *resolve(struct destination *destination)
{
	for (int links = 0; links < MAX_LINKS; links++) {
		const char *name = destination->name;
		int dir_fd = destination->dir_fd;
		struct stat entry;
		bool ok;

		if (fstatat(dir_fd, name, &entry, AT_SYMLINK_NOFOLLOW))
			ok = errno == ENOENT && *name && can_create(destination);
		else if (S_ISREG(entry.st_mode))
			ok = !faccessat(dir_fd, name, W_OK, AT_EACCESS) && can_create(destination);
		else if (is_planted(dir_fd, &entry))
			return "it belongs to another user, in a folder that anyone may write to";
		else if (!S_ISLNK(entry.st_mode))
			ok = adopt_stream(
				destination,
				openat(dir_fd, name, O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC));
		else if (is_descriptor_folder(dir_fd))
			ok = share_descriptor(destination, atoi(name));
		else if ((ok = follow_link(destination)))
			continue;
		return ok ? NULL : strerror(errno);
	}
	return strerror(ELOOP);
}

bool destination_open(struct destination *destination, const char *path, struct error *error)
{
	*destination = (struct destination){ .label = path, .dir_fd = AT_FDCWD };
	if (strcmp(path, "-") == 0) {
		destination->label = "standard output";
		destination->stream = stdout;
		return true;
	}

	const char *cause = move_to(destination, path) ? resolve(destination) : strerror(errno);
	if (!cause)
		return true;
	explain(destination, cause, error);
	destination_close(destination);
	return false;
}

void destination_close(struct destination *destination)
{
	if (destination->stream && destination->stream != stdout)
		fclose(destination->stream);
	close_pointee(&destination->dir_fd);
	free(destination->name);
}

bool destination_replaces(const struct destination *destination, const char *path)
{
	struct stat ours, other;

	return !destination->stream && !fstatat(destination->dir_fd, destination->name, &ours, 0) &&
	       !stat(path, &other) && same_file(&ours, &other);
}

static bool write_stream(FILE *out, destination_writer *write, const void *context)
{
	clearerr(out);
	write(out, context);
	return !fflush(out) && !ferror(out);
}

static bool write_descriptor(int fd, destination_writer *write, const void *context)
{
	struct destination copy = { .dir_fd = -1 };
	bool ok = adopt_stream(&copy, fcntl(fd, F_DUPFD_CLOEXEC, 0)) &&
		  write_stream(copy.stream, write, context);
	int saved = errno;

	destination_close(&copy);
	errno = saved;
	return ok;
}

static bool replace_file(const struct destination *destination, destination_writer *write,
			 const void *context)
{
	struct stat previous;
	struct draft draft;
	bool inherits =
		!fstatat(destination->dir_fd, destination->name, &previous, AT_SYMLINK_NOFOLLOW) &&
		S_ISREG(previous.st_mode) && !is_planted(destination->dir_fd, &previous);

	if (!draft_create(&draft, destination->dir_fd, inherits ? 0600 : 0666))
		return false;
	if (inherits) {
		/* Where we may not keep the group, its rights must not pass to ours. */
		bool same_group = !fchown(draft.fd, previous.st_uid, previous.st_gid) ||
				  !fchown(draft.fd, (uid_t)-1, previous.st_gid);

		fchmod(draft.fd, previous.st_mode & (same_group ? 0777 : 0707));
	}

	bool ok = write_descriptor(draft.fd, write, context) && draft_publish(&draft, destination);
	draft_close(&draft, destination->dir_fd);
	return ok;
}

bool destination_write(const struct destination *destination, destination_writer *write,
		       const void *context, struct error *error)
{
	bool ok = destination->stream
			  ? write_stream(destination->stream, write, context) || errno == EPIPE
			  : replace_file(destination, write, context);

	return ok || explain(destination, strerror(errno), error);
}
