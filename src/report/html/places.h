/*
 * A profile's stacks, states and waits as the page wants them. All are numbered by first
 * appearance, so that a recording gives the same page as the run that made it.
 */
#pragma once

#include "../json/stream.h"
#include "analysis/findings.h"
#include "report/report.h"

/* What a sample counts as, which picks its colour. Lanes fill from the bottom in this order. */
enum channel {
	CHANNEL_RUNNING,
	CHANNEL_RUNNABLE,
	CHANNEL_LOCK,
	CHANNEL_UNINTERRUPTIBLE,
	CHANNEL_STOPPED,
	CHANNEL_SLEEPING,
	CHANNEL_IDLE,
	CHANNEL_STATELESS, /* From a file that does not give states. */
	CHANNEL_COUNT,
};

struct page_place {
	struct page_place_key {
		struct place place;
		uint32_t channel; /* One thread may be idle where another is not. */
	} key;
	uint32_t number; /* On the page, where places are in the order of their nodes. */
	path_id path;
};

struct page_places {
	struct paths paths;
	struct findings *findings;
	struct page_place *map;
	uint32_t *node_of_path; /* Nodes are paths in preorder. */
	uint32_t *by_number;	/* Indices into `map`. */
};

void page_places_init(struct page_places *places, const struct profile *view,
		      struct findings *findings, bool lines);
void page_places_deinit(struct page_places *places);

uint32_t page_places_number(struct page_places *places, thread_id thread, struct place place);

/* Writes the members of `Data` for names, nodes, channels, places and waits. */
void page_places_write(const struct page_places *places, struct json *json,
		       const struct report_options *options);
