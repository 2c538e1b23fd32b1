/* A real terminal for a test: a tmux server of its own, with one pane. */
#pragma once

/* Runs an interactive command, such as a shell, in a new terminal. */
void terminal_start(int columns, int rows, const char *command);
void terminal_stop(void);

/* Runs a tmux command, and returns its output. */
char *terminal_do(const char *arguments);

/* Types a line, which has no single quote, and Enter. */
void terminal_type(const char *line);

/* Waits until the screen matches an extended regular expression, in which `.` spans lines. */
char *terminal_await(const char *pattern);
