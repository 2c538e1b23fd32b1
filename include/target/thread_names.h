/* The kernel's names for threads. */
#pragma once

#include "target/process.h"

#include <pthread.h>

/* Empty if the thread is gone. */
struct thread_name {
	char text[64];
};

struct thread_name thread_name_read(const struct process *process, pid_t tid);

/* Reads many on another CPU, since they are a quarter of the work of a large dump. */
struct name_batch {
	const struct process *process;
	const pid_t *tids; /* An stb_ds vector, borrowed. */
	struct thread_name *names;
	pthread_t reader;
};

/* If this succeeds, `name_batch_finish` must follow. */
bool name_batch_start(struct name_batch *batch, const struct process *process, const pid_t *tids);

/* A new array with a name for each of `tids`. */
struct thread_name *name_batch_finish(struct name_batch *batch);
