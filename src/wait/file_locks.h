/* Who holds the file lock that a thread waits for. */
#pragma once

#include "call.h"
#include "holder.h"
#include "lock_lines.h"

struct wait_host;

/* One thread's wait, from round to round. */
struct file_lock_wait {
	struct file_lock wanted; /* Its inode is 0 before Linux 5.14, and then the path must do. */
	int fd;
	uint64_t since_ns;
	struct holder holder;
	int holder_fd; /* -1 if none is known. */
};

/* For CALL_FLOCK and CALL_FCNTL. False if the call asks for no lock. */
bool file_lock_wait_init(struct file_lock_wait *wait, struct target *target,
			 const struct call *call, uint64_t now_ns);

/* Brings `wait->holder` up to date. */
void file_lock_wait_update(struct file_lock_wait *wait, struct wait_host *host,
			   const struct target *target);

void file_locks_forget(struct wait_host *host);
