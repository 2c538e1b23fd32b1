/* File locks as the kernel lists them, in /proc/locks and after "lock:" in fdinfo. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum file_lock_class { LOCK_WHOLE_FILE, LOCK_OF_PROCESS, LOCK_OF_DESCRIPTION };

struct file_lock {
	enum file_lock_class class; /* flock, POSIX or OFD. */
	bool exclusive;
	pid_t pid; /* That took it, and may be gone; not positive if unknown. */
	uint64_t device, inode;
	int64_t first, last; /* Bytes. */
};

/* The locks in a text that are held, not waited for, as a new stb_ds vector. It cuts the text. */
struct file_lock *file_locks_parse(char *text);

/* Whether two locks on one file exclude each other, unless they have the same holder. */
bool file_locks_conflict(const struct file_lock *a, const struct file_lock *b);
