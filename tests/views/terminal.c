#include "terminal.h"

#include "base/clock.h"
#include "support/test.h"

#include <regex.h>

#define PATIENCE_NS (60 * NS_PER_S)

static struct child server;

char *terminal_do(const char *arguments)
{
	return run_ok("tmux -u -S tmux.socket %s", arguments);
}

void terminal_start(int columns, int rows, const char *command)
{
	/* With -D the server stays our child, and ends with us. */
	server = child_start("LC_ALL=C.UTF-8 exec tmux -D -f /dev/null -S tmux.socket");
	run_ok("for i in {1..6000}; do tmux -S tmux.socket set -g status off && exit; sleep 0.01; "
	       "done; false");
	terminal_do(text("new-session -d -x %d -y %d %s", columns, rows, command));
}

void terminal_stop(void)
{
	terminal_do("kill-server");
	child_finish(&server);
}

void terminal_type(const char *line)
{
	terminal_do(text("send-keys -l '%s' \\; send-keys Enter", line));
}

char *terminal_await(const char *pattern)
{
	uint64_t end_ns = monotonic_ns() + PATIENCE_NS;
	regex_t regex;
	char *screen;

	assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), 0);
	while (regexec(&regex, screen = terminal_do("capture-pane -p"), 0, NULL, 0) != 0) {
		if (monotonic_ns() > end_ns) {
			fputs(screen, stderr);
			FAIL("the screen never matched %s", pattern);
		}
		nanosleep(&(struct timespec){ .tv_nsec = 20 * NS_PER_MS }, NULL);
	}
	regfree(&regex);
	return screen;
}
