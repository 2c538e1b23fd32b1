/* Where a thread waits when it has nothing to do. */
#pragma once

#include "visits.h"

enum rest {
	REST_NONE,   /* Busy, or held up by a lock, a disk or a full buffer. */
	REST_INPUT,  /* Reading from one peer: a server's idle place, but a client's delay. */
	REST_TIMER,  /* Asleep for a time of its own choosing. */
	REST_QUEUE,  /* Until another thread or process wakes it. */
	REST_EVENTS, /* In an event loop's wait. */
};

/* In what way a place could be a thread's idle place. */
enum rest place_rest(struct paths *paths, struct place place);

struct home {
	enum rest rest; /* REST_NONE if the thread has no idle place. */
	struct place place;
	path_id site;
	uint32_t depth; /* In the program's own frames. */
	uint64_t samples;
	uint64_t departures; /* How often it was seen to have woken. */
	bool is_deep; /* Its peers wait far higher up their stacks, so it is likely in mid-job. */
};

/* The idle place of a thread that has samples. */
struct home home_find(struct paths *paths, thread_id thread);

/* Sets `is_deep` in the homes of all threads. */
void homes_compare(const struct paths *paths, struct home *homes, size_t count);

/* Whether a thread at `place` is idle: at its home, or at a second such place. */
bool home_covers(struct paths *paths, const struct home *home, struct place place);
