/* The terminal, through ncurses: taking it, giving it back, and writing text that fits. */
#pragma once

#include "base/error.h"

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_BAR,
	STYLE_SELECTED,
	STYLE_ALARM,
	STYLE_WARNING,
	STYLE_BUSY,
};

/* Whether standard input and output are a terminal. */
bool terminal_check(struct error *error);

/* Takes the terminal over. It is given back however the program ends, short of SIGKILL. */
bool terminal_open(bool colour, struct error *error);
void terminal_close(void);

/* Whether the shell has given the terminal to another job. */
bool terminal_is_lent(void);

/* Adopts the terminal's present size. Returns false if it has hung up. */
bool terminal_resize(void);

/*
 * Writes UTF-8 at a place on the screen, cut or padded to `width` columns, and no further than the
 * screen's edge. Returns the column after it.
 */
int terminal_put(int row, int column, int width, enum style style, const char *format, ...)
	__attribute__((format(printf, 5, 6)));
