#include "lock_lines.h"

#include "base/containers.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

/* "3: POSIX  ADVISORY  WRITE 13506 fe:00:10954033 0 EOF". A waiter has "->" after the colon. */
static bool parse_line(const char *line, struct file_lock *lock)
{
	static const char *const classes[] = { "FLOCK", "POSIX", "OFDLCK" };
	char class[8], mode[8], last[24];
	unsigned major, minor;

	if (sscanf(line, "%*d: %7s %*s %7s %d %x:%x:%" SCNu64 " %" SCNd64 " %23s", class, mode,
		   &lock->pid, &major, &minor, &lock->inode, &lock->first, last) != 8)
		return false;
	lock->exclusive = !strcmp(mode, "WRITE");
	lock->device = makedev(major, minor);
	lock->last = strcmp(last, "EOF") ? strtoll(last, NULL, 10) : INT64_MAX;
	for (unsigned i = 0; i < ARRAY_SIZE(classes); i++) {
		if (!strcmp(class, classes[i])) {
			lock->class = i;
			return true;
		}
	}
	return false;
}

struct file_lock *file_locks_parse(char *text)
{
	struct file_lock *locks = NULL, lock;

	for (const char *line; (line = strsep(&text, "\n"));)
		if (parse_line(without_prefix(line, "lock:"), &lock))
			arrput(locks, lock);
	return locks;
}

bool file_locks_conflict(const struct file_lock *a, const struct file_lock *b)
{
	return (a->class == LOCK_WHOLE_FILE) == (b->class == LOCK_WHOLE_FILE) &&
	       (a->exclusive || b->exclusive) && a->first <= b->last && b->first <= a->last;
}
