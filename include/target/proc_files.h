/* Files and folders of /proc by a formatted path: from `dir_fd`, unless it is absolute. */
#pragma once

#include "target/proc_text.h"

/* The file's text as a new string; NULL, with errno set, if it cannot be read. */
char *proc_read(int dir_fd, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The numbers that name a folder's entries, at most `limit`, as a new stb_ds vector. */
int *proc_list(int dir_fd, size_t limit, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* The numbers in a file such as `children`, as a new stb_ds vector. */
int *proc_numbers(int dir_fd, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A link's text, cut to fit. This never touches the filesystem that the link leads to. */
bool proc_link(int dir_fd, char *link, size_t size, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* Of any thread on the machine. False if it has exited. */
bool proc_living_task(pid_t pid, pid_t tid, struct task_stat *stat);
