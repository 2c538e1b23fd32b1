/*
 * Keeping time in bounded memory. Past a budget of spans, those of one place are merged within
 * windows that double as needed. Counts stay exact, and stalls and long stays keep their times.
 */
#pragma once

#include "profile/profile.h"

/* 2 MB of spans: minutes of a busy service before any order is lost. */
enum { SPAN_BUDGET = 64 * 1024 };

/* Distinct places cannot be merged, so many of those raise the budget. */
static inline bool profile_compaction_due(const struct profile *profile, size_t budget)
{
	return profile->span_count > budget &&
	       profile->span_count > profile->upkeep.compacted_spans / 2 * 3;
}

/* Needs every frame named, and the header's rounds and duration up to date. */
void profile_compact(struct profile *profile, size_t budget);
