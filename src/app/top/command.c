/* `wallprof top`: the loop that samples, reads keys and redraws. */
#include "../commands.h"

#include "../diagnostic.h"
#include "../output.h"
#include "../session.h"
#include "analysis/words.h"
#include "base/clock.h"
#include "base/containers.h"
#include "screen.h"
#include "terminal.h"

#include <curses.h>

/* Often enough to look alive, and seldom enough to be read. */
#define REFRESH_NS (500 * NS_PER_MS)

/* With very many threads, refreshes are spaced so that sampling gets this many times their time. */
enum { REFRESH_SPACING = 10 };

/* A window may be out by this fraction of its length. */
enum { BLUR_FRACTION = 10 };

/* What the `t` key cycles through. The first is long enough for a stall to come round again. */
static const uint64_t window_lengths_s[] = { 10, 60, 2 };

struct top {
	const struct options *options;
	struct session *session;
	struct screen screen;
	struct recent recent;
	size_t window; /* Index into `window_lengths_s`. */
	uint64_t next_refresh_ns;
	uint64_t taken_ns;	/* The profile's length at the last refresh. */
	uint64_t exact_from_ns; /* The same, at the last refresh before it was compacted. */
	size_t compacted_spans;
};

/*
 * After a long run, compaction blurs time too much to tell the last seconds from those before. The
 * window then starts again from there, rather than pass off old samples as recent.
 */
static uint64_t window_length_ns(struct top *top, const struct profile *profile)
{
	uint64_t length_ns = window_lengths_s[top->window] * NS_PER_S;

	if (top->compacted_spans != profile->upkeep.compacted_spans)
		top->exact_from_ns = top->taken_ns;
	top->compacted_spans = profile->upkeep.compacted_spans;
	top->taken_ns = profile->header.duration_ns;
	if (profile->header.resolution_ns * BLUR_FRACTION <= length_ns)
		return length_ns;
	return MIN(length_ns, top->taken_ns - top->exact_from_ns);
}

static void take_recent(struct top *top)
{
	const struct profile *profile = session_profile(top->session);

	recent_init(&top->recent, profile, window_length_ns(top, profile),
		    &top->options->report.filter);
	recent_sort(&top->recent, top->screen.order);
}

static void update(struct top *top)
{
	uint64_t start_ns = monotonic_ns();

	recent_deinit(&top->recent);
	take_recent(top);
	screen_draw(&top->screen, &top->recent);

	/* The first refreshes come sooner, while the picture is forming. */
	uint64_t wait_ns = MIN(REFRESH_NS, top->recent.view.header.duration_ns);
	top->next_refresh_ns =
		start_ns + MAX(wait_ns, REFRESH_SPACING * (monotonic_ns() - start_ns));
}

/* Saves the whole run under a new name. Returns a new string that tells how it went. */
static char *save(struct top *top)
{
	const struct profile *profile = session_profile(top->session);
	struct options options = *top->options;
	AUTO_ARRAY const char **paths = NULL;
	struct error error;
	AUTO_FREE char *stamp = date_text(clock_read_ns(CLOCK_REALTIME), DATE_COMPACT);
	AUTO_FREE char *path = xasprintf("wallprof-%d-%s.pb.gz", profile->processes[0].pid, stamp);
	arrput(paths, path);
	options.outputs = paths;

	struct outputs *outputs = outputs_open(&options, &error);
	if (!outputs)
		return xstrdup(error.message);

	/* A failure is told on the ordinary screen, along with the text report. */
	terminal_close();
	bool saved = outputs_write(outputs, profile);
	outputs_close(outputs);
	return saved ? xasprintf("Saved %s", path) : xstrdup("Could not save; quit to see why");
}

/* How many rows a key moves by; 0 if it is not such a key. */
static ptrdiff_t rows_of_key(int key, int page_rows)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -page_rows;
	case KEY_NPAGE:
		return page_rows;
	case KEY_HOME:
	case 'g':
		return INT32_MIN;
	case KEY_END:
	case 'G':
		return INT32_MAX;
	default:
		return 0;
	}
}

static void obey(struct top *top, int key)
{
	struct screen *screen = &top->screen;

	free(TAKE(screen->message));
	switch (key) {
	case 'p':
	case ' ':
		screen->paused = !screen->paused;
		break;
	case 's':
		screen->order = (screen->order + 1) % ORDER_COUNT;
		recent_sort(&top->recent, screen->order);
		break;
	case 'i':
	case 'v':
		screen->options.invert = !screen->options.invert;
		screen->first_node = 0;
		break;
	case 'w':
		screen->message = save(top);
		break;
	case 't':
		top->window = (top->window + 1) % ARRAY_SIZE(window_lengths_s);
		top->next_refresh_ns = 0;
		screen->message = xasprintf("Showing up to %ju s", window_lengths_s[top->window]);
		break;
	case '\t':
	case '\n':
		screen->in_tree = !screen->in_tree;
		break;
	case 'L' - '@':
		clearok(curscr, true);
		break;
	default:
		screen_move(screen, &top->recent, rows_of_key(key, screen->page_rows));
	}
}

/* Handles the keys that have come, and a change of size. Returns false to quit. */
static bool read_input(struct top *top)
{
	if (!terminal_resize())
		return false;
	for (int key; (key = getch()) != ERR;) {
		if (key == 'q')
			return false;
		recent_follow(&top->recent, session_samples(top->session));
		obey(top, key);
	}
	recent_follow(&top->recent, session_samples(top->session));
	screen_draw(&top->screen, &top->recent);
	return true;
}

static void follow(struct top *top, struct outputs *outputs)
{
	/* From Ctrl-Z until `fg`. After `bg`, sampling goes on and the terminal is left alone. */
	bool away = false;

	for (;;) {
		enum session_event event = session_step(top->session, away ? -1 : STDIN_FILENO);

		if (event == SESSION_OVER)
			return;
		if (event == SESSION_SUSPEND) {
			terminal_close();
			session_suspend(top->session);
			away = true;
		}
		session_checkpoint(top->session, outputs);
		if (away && terminal_is_lent())
			continue;
		if ((away || event == SESSION_INPUT) && !read_input(top))
			return;
		away = false;
		if (!top->screen.paused && monotonic_ns() >= top->next_refresh_ns)
			update(top);
	}
}

static int run(const struct options *options, struct session *session, struct outputs *outputs)
{
	struct top top = { options, session, .screen = { options->report, .selected = NO_THREAD } };
	struct error error;

	if (!terminal_open(options->report.colour, &error)) {
		diagnostic("%s", error.message);
		return EXIT_NO_PROFILE;
	}
	take_recent(&top);
	follow(&top, outputs);
	terminal_close();
	if (session_targets_ended(session))
		diagnostic("the target has ended");
	session_finish(session);
	recent_deinit(&top.recent);
	free(top.screen.message);

	bool ok = !options->outputs || outputs_write(outputs, session_profile(session));
	return ok ? EXIT_SUCCESS : EXIT_NO_PROFILE;
}

int command_top(const struct options *options)
{
	struct error error;

	if (terminal_check(&error))
		return session_run(options, run);
	diagnostic("%s", error.message);
	return EXIT_NO_PROFILE;
}
