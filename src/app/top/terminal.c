#include "terminal.h"

#include "base/containers.h"
#include "base/text.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>
#include <wchar.h>

/* plain.terminfo, compiled, in the form that ncurses takes from $TERMINFO in place of a folder. */
extern const char plain_terminfo[];

/* How long the rest of an arrow key's sequence is awaited. Sampling pauses meanwhile. */
enum { ESCAPE_DELAY_MS = 25 };

/* A style's colour pair has the style's number, and stays undefined without colour. */
static const struct {
	attr_t attributes;
	short colour; /* 0 for the terminal's own. */
} styles[] = {
	[STYLE_PLAIN] = { A_NORMAL, 0 },
	[STYLE_STRONG] = { A_BOLD, 0 },
	[STYLE_FAINT] = { A_DIM, 0 },
	[STYLE_BAR] = { A_REVERSE, 0 },
	[STYLE_SELECTED] = { A_REVERSE | A_BOLD, COLOR_CYAN },
	[STYLE_ALARM] = { A_BOLD, COLOR_RED },
	[STYLE_WARNING] = { A_BOLD, COLOR_YELLOW },
	[STYLE_BUSY] = { A_NORMAL, COLOR_GREEN },
};

bool terminal_check(struct error *error)
{
	const char *type = getenv("TERM");

	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && !(type && strcmp(type, "dumb") == 0))
		return true;
	return error_set(error, "top needs a terminal; 'wallprof PID' prints a report anywhere");
}

void terminal_close(void)
{
	if (stdscr && !isendwin())
		endwin();
}

static void close_and_die(int number)
{
	terminal_close(); /* NOLINT(bugprone-signal-handler): the last thing that we do. */
	raise(number);
}

/* The session turns the usual signals into events. These are the others that end a program. */
static void close_on_any_exit(void)
{
	static const int fatal[] = { SIGABRT, SIGALRM, SIGBUS,	SIGFPE,	 SIGILL,
				     SIGSEGV, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ };
	struct sigaction action = { .sa_handler = close_and_die, .sa_flags = (int)SA_RESETHAND };
	struct sigaction old;

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, NULL);
	atexit(terminal_close);
}

/* A container may have no terminfo at all, and a server may not know a newer emulator's name. */
static const char *choose_type(void)
{
	if (setupterm(NULL, STDOUT_FILENO, &(int){ 0 }) == OK) {
		del_curterm(cur_term);
		return getenv("TERM");
	}
	setenv("TERMINFO", plain_terminfo, true);
	return "plain";
}

/* Unless it finds Ctrl-Z taken, ncurses handles that itself, and would repaint after `bg`. */
static bool start_curses(void)
{
	sighandler_t on_suspend = signal(SIGTSTP, SIG_IGN);
	bool started = newterm(choose_type(), stdout, stdin);

	signal(SIGTSTP, on_suspend);
	return started;
}

static void define_colours(void)
{
	start_color();
	use_default_colors();
	for (size_t style = 0; style < ARRAY_SIZE(styles); style++)
		if (styles[style].colour)
			init_pair((short)style, styles[style].colour, -1);
}

/* Ctrl-S would block our output, and with it the sampling. */
static void refuse_flow_control(void)
{
	struct termios mode;

	tcgetattr(STDOUT_FILENO, &mode);
	mode.c_iflag &= ~(tcflag_t)IXON;
	tcsetattr(STDOUT_FILENO, TCSANOW, &mode);
	def_prog_mode();
}

bool terminal_open(bool colour, struct error *error)
{
	if (!start_curses())
		return error_set(error, "cannot drive this terminal");
	close_on_any_exit();
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	refuse_flow_control();
	if (colour && has_colors())
		define_colours();
	return true;
}

bool terminal_is_lent(void)
{
	pid_t holder = tcgetpgrp(STDIN_FILENO);

	return holder > 0 && holder != getpgrp();
}

bool terminal_resize(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
		return false;
	if (is_term_resized(size.ws_row, size.ws_col)) {
		resize_term(size.ws_row, size.ws_col);
		clearok(curscr, true);
	}
	return true;
}

/* The next character of valid UTF-8, or '?' if the locale cannot show it. */
static wchar_t next_character(const char **text)
{
	const char *start = *text;
	wchar_t character;

	do
		++*text;
	while (utf8_continues(**text));

	size_t size = (size_t)(*text - start);
	bool known = mbrtowc(&character, start, size, &(mbstate_t){ 0 }) == size;
	return known && wcwidth(character) >= 0 ? character : L'?';
}

int terminal_put(int row, int column, int width, enum style style, const char *format, ...)
{
	va_list arguments;
	int end = MIN(column + width, COLS);

	if (move(row, column) == ERR)
		return column + width;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);

	attr_set(styles[style].attributes, COLORS && styles[style].colour ? (short)style : 0, NULL);
	for (const char *rest = text; *rest;) {
		wchar_t character = next_character(&rest);

		if (column + wcwidth(character) > end)
			break;
		addnwstr(&character, 1);
		column += wcwidth(character);
	}
	for (; column < end; column++)
		addch(' ');
	return end;
}
