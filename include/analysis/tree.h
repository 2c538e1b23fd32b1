/* The call tree of some threads, merged by name. */
#pragma once

#include "analysis/paths.h"

struct call_node {
	label_id label; /* In the `paths` that the tree was built from; 0 at the root. */
	uint32_t depth; /* 0 at the root. */
	uint32_t parent;
	uint32_t end; /* The index after its last descendant: its next sibling, if it has one. */
	uint64_t samples; /* With those of its descendants. */
	uint64_t self;	  /* Of stacks that end here. */
};

struct tree_shape {
	bool invert;		  /* Leaves first. */
	double threshold_percent; /* Nodes under this share get no children. */
};

/*
 * A new stb_ds vector of nodes in the order in which they are printed: node 0 is a nameless root,
 * each node comes before its descendants, and siblings come by falling share, then by name. So
 *
 *	for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end)
 *
 * visits a node's children. One `paths` serves any number of trees.
 */
struct call_node *call_tree_build(struct paths *paths, const thread_id *threads, size_t count,
				  struct tree_shape shape);

static inline bool call_node_has_later_sibling(const struct call_node *nodes, uint32_t node)
{
	return nodes[node].end < nodes[nodes[node].parent].end;
}

struct path_samples {
	path_id path;
	uint64_t samples;
};

/* A new stb_ds vector of the threads' distinct paths with their samples, in any order. */
struct path_samples *paths_sampled(struct paths *paths, const thread_id *threads, size_t count);
