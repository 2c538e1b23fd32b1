#include "screen.h"

#include "analysis/heading.h"
#include "analysis/tree.h"
#include "analysis/words.h"
#include "base/containers.h"
#include "terminal.h"

#include <curses.h>
#include <string.h>

/* The widths of the threads' columns, each with the space after it. */
enum { TID_WIDTH = 8, STATE_WIDTH = 9, SHARE_WIDTH = 5 };

/* Rows from `top` up to `end`. */
struct pane {
	int top, end;
};

static ptrdiff_t clamp(ptrdiff_t value, ptrdiff_t least, ptrdiff_t most)
{
	return MAX(least, MIN(value, most));
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

/* The selected thread's index among the rows; -1, the row for all threads, if it has none. */
static ptrdiff_t selected_row(const struct screen *screen, const struct recent *recent)
{
	ptrdiff_t row = arrlen(recent->rows) - 1;

	while (row >= 0 && recent->rows[row].thread != screen->selected)
		row--;
	return row;
}

void screen_move(struct screen *screen, const struct recent *recent, ptrdiff_t rows)
{
	if (screen->in_tree) {
		screen->first_node += rows;
		return;
	}

	ptrdiff_t row = clamp(selected_row(screen, recent) + rows, -1, arrlen(recent->rows) - 1);
	screen->selected = row < 0 ? NO_THREAD : recent->rows[row].thread;
}

static void draw_heading(const struct screen *screen, const struct recent *recent)
{
	const struct profile *view = &recent->view;
	AUTO_FREE char *title = profile_title(&recent->window);
	AUTO_FREE char *length = duration_text(view->header.duration_ns);
	AUTO_FREE char *end = moment_text(&view->header, view->header.duration_ns);
	uint64_t running = 0;

	array_for_each(row, recent->rows)
		running += row->states[STATE_RUNNING];
	terminal_put(0, screen->paused ? terminal_put(0, 0, 7, STYLE_WARNING, "PAUSED") : 0, COLS,
		     STYLE_STRONG, "%s | %.1f on CPU | %s up to %.8s UTC", title,
		     percent(running, view->header.rounds) / 100, length, end);
}

/* Details get the rows that the headlines leave. Returns the row after them all. */
static int draw_findings(struct recent *recent, struct pane pane)
{
	int row = pane.top;
	ptrdiff_t spare = pane.end - pane.top - arrlen(recent->findings.list);

	array_for_each(finding, recent->findings.list) {
		if (row >= pane.end)
			break;

		const char *tag = finding_kind_name(finding->kind);
		AUTO_FREE char *sentence = finding_sentence(&recent->window, finding);
		enum style style = finding_is_final(finding->kind) ? STYLE_ALARM : STYLE_WARNING;
		int column = terminal_put(row, 0, (int)strlen(tag) + 2, style, "%s", tag);

		terminal_put(row++, column, COLS, STYLE_PLAIN, "%s", sentence);

		char **details =
			finding_details(&recent->findings.paths, finding, (size_t)MAX(COLS - 2, 1));
		array_for_each(detail, details)
			if (spare-- > 0)
				terminal_put(row++, 2, COLS, STYLE_PLAIN, "%s", *detail);
		texts_destroy(details);
	}
	return row;
}

/* The kernel's names take 15 columns; Java's, and the titles of processes, take more. */
static int name_width(void)
{
	return (int)clamp(COLS / 5, 16, 40);
}

/* The width of the "where" column; the wait has the rest. */
static int where_width(void)
{
	return MAX(0, COLS - TID_WIDTH - name_width() - STATE_WIDTH - 2 * SHARE_WIDTH) / 2;
}

/* Each cell but the last keeps a space after it. */
static void draw_cells(int row, enum style style, const char *const cells[static 7])
{
	const int widths[] = { TID_WIDTH,   name_width(),  STATE_WIDTH, SHARE_WIDTH,
			       SHARE_WIDTH, where_width(), COLS };
	int column = 0;

	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		column = terminal_put(row, column, widths[i] - 1, style, "%s", cells[i]);
		column = terminal_put(row, column, 1, style, " ");
	}
}

static enum style style_of(const struct thread_row *thread)
{
	if (thread->urgency)
		return thread->urgency > 1 ? STYLE_ALARM : STYLE_WARNING;
	if (thread->ended)
		return STYLE_FAINT;
	return state_is_busy(thread->place.state) ? STYLE_BUSY : STYLE_PLAIN;
}

static const char *state_word(const struct thread_row *thread)
{
	if (thread->ended)
		return "gone";
	return thread->place.state == STATE_UNINTERRUPTIBLE
		       ? "uninterr"
		       : thread_state_name(thread->place.state);
}

static void draw_thread(struct recent *recent, const struct thread_row *thread, int row,
			bool selected)
{
	struct paths *paths = &recent->findings.paths;
	uint64_t rounds = MAX(recent->view.header.rounds, thread->samples);
	AUTO_FREE char *tid = xasprintf("%*d", TID_WIDTH - 1, thread->tid);
	AUTO_FREE char *cpu = xasprintf("%3.0f%%", percent(thread->states[STATE_RUNNING], rounds));
	AUTO_FREE char *queued =
		xasprintf("%3.0f%%", percent(thread->states[STATE_RUNNABLE], rounds));
	AUTO_FREE char *wait = wait_text(&recent->view, thread->place.wait);
	AUTO_FREE char *where = path_text(paths, paths_of_stack(paths, thread->place.stack),
					  (size_t)MAX(where_width() - 1, 1));

	draw_cells(row, selected ? STYLE_SELECTED : style_of(thread),
		   (const char *[]){ tid, thread_title(&recent->view, thread->thread),
				     state_word(thread), cpu, queued, where, wait });
}

