/* `wallprof top`, in tmux. */
#include "support/test.h"
#include "terminal.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static struct child target;

static int set_up(void **state __attribute__((unused)))
{
	target = target_start("exec $TARGETS/tangle");
	await_blocked(target.pid);
	terminal_start(120, 30, "env -u NO_COLOR PS1=prompt: HISTFILE= dash -i");
	terminal_type("stty -g >stty.before; echo started$?");
	terminal_await("started0");
	return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
	terminal_stop();
	child_kill(&target);
	return 0;
}

/* Returns its PID. */
static pid_t start_top(const char *environment, const char *options)
{
	terminal_type(text("%s sh -c \"echo \\$\\$ >top.pid; exec $WALLPROF top %s %d\"",
			   environment, options, target.pid));
	terminal_await("tangle, pid.*WAITING FOR.*q quit");
	return atoi(run_ok("cat top.pid"));
}

static void press(const char *keys)
{
	terminal_do(text("send-keys %s", keys));
}

/* dash, unlike bash, leaves the terminal's modes as a program left them. */
static void assert_restored(int status)
{
	terminal_await("started0.*prompt:");
	terminal_type("echo status$?,$(stty -g | cmp - stty.before && echo same)");
	terminal_await(text("status%d,same", status));
	assert_string_equal(
		terminal_do("display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}'"),
		"0 1 0\n");
	terminal_type("clear; echo started$?");
	terminal_await("^started0");
}

TEST(shows_findings_threads_waits_and_a_tree)
{
	start_top("", "");
	terminal_await("DEADLOCK.*zeno +sleeping[^\n]*dine[^\n]*right_fork, held by plato");
	terminal_await("All threads.*50.00% doze.*33.33% dine");
	press("Down");
	terminal_await("\nzeno \\([0-9]+\\), callers first.*100.00% dine");
	press("i");
	terminal_await("leaves first.*pthread_mutex_lock.*dine.*start_thread");
	press("q");
	assert_restored(0);
}

TEST(sorts_and_filters)
{
	start_top("", "--thread abel --thread zeno --thread plato");
	press("s s");
	terminal_await("3 threads, by name.*abel +sleeping.*plato +sleeping.*zeno +sleeping");
	press("s");
	terminal_await("by TID.*zeno +sleeping.*plato +sleeping.*abel +sleeping");
}

TEST(pauses_saves_and_forgets)
{
	start_top("", "--thread tangle");
	terminal_await("100.00% first_act");
	press("p");
	terminal_await("PAUSED");
	fputc('\n', target.in);
	fflush(target.in);

	/* Sampling goes on behind the paused screen, so a recording soon has what that lacks. */
	do {
		press("j");
		terminal_await("q quit");
		press("w");
		assert_lacks(terminal_await("Saved wallprof-[^ ]*.pb.gz"), "second_act");
	} while (!folded_samples(run_ok("$WALLPROF report -f folded wallprof-*.pb.gz"),
				 "second_act"));
	press("p t t");
	terminal_await("100.00% second_act");
}

TEST(writes_its_outputs_at_the_end)
{
	start_top("", "-o out.folded");
	press("q");
	assert_restored(0);
	assert_stack(run_ok("cat out.folded"), "zeno dine");
}

TEST(lines_up_wide_names_and_escapes_controls)
{
	start_top("", "");

	char *screen = terminal_await("日本語の名 {14}sleeping");
	assert_contains(screen, "\\x1b[2Jwipe             sleeping");
	press("q");
	assert_restored(0);
	start_top("LC_ALL=C", "");
	terminal_await("\\?{5} {19}sleeping");
}

TEST(follows_the_terminals_size)
{
	start_top("", "");
	press("p");
	for (int rows = 1; rows < 8; rows++) {
		terminal_do(text("resize-window -x %d -y %d", 6 * rows, rows));
		press("Tab NPage End Up");
		terminal_await("^PAUSED");
	}
	terminal_do("resize-window -x 160 -y 50");
	terminal_await("^([^\n]*\n){49}q quit");
}

TEST(scrolls_a_long_tree)
{
	terminal_do("resize-window -y 12");
	start_top("", "");
	/* The finding comes after a few rounds, and takes rows from the tree. */
	terminal_await("DEADLOCK");
	press("Tab End");
	terminal_await("lines [0-9]+-([0-9]+) of \\1\n.*first_act");
	press("Home");
	terminal_await("lines 1-");
}

static bool is_coloured(void)
{
	terminal_await("DEADLOCK");
	return strstr(terminal_do("capture-pane -pe"), "\033[31m");
}

TEST(has_colour_unless_refused)
{
	start_top("", "");
	assert_true(is_coloured());
	press("q");
	assert_restored(0);
	start_top("NO_COLOR=1", "");
	assert_false(is_coloured());
}

TEST(works_without_a_terminfo_entry)
{
	start_top("TERM=no-such-terminal", "");
	press("Down");
	terminal_await("\\([0-9]+\\), callers first");
	press("q");
	assert_restored(0);
}

TEST(suspends_and_resumes)
{
	start_top("", "");
	press("C-z");
	assert_restored(128 + SIGTSTP);
	terminal_type("bg; echo sent$?");
	terminal_await("sent0");
	assert_restored(0);
	terminal_type("fg");
	terminal_await("WAITING FOR");
	press("C-c");
	assert_restored(0);
}

TEST(restores_the_terminal_on_signals)
{
	kill(start_top("", ""), SIGTERM);
	assert_restored(0);
	kill(start_top("ulimit -c 0;", ""), SIGABRT);
	assert_restored(128 + SIGABRT);
}

TEST(ends_with_its_target)
{
	start_top("", "");
	kill(target.pid, SIGKILL);
	terminal_await("wallprof: [^\n]*ended");
	assert_restored(0);
}

TEST(refuses_before_it_takes_the_terminal)
{
	struct run piped = run("$WALLPROF top %d", target.pid);

	assert_int_equal(piped.status, 1);
	assert_string_equal(piped.out, "");
	assert_contains(piped.err, "needs a terminal");
	terminal_type("$WALLPROF top 2147483647");
	terminal_await("wallprof: [^\n]*2147483647");
	assert_restored(1);
}

int main(void)
{
#define IN_TERMINAL(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		IN_TERMINAL(shows_findings_threads_waits_and_a_tree),
		IN_TERMINAL(sorts_and_filters),
		IN_TERMINAL(pauses_saves_and_forgets),
		IN_TERMINAL(writes_its_outputs_at_the_end),
		IN_TERMINAL(lines_up_wide_names_and_escapes_controls),
		IN_TERMINAL(follows_the_terminals_size),
		IN_TERMINAL(scrolls_a_long_tree),
		IN_TERMINAL(has_colour_unless_refused),
		IN_TERMINAL(works_without_a_terminfo_entry),
		IN_TERMINAL(suspends_and_resumes),
		IN_TERMINAL(restores_the_terminal_on_signals),
		IN_TERMINAL(ends_with_its_target),
		IN_TERMINAL(refuses_before_it_takes_the_terminal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
