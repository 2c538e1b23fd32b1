/*
 * Where CPU time is spent. A function that is hot by itself is a spot, whoever calls it. Time that
 * is spread thin is summed up the tree, into the deepest callers that have enough of it.
 */
#pragma once

#include "analysis/paths.h"

struct spots {
	uint64_t *samples; /* Of each path. */
	path_id *callers;  /* For each site, the path that it is summed into; or 0. */
	uint64_t total;
};

/* For the paths that exist so far. */
void spots_init(struct spots *spots, const struct paths *paths);
void spots_deinit(struct spots *spots);

static inline void spots_add(struct spots *spots, path_id site, uint64_t samples)
{
	spots->samples[site] += samples;
	spots->total += samples;
}

/* Fills `callers`, once every sample has been added. */
void spots_settle(struct spots *spots, const struct paths *paths);
