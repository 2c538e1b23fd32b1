/* Who holds the monitor, or the java.util.concurrent lock, that a thread waits for. */
#pragma once

#include "heap.h"
#include "threads.h"

struct holder_entry {
	uint64_t key, value;
};

struct locks {
	struct heap *heap;
	struct threads *threads;
	/* Which JavaThread a monitor's owner last turned out to be. An stb_ds map, of one epoch. */
	struct holder_entry *holders;
	uint64_t epoch;
};

void locks_deinit(struct locks *locks);

/* As `runtimes_describe_wait`, for a JavaThread. */
bool locks_describe(struct locks *locks, uint64_t thread, struct wait *wait);
