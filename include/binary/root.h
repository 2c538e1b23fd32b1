/* Opening files by names that a target chose. */
#pragma once

/* A target's view of the file system. */
struct root {
	int fd;	      /* Its root directory; -1 if that is out of reach. */
	char *prefix; /* What precedes its own paths in /proc, as after chroot; often empty. */
};

/* Of the process whose /proc directory is `proc_fd`, which may be -1. */
struct root root_open(int proc_fd);
void root_close(struct root *root);

/* The target's own spelling of a path that /proc shows. */
const char *root_inner_path(const struct root *root, const char *path);

/*
 * Opens a file for reading, or returns -1. It must be regular and not empty: no FIFO or device is
 * ever opened, nor any of the kernel's files whose reading has effects.
 */
int regular_file_open(int dir_fd, const char *path);

/* The same inside a root, which neither symbolic links nor ".." can leave. */
int root_open_file(const struct root *root, const char *path);
