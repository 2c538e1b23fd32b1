#include "file.h"

#include "base/clock.h"
#include "base/containers.h"
#include "binary/root.h"
#include "target/proc_files.h"

#include <fcntl.h>
#include <string.h>

/* How often to look for a file that is not there. */
#define RETRY_NS (20 * NS_PER_MS)
/* The times of files are coarse, and the clock may have been set. */
#define CLOCK_SLACK_NS (2 * NS_PER_S)

/* Each takes a few seconds to read. Most of a jitdump is code, which is skipped. */
#define MAX_PERF_MAP_BYTES (UINT64_C(256) << 20)
#define MAX_JITDUMP_BYTES (UINT64_C(4) << 30)
/* About 3 million names. */
#define MAX_WEIGHT (UINT64_C(512) << 20)

void jit_file_init(struct jit_file *file, enum jit_format format, const char *path)
{
	*file = (struct jit_file){ .format = format, .path = xstrdup(path), .fd = -1 };
}

static void forget(struct jit_file *file)
{
	regions_clear(&file->log.regions);
	file->log = (struct jit_log){ 0 };
	file->seen = (struct stat){ 0 };
}

static void close_file(struct jit_file *file)
{
	forget(file);
	close_pointee(&file->fd);
	file->fd = -1;
}

void jit_file_deinit(struct jit_file *file)
{
	close_file(file);
	free(file->path);
}

static bool predates(const struct stat *status, const struct target *target)
{
	AUTO_FREE char *text = proc_read(AT_FDCWD, "/proc/%d/stat", target->pid);
	const char *field = text ? strrchr(text, ')') : NULL;

	/* The start time, in ticks since boot, is the 20th field after the name. */
	for (int i = 0; field && i < 20; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return false;

	uint64_t boot_ns = clock_read_ns(CLOCK_REALTIME) - clock_read_ns(CLOCK_BOOTTIME);
	uint64_t start_ns =
		boot_ns + strtoull(field, NULL, 10) * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
	return status->st_mtim.tv_sec < (time_t)((start_ns - CLOCK_SLACK_NS) / NS_PER_S);
}

/* Anyone may write in /tmp, and a map outlives its process. NULL if the file can be believed. */
static const char *find_fault(int fd, const struct target *target, const struct root *root,
			      const char *path)
{
	struct stat status, entry;

	if (fstat(fd, &status) != 0 || (status.st_uid != target->uid && status.st_uid != 0))
		return "it belongs to neither the target's user nor root";
	if (status.st_nlink > 1 || (fstatat(root->fd, path + 1, &entry, AT_SYMLINK_NOFOLLOW) == 0 &&
				    S_ISLNK(entry.st_mode)))
		return "it is a link";
	return predates(&status, target) ? "it is older than the process" : NULL;
}

static void try_to_open(struct jit_file *file, const struct runtime_host *host)
{
	if (monotonic_ns() - file->tried_ns < RETRY_NS)
		return;
	file->tried_ns = monotonic_ns();

	struct root root = root_open(host->target->proc_fd);
	const char *path =
		file->format == JIT_JITDUMP ? root_inner_path(&root, file->path) : file->path;
	file->fd = root_open_file(&root, path);

	const char *fault = file->fd < 0 ? NULL : find_fault(file->fd, host->target, &root, path);
	if (fault) {
		profile_note(host->profile, "%s was not used: %s.", path, fault);
		close_file(file);
	}
	root_close(&root);
}

static void read_tail(const struct jit_file *file, char tail[JIT_TAIL_BYTES])
{
	off_t size = MIN(file->seen.st_size, JIT_TAIL_BYTES);

	if (pread(file->fd, tail, (size_t)size, file->seen.st_size - size) != size)
		size = 0;
	memset(tail + size, 0, (size_t)(JIT_TAIL_BYTES - size));
}

static bool was_rewritten(const struct jit_file *file, const struct stat *status)
{
	char tail[JIT_TAIL_BYTES];

	read_tail(file, tail);
	return status->st_size <= file->seen.st_size || memcmp(tail, file->tail, sizeof tail) != 0;
}

/* A later line overrides an earlier one, so the end of a map is right without its start. */
static void skip_excess(struct jit_file *file, const struct runtime_host *host, uint64_t size)
{
	if (file->format != JIT_PERF_MAP || size - file->log.offset <= MAX_PERF_MAP_BYTES)
		return;
	regions_clear(&file->log.regions);
	file->log.offset = size - MAX_PERF_MAP_BYTES;
	file->log.mid_line = true;
	profile_note(host->profile, "Only the last %d MB of %s were read.",
		     (int)(MAX_PERF_MAP_BYTES >> 20), file->path);
}

/* NULL on success. */
static const char *read_up_to(struct jit_file *file, uint64_t size)
{
	AUTO_FREE char *piece = xmalloc(JIT_PIECE_BYTES);
	struct jit_log *log = &file->log;

	if (file->format == JIT_JITDUMP && size > MAX_JITDUMP_BYTES)
		return "it is larger than 4 GB";
	for (uint64_t before = UINT64_MAX; log->offset != before && log->offset < size;) {
		ssize_t count = pread(file->fd, piece, JIT_PIECE_BYTES, (off_t)log->offset);

		before = log->offset;
		(file->format == JIT_PERF_MAP ? perf_map_parse
					      : jitdump_parse)(log, piece, (size_t)MAX(count, 0));
		if (log->damaged)
			return "it is damaged";
		if (log->regions.weight > MAX_WEIGHT)
			return "its names would take more than 512 MB";
	}
	return NULL;
}

bool jit_file_update(struct jit_file *file, const struct runtime_host *host, uint64_t limit)
{
	struct stat status;

	if (file->fd < 0)
		try_to_open(file, host);
	if (file->fd < 0 || file->log.damaged || fstat(file->fd, &status) != 0)
		return true;
	if (!status.st_nlink) {
		close_file(file);
		return true;
	}
	if (status.st_size == file->seen.st_size &&
	    !memcmp(&status.st_mtim, &file->seen.st_mtim, sizeof status.st_mtim))
		return true;
	if (was_rewritten(file, &status))
		forget(file);
	if ((uint64_t)status.st_size > file->log.offset &&
	    (uint64_t)status.st_size - file->log.offset > limit)
		return false;
	file->seen = status;
	read_tail(file, file->tail);
	skip_excess(file, host, (uint64_t)status.st_size);

	/* What is unread may have replaced any name, so all of them go. */
	const char *fault = read_up_to(file, (uint64_t)status.st_size);
	if (fault) {
		profile_note(host->profile, "%s was not used: %s.", file->path, fault);
		forget(file);
		file->log.damaged = true;
	}
	return true;
}
