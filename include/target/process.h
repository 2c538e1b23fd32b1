/* A live process as a target. */
#pragma once

#include "base/error.h"
#include "binary/binary.h"
#include "target/proc_text.h"
#include "target/target.h"

enum { IMAGE_MARK_SIZE = 16 };

struct process {
	struct target target; /* Its `space` is NULL while there is no program image. */
	int folder_fd;	      /* /proc/PID, which is usually `target.proc_fd` as well. */
	uint64_t reads;	      /* How often its memory has been read. */

	/* The kernel's AT_RANDOM bytes, which tell one image from the next. */
	uint64_t mark_address;
	uint8_t mark[IMAGE_MARK_SIZE];
};

/* The process that a PID or a thread's id belongs to, if it is one that has a user stack. */
bool process_identify(pid_t id, pid_t *pid, struct error *error);

/* NULL if it is gone. It has no image yet. */
struct process *process_open(pid_t pid);
void process_close(struct process *process);

enum image_result {
	IMAGE_LOADED,
	IMAGE_ABSENT, /* In the middle of an exec or an exit. */
	IMAGE_REFUSED,
};

/* Fills `target` from the program that it runs now. Only IMAGE_REFUSED sets the error. */
enum image_result process_load_image(struct process *process, struct binary_set *binaries,
				     struct error *error);
void process_drop_image(struct process *process);

/* False after an exec, and once the thread that we read through has exited. */
bool process_image_holds(struct process *process);

/* Both include a main thread that has exited before the others. */
size_t process_count_threads(const struct process *process);
void process_list_threads(const struct process *process, pid_t **tids);

/* Unlike a look at each thread, this is not misled by an exec, which changes a thread's id. */
bool process_has_ended(const struct process *process);

/* Appends the processes that one thread has started. */
void process_list_children(const struct process *process, pid_t tid, pid_t **pids);

bool process_read_stat(const struct process *process, pid_t tid, struct task_stat *stat);

/* argv[0], cut before any word that starts with a dash, as a new string; NULL if unreadable. */
char *process_read_title(const struct process *process);

/* Reads any thread's memory, from any thread of ours. Returns how many bytes it got. */
size_t remote_read(pid_t tid, uint64_t address, void *buffer, size_t size);