static void draw_threads(struct screen *screen, struct recent *recent, struct pane pane)
{
	ptrdiff_t selected = selected_row(screen, recent), count = arrlen(recent->rows);
	int height = pane.end - pane.top - 1;
	ptrdiff_t first = clamp(screen->first_thread, selected - height + 1, selected);

	if (height < 1)
		return;
	screen->first_thread = first = clamp(first, -1, count - height);
	draw_cells(pane.top, STYLE_BAR,
		   (const char *[]){ "    TID", "THREAD", "STATE", " CPU", "RUNQ", "WHERE",
				     "WAITING FOR" });
	for (ptrdiff_t i = first; i < MIN(count, first + height); i++) {
		int row = pane.top + 1 + (int)(i - first);

		if (i >= 0)
			draw_thread(recent, &recent->rows[i], row, i == selected);
		else
			terminal_put(row, 0, COLS, selected < 0 ? STYLE_SELECTED : STYLE_PLAIN,
				     "%*s %td thread%s, by %s", TID_WIDTH - 1, "all", count,
				     plural((size_t)count, "s"), thread_order_name(screen->order));
	}
}

/* A node's line, as in the text report, without the first `hidden` levels of its prefix. */
static void draw_node(const struct screen *screen, const struct paths *paths,
		      const struct call_node *nodes, uint32_t node, uint32_t hidden, int row)
{
	int indent = (int)(nodes[node].depth - 1 - hidden);
	AUTO_FREE char *name =
		frame_line_text(paths->profile, paths->labels[nodes[node].label].key, paths->lines);
	AUTO_FREE char *shown = screen->options.full_names ? xstrdup(name) : name_shorten(name);
	uint32_t above = nodes[node].parent;

	for (int column = indent - 1; column >= 0; column--, above = nodes[above].parent)
		if (call_node_has_later_sibling(nodes, above))
			terminal_put(row, column, 1, STYLE_FAINT, "|");
	terminal_put(row, indent, COLS, nodes[node].self ? STYLE_STRONG : STYLE_PLAIN,
		     "+ %.2f%% %s", percent(nodes[node].samples, nodes[0].samples), shown);
}

static struct call_node *selected_tree(const struct screen *screen, const struct recent *recent,
				       struct paths *paths)
{
	struct tree_shape shape = { screen->options.invert, screen->options.threshold_percent };
	AUTO_ARRAY thread_id *threads = NULL;
	bool all = selected_row(screen, recent) < 0;

	array_for_each(row, recent->rows)
		if (all || row->thread == screen->selected)
			arrput(threads, row->thread);
	return call_tree_build(paths, threads, arrlenu(threads), shape);
}

/* Left alone, the tree shows the leaf of its heaviest path, which says more than its root. */
static uint32_t first_node(struct screen *screen, const struct call_node *nodes, int height)
{
	if (!screen->in_tree) {
		ptrdiff_t leaf = 0;

		while (!screen->options.invert && nodes[leaf].end > leaf + 1)
			leaf++;
		screen->first_node = leaf - height + 1;
	}
	screen->first_node = clamp(screen->first_node, 1, arrlen(nodes) - height);
	return (uint32_t)screen->first_node;
}

static void draw_tree(struct screen *screen, const struct recent *recent, struct pane pane)
{
	int height = pane.end - pane.top - 1;
	struct paths paths;

	if (height < 1)
		return;
	paths_init(&paths, &recent->view, screen->options.lines);

	AUTO_ARRAY struct call_node *nodes = selected_tree(screen, recent, &paths);
	AUTO_FREE char *title = selected_row(screen, recent) < 0
					? xstrdup("All threads")
					: thread_text(&recent->view, screen->selected);
	uint32_t first = first_node(screen, nodes, height), hidden = UINT32_MAX;
	uint32_t end = MIN((uint32_t)arrlen(nodes), first + (uint32_t)height);

	terminal_put(pane.top, 0, COLS, screen->in_tree ? STYLE_SELECTED : STYLE_BAR,
		     "%s, %s first | lines %u-%u of %td", title,
		     screen->options.invert ? "leaves" : "callers", MIN(first, end - 1), end - 1,
		     arrlen(nodes) - 1);
	for (uint32_t node = first; node < end; node++)
		hidden = MIN(hidden, nodes[node].depth - 1);
	for (uint32_t node = first; node < end; node++)
		draw_node(screen, &paths, nodes, node, hidden, pane.top + 1 + (int)(node - first));
	paths_deinit(&paths);
}

static void draw_keys(const struct screen *screen)
{
	if (screen->message)
		terminal_put(LINES - 1, 0, COLS, STYLE_WARNING, "%s", screen->message);
	else
		terminal_put(LINES - 1, 0, COLS, STYLE_FAINT,
			     "q quit  p %s  s sort  i invert  w save  t time  Tab %s  Up/Down",
			     screen->paused ? "resume" : "pause",
			     screen->in_tree ? "threads" : "tree");
}

void screen_draw(struct screen *screen, struct recent *recent)
{
	erase();
	draw_keys(screen);
	draw_heading(screen, recent);

	/* Findings get up to a quarter of the screen. Threads get half of the rest, or a fifth. */
	int top = draw_findings(recent, (struct pane){ 1, 1 + LINES / 4 }), end = LINES - 1;
	int share = MAX((end - top) / (screen->in_tree ? 5 : 2), 2);
	int middle = MIN(top + (int)MIN(share, arrlen(recent->rows) + 2), end);

	draw_threads(screen, recent, (struct pane){ top, middle });
	draw_tree(screen, recent, (struct pane){ middle, end });
	screen->page_rows = MAX(1, (screen->in_tree ? end - middle : middle - top) - 1);
	refresh();
}
