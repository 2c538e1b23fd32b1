/* The words in which every report speaks of a profile. A `char *` result is a new string. */
#pragma once

#include "analysis/paths.h"

/* "function", or with `lines` and where it is known, "function at file:line". */
char *frame_line_text(const struct profile *profile, struct frame_line line, bool lines);

/* A C++ or Rust name with "..." for its arguments: "std::vector<...>::push_back(...)". */
char *name_shorten(const char *name);

/* The same with nothing for them, nor a return type: "std::vector::push_back". */
char *name_bare(const char *name);

/*
 * Where a path is, in at most `columns`: "Pool::worker > Cache::get > pthread_mutex_lock". It has
 * as many of the innermost functions as fit, and stops at the call that leaves the program's code.
 */
char *path_text(const struct paths *paths, path_id path, size_t columns);

/* The same, from no more than the innermost `frames` of the path's site. */
char *path_text_within(const struct paths *paths, path_id path, uint32_t frames, size_t columns);

/* "fsync /srv/db/4.log", "mutex g_cache, held by pool-1 (23709)". Empty for no wait. */
char *wait_text(const struct profile *profile, wait_id id);

/* A place's wait; for want of one its state, such as "on CPU". */
char *place_text(const struct profile *profile, struct place place);

/* Its name; or, for the main thread of one process among several, any title that it has set. */
const char *thread_title(const struct profile *profile, thread_id id);

/* "pool-1 (23709)". */
char *thread_text(const struct profile *profile, thread_id id);

/* An stb_ds vector of threads, briefly: one as above, or "8 x pool-*", or "9 threads: a, b". */
char *threads_text(const struct profile *profile, const thread_id *threads);

/* "300 ms", "1.5 s", "2 h 5 min". */
char *duration_text(uint64_t ns);

enum date_style {
	DATE_PLAIN,   /* "2027-01-02 09:26:47 UTC" */
	DATE_ISO,     /* "2027-01-02T09:26:47Z" */
	DATE_COMPACT, /* "20270102T092647Z" */
};

char *date_text(uint64_t unix_ns, enum date_style style);

/* The UTC time of day of a moment in the profile: "09:26:47.54". */
char *moment_text(const struct profile_header *header, uint64_t ns);

/* The ending of a noun that follows `count`: nothing after 1. */
static inline const char *plural(uint64_t count, const char *ending)
{
	return count == 1 ? "" : ending;
}

/* Frees an stb_ds vector of strings. */
void texts_destroy(char **texts);
