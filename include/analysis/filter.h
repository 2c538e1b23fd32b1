/* Keeping only some threads or stacks. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/*
 * Each is an stb_ds vector of patterns, any of which may match. An empty one does not filter. A
 * pattern matches a name that contains it, as plain text or as an extended regular expression.
 */
struct filter {
	const char **threads;  /* On a thread's name or id. */
	const char **matches;  /* Keep stacks with such a frame. */
	const char **excludes; /* Drop stacks with such a frame. */
	uint32_t states;       /* Bit N keeps enum thread_state N; 0 keeps all. */
};

/* Whether every pattern is well-formed. */
bool filter_check(const struct filter *filter, struct error *error);

/*
 * Makes `view` a profile with only the samples that pass. Its `threads` are at the same
 * indices. It borrows from `profile`, so neither may change meanwhile.
 */
void filter_view_init(struct profile *view, const struct profile *profile,
		      const struct filter *filter);
void filter_view_deinit(struct profile *view);
