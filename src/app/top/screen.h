/* The layout of `top`: a heading, the findings, the threads, one tree and the keys. */
#pragma once

#include "recent.h"
#include "report/report.h"

/* What the keys change. */
struct screen {
	struct report_options options;
	enum thread_order order;
	bool paused;
	bool in_tree;	    /* The arrow keys scroll the tree, which gets more room. */
	thread_id selected; /* NO_THREAD for all of them. */
	ptrdiff_t first_thread, first_node;
	int page_rows; /* Of the pane that the arrow keys move in. */
	char *message; /* Shown in place of the keys; or NULL. */
};

void screen_draw(struct screen *screen, struct recent *recent);

/* Moves the selection, or scrolls the tree, as far as it goes. */
void screen_move(struct screen *screen, const struct recent *recent, ptrdiff_t rows);
