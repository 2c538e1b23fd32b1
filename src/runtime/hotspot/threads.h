/* A JVM's list of its Java threads. */
#pragma once

#include "vm.h"

struct thread_entry {
	pid_t key; /* In the target's namespace. */
	uint64_t value;
};

struct inner_entry {
	pid_t key, value;
};

struct threads {
	const struct vm *vm;
	struct tids *tids;
	struct thread_entry *list;
	struct inner_entry *inner_tids;
	uint64_t stamp; /* Of the list as it was read. */
	uint64_t read_ns, cost_ns;
};

void threads_init(struct threads *threads, const struct vm *vm);
void threads_deinit(struct threads *threads);

/* Reads the list again if it seems to have changed. */
void threads_refresh(struct threads *threads);

/* A thread's JavaThread; 0 if it has none, as the collector's threads do not. */
uint64_t threads_find(struct threads *threads, pid_t tid);

/* The reverse; 0 if the thread is gone. */
pid_t threads_tid(struct threads *threads, uint64_t thread);
