/*
 * Stacks as a reader sees them: merged by name, so that two calls from one function are one path.
 *
 * The table fills on demand and costs nothing for stacks that nobody asks about. It follows a
 * profile that grows, provided that a frame is named before it is asked about. Path 0 is the empty
 * path, and a caller's id is less than its callees'.
 */
#pragma once

#include "profile/profile.h"

typedef uint32_t path_id;
typedef uint32_t label_id;

/* Whose code a function is. All but the program's own is plumbing. */
enum layer { LAYER_PROGRAM, LAYER_RUNTIME, LAYER_SYSTEM };

/* A function, or with `lines` a line in one. */
struct label {
	struct frame_line key;
	enum frame_kind kind;
	enum layer layer;
	bool takes_lock; /* By its name. */
	bool anonymous;	 /* Named "binary+0xoffset". */
};

struct path_key {
	path_id caller;
	label_id label;
};

struct path {
	struct path_key key;
	uint32_t depth;
	path_id own;	     /* This path, cut after its innermost function that is not plumbing. */
	path_id site;	     /* This path, cut after the call that leaves the program's own code. */
	bool is_managed;     /* It has a frame of a runtime, so native code below is plumbing. */
	uint32_t since_lock; /* The program's frames since one that takes a lock; or UINT32_MAX. */
};

struct paths {
	const struct profile *profile;
	bool lines;
	struct label *labels;
	struct path *entries;
	path_id *by_stack; /* 0 until asked for. */
	label_id *by_line; /* The same, parallel to the profile's `lines`. */
	uint32_t *slots;   /* Scratch for trees, by path. All 0 between uses. */
};

/* Borrows the profile. With `lines`, frames merge only if their file and line agree too. */
void paths_init(struct paths *paths, const struct profile *profile, bool lines);
void paths_deinit(struct paths *paths);

path_id paths_of_stack(struct paths *paths, stack_id stack);

static inline path_id path_caller(const struct paths *paths, path_id path)
{
	return paths->entries[path].key.caller;
}

/* Of the innermost function. */
static inline const struct label *path_label(const struct paths *paths, path_id path)
{
	return &paths->labels[paths->entries[path].key.label];
}

static inline bool path_in_plumbing(const struct paths *paths, path_id path)
{
	return paths->entries[path].own != path;
}

static inline const char *path_function(const struct paths *paths, path_id path)
{
	return profile_string(paths->profile, path_label(paths, path)->key.function);
}

static inline path_id paths_site_of(struct paths *paths, stack_id stack)
{
	path_id path = paths_of_stack(paths, stack);

	return paths->entries[path].site;
}

/* Replaces the vector `*labels` with a path's, root first. */
void path_labels(const struct paths *paths, path_id path, label_id **labels);

/* The shortest beginning of a stack whose path has `depth` functions or more. */
stack_id paths_cut_stack(struct paths *paths, stack_id stack, uint32_t depth);

/* The longest path that both begin with. */
path_id paths_common(const struct paths *paths, path_id a, path_id b);

/* Orders by text, so that no result depends on how a profile numbers things. */
int paths_compare_labels(const struct paths *paths, label_id a, label_id b);
