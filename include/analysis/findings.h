/* The answer: who is stuck behind whom, what stalled, and where the threads' time goes. */
#pragma once

#include "analysis/filter.h"
#include "analysis/paths.h"

#define NO_THREAD UINT32_MAX

/* In the order in which they are listed. */
enum finding_kind {
	FINDING_DEADLOCK,  /* A lasting cycle of waits. */
	FINDING_ABANDONED, /* A lasting wait for a lock whose holder has exited. */
	FINDING_BLOCKED,   /* A lasting wait for a lock whose holder is doing something else. */
	FINDING_STALL,	   /* A thread stayed away from its idle place for long. */
};

/* Whether the threads can never go on. */
static inline bool finding_is_final(enum finding_kind kind)
{
	return kind == FINDING_DEADLOCK || kind == FINDING_ABANDONED;
}

/* A thread, and where it was. */
struct sighting {
	thread_id thread;
	struct place place;
};

struct stay {
	uint64_t start_ns, length_ns;
};

/* Vectors are stb_ds vectors. Times count from the start of the profile. */
struct finding {
	enum finding_kind kind;
	/*
	 * A deadlock's cycle, each waiting for the next. For a lock, its longest waiter and then,
	 * if it was sampled, its holder. For a stall, the threads that stalled at this place.
	 */
	struct sighting *threads;
	thread_id *behind; /* Other threads that wait for these, directly or not. */
	uint64_t start_ns;
	uint64_t length_ns; /* Of several stalls, the median. */
	bool ongoing;	    /* It had not ended when sampling did. */

	/* Of a stall alone. */
	struct stay *stays; /* Each time that it happened, in order. */
	uint64_t longest_ns;
	uint64_t period_ns; /* 0 unless they come regularly. */
	struct place idle;  /* Where the thread normally waits; all zeros if that is not known. */
	struct sighting holder; /* Of the lock that its first thread waited for, or NO_THREAD. */
};

/* Samples of any threads in the same code, waiting in the same way. */
struct ranked_place {
	struct place place;	 /* The commonest among them. */
	double average_threads;	 /* Samples for each round. */
	double running_threads;	 /* The part of that on a CPU, */
	double runnable_threads; /* and waiting for one. */
	uint32_t shared_frames;	 /* How many of its innermost frames they share. */
	thread_id *threads;
	uint32_t objects;	/* How many different things were waited for. */
	uint32_t holders;	/* How many different holders they had. */
	bool in_callees;	/* It sums up CPU time that is spread thin below its function. */
	bool idle;		/* The threads seem to be waiting for work. */
	bool never_moved;	/* No thread ran while it was here, nor was seen elsewhere. */
	struct sighting holder; /* Of `place.wait`, meanwhile. NO_THREAD if there is none. */
};

struct findings {
	struct paths paths;	     /* Without lines. */
	struct finding *list;	     /* By kind, then the gravest first. */
	struct ranked_place *places; /* By falling average, with the idle ones last. */
	struct home *homes;	     /* Each thread's idle place. */
};

/*
 * Borrows a profile whose frames are named. Pass it unfiltered: `filter`, which may be NULL, picks
 * the findings and places, but hides no holder from them.
 */
void findings_init(struct findings *findings, const struct profile *profile,
		   const struct filter *filter);
void findings_deinit(struct findings *findings);

/* Whether a thread that passes the filter seems to be waiting for work at `place`. */
bool findings_is_idle(struct findings *findings, thread_id thread, struct place place);

/*
 * For a hang detector, a new stb_ds vector: the deadlocks, and each single stall that lasted until
 * `since_ns` or later. One `paths`, without lines, serves every call as its profile grows.
 */
struct finding *finding_list_recent(struct paths *paths, const struct filter *filter,
				    uint64_t since_ns);
void finding_list_destroy(struct finding *list);

/* "DEADLOCK", "ABANDONED", "BLOCKED" or "STALL". */
const char *finding_kind_name(enum finding_kind kind);

/* A new string to follow that word: "2 threads in a cycle for 5.0 s, 6 more behind them". */
char *finding_sentence(const struct profile *profile, const struct finding *finding);

/* The lines under that sentence, each meant to fit `columns`. Free them with `texts_destroy`. */
char **finding_details(struct paths *paths, const struct finding *finding, size_t columns);

/* A new string: `lead`, then "Cache::evict > fsync /srv/db/4.log". */
char *place_sentence(struct paths *paths, const char *lead, struct place place, size_t columns);

/* The same, led by "holder pool-1 (23709) is in ". */
char *holder_sentence(struct paths *paths, struct sighting holder, size_t columns);

/* A new string: the functions that its samples share, as `path_text` gives them. */
char *ranked_place_where(struct paths *paths, const struct ranked_place *place, size_t columns);

/* A new string: "mutex g_cache, held by pool-1 (237)", "recvfrom tcp 10.0.0.2:80 (or 7 others)". */
char *ranked_place_sentence(const struct profile *profile, const struct ranked_place *place);
