/* A thread's spans, summed by place and divided in time. */
#pragma once

#include "analysis/paths.h"

struct visit {
	struct place key;
	uint64_t samples, moves;
};

/* Adds samples to an stb_ds map of visits, which stay in the order of their first appearance. */
void visits_add(struct visit **visits, struct place place, uint64_t samples, uint64_t moves);

/* A new map of a thread's visits. */
struct visit *visits_of_thread(const struct profile *profile, thread_id thread);

/*
 * The place that best stands for some visits: the commonest, with its stack cut to what most of
 * the samples share. That is the whole stack of a thread asleep, and the function that holds
 * the loop of a busy one.
 */
struct place visits_typical(struct paths *paths, const struct visit *visits);

/*
 * The index after the spans that overlap `spans[first]`, directly or not. Within such a cluster
 * order has been lost; between clusters it is exact. Sets `*last_ns` to the cluster's end.
 */
size_t cluster_end(const struct span *spans, size_t first, uint64_t *last_ns);

/* Whether a thread whose last sample was at `last_ns` was still there when sampling ended. */
bool lasts_to_end(const struct profile_header *header, uint64_t last_ns);
