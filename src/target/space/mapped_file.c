#include "mapped_file.h"

#include "base/containers.h"
#include "base/text.h"
#include "maps.h"
#include "target/proc_files.h"
#include "target/target.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <lzma.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define DELETED " (deleted)"
#define ESCAPED_NEWLINE "\\012"

/* A loader's descriptor for a deleted file is seldom behind more connections than this. */
enum { MAX_DESCRIPTORS_SEARCHED = 4096 };

struct link_name {
	char text[64];
};

/* Anyone who may trace the target may read this link, but following it takes root. */
static struct link_name map_files_link(const struct mapping *mapping)
{
	struct link_name name;

	snprintf(name.text, sizeof name.text, "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
		 mapping->end);
	return name;
}

/* Whether `maps` would spell a path so. It escapes newlines, but not backslashes. */
static bool is_spelled(const char *path, const char *spelling)
{
	for (; *path; path++) {
		const char *expected = *path == '\n' ? ESCAPED_NEWLINE : path;
		size_t length = *path == '\n' ? strlen(ESCAPED_NEWLINE) : 1;

		if (strncmp(spelling, expected, length) != 0)
			return false;
		spelling += length;
	}
	return !*spelling;
}

enum presence mapped_file_presence(const struct target *target, const struct mapping *mapping)
{
	char path[PATH_MAX];

	proc_link(target->proc_fd, path, sizeof path, "%s", map_files_link(mapping).text);
	if (!path[0])
		return PRESENCE_UNKNOWN;
	return is_spelled(path, mapping->path) ? PRESENCE_SAME : PRESENCE_OTHER;
}

/* The path with its newlines, and " (deleted)" if the kernel added that. */
static char *true_path(const struct target *target, const struct mapping *mapping)
{
	char *path = xstrdup(mapping->path), link[PATH_MAX];

	if (!strstr(path, ESCAPED_NEWLINE))
		return path;
	proc_link(target->proc_fd, link, sizeof link, "%s", map_files_link(mapping).text);
	if (is_spelled(link, path))
		return memcpy(path, link, strlen(link) + 1);
	for (char *at = path; (at = strstr(at, ESCAPED_NEWLINE));) {
		const char *rest = at + strlen(ESCAPED_NEWLINE);

		*at++ = '\n';
		memmove(at, rest, strlen(rest) + 1);
	}
	return path;
}

static char *deleted_suffix(char *path)
{
	char *suffix = path + length_without_suffix(path, DELETED);

	return *suffix ? suffix : NULL;
}

/* Looks a path up as the target would, or else as we would, without opening it. */
static bool stat_path(const struct target *target, const char *path, struct stat *status)
{
	AUTO_FREE char *inside = xasprintf("root%s", path);

	return fstatat(target->proc_fd, inside, status, AT_SYMLINK_NOFOLLOW) == 0 ||
	       lstat(path, status) == 0;
}

char *mapped_file_name(const struct target *target, const struct mapping *mapping)
{
	char *path = true_path(target, mapping), *suffix = deleted_suffix(path);
	struct stat status;

	if (suffix && !(stat_path(target, path, &status) && status.st_ino == mapping->inode))
		*suffix = '\0';
	return path;
}

uint64_t mapped_file_stamp(const struct target *target, const struct mapping *mapping)
{
	struct link_name link = map_files_link(mapping);
	struct stat status = { 0 };
	char path[PATH_MAX];

	proc_link(target->proc_fd, path, sizeof path, "%s", link.text);
	if (fstatat(target->proc_fd, link.text, &status, 0) != 0)
		stat_path(target, path[0] ? path : mapping->path, &status);

	uint64_t facts[] = { status.st_ino, (uint64_t)status.st_size,
			     (uint64_t)status.st_mtim.tv_sec, (uint64_t)status.st_mtim.tv_nsec };
	return lzma_crc64((const uint8_t *)facts, sizeof facts,
			  lzma_crc64((const uint8_t *)path, strlen(path), 0));
}

struct offer {
	const struct mapping *mapping;
	bool is_core;
	bool (*use)(int fd, void *context);
	void *context;
};

/* On overlayfs, btrfs and FUSE, `stat` and `maps` disagree; our own `maps` can be compared. */
static bool maps_the_same(int fd, const struct mapping *mapping)
{
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);

	if (page == MAP_FAILED)
		return false;

	CLEANUP(maps_deinit) struct maps maps = maps_read(AT_FDCWD, "/proc/self/maps");
	const struct mapping *ours = maps_find(&maps, (uintptr_t)page);
	munmap(page, 1);
	return ours && ours->device == mapping->device && ours->inode == mapping->inode;
}

static bool has_inode(int fd, const struct mapping *mapping)
{
	struct stat status;

	return (fstat(fd, &status) == 0 && status.st_dev == mapping->device &&
		status.st_ino == mapping->inode) ||
	       maps_the_same(fd, mapping);
}

/* Closes the descriptor. Even what map_files gives is checked: the mapping may be gone by now. */
static bool offer_file(const struct offer *offer, int opened)
{
	AUTO_CLOSE int fd = opened;

	return fd >= 0 && (offer->is_core || has_inode(fd, offer->mapping)) &&
	       offer->use(fd, offer->context);
}

/* Offers what a link in /proc leads to, if it has the mapping's name. */
static bool offer_link(const struct offer *offer, int dir_fd, const char *name)
{
	char path[PATH_MAX];

	proc_link(dir_fd, path, sizeof path, "%s", name);
	return is_spelled(path, offer->mapping->path) &&
	       offer_file(offer, regular_file_open(dir_fd, name));
}

/* A memfd, or a deleted file, may still be open in the target. */
static bool offer_descriptors(const struct offer *offer, int proc_fd)
{
	AUTO_ARRAY int *descriptors = proc_list(proc_fd, MAX_DESCRIPTORS_SEARCHED, "fd");

	array_for_each(fd, descriptors) {
		AUTO_FREE char *name = xasprintf("fd/%d", *fd);

		if (offer_link(offer, proc_fd, name))
			return true;
	}
	return false;
}

bool mapped_file_open(const struct target *target, const struct mapping *mapping,
		      const struct root *root, bool (*use)(int fd, void *context), void *context)
{
	struct offer offer = { mapping, !target_is_live(target), use, context };
	AUTO_FREE char *path = true_path(target, mapping);
	int proc_fd = target->proc_fd;

	if (offer_file(&offer, regular_file_open(proc_fd, map_files_link(mapping).text)) ||
	    offer_link(&offer, proc_fd, "exe") ||
	    offer_file(&offer, root_open_file(root, root_inner_path(root, path))) ||
	    /* What it loaded before it changed its root. */
	    offer_file(&offer, regular_file_open(AT_FDCWD, path)))
		return true;

	char *suffix = deleted_suffix(path);
	if (!suffix)
		return false;
	if (!offer.is_core)
		return offer_descriptors(&offer, proc_fd);
	/* For a core file, the same build may have been installed again. */
	*suffix = '\0';
	return offer_file(&offer, regular_file_open(AT_FDCWD, path));
}
