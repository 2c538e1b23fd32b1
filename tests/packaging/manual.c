/* The help, the man page and the completions tell of the same options, and the completions work. */
#include "../views/terminal.h"
#include "support/test.h"

#include <stdlib.h>
#include <unistd.h>

#define COMPLETIONS "$SOURCE/packaging/completions/wallprof"
#define MAN_PAGE "groff -man -Tascii -P-cbou -rLL=200n $(dirname $WALLPROF)/man/wallprof.1"

/* The short and long options that a command's output has at the start of a line, sorted. */
#define LEADING_OPTIONS " | grep -oP '^ {2,7}\\K(-\\w, )?--[\\w-]+' | sed 's/, /\\n/' | sort"

static char *help_options(void)
{
	char *options = run_ok("$WALLPROF --help" LEADING_OPTIONS);

	assert_contains(options, "--on-stall\n");
	return options;
}

/* Each offers words for the end of a line, one to a line of output, in order. */
static char *bash_offers(const char *line)
{
	return run_ok(". /usr/share/bash-completion/bash_completion; . " COMPLETIONS ".bash; "
		      "COMP_LINE='%s'; COMP_POINT=${#COMP_LINE}; "
		      "read -ra COMP_WORDS <<<\"$COMP_LINE\"; "
		      "[[ $COMP_LINE != *' ' ]] || COMP_WORDS+=(''); "
		      "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _wallprof; "
		      "printf '%%s\\n' \"${COMPREPLY[@]}\" | sort -u",
		      line);
}

static char *fish_offers(const char *line)
{
	return run_ok("HOME=$PWD fish -N -c \"source " COMPLETIONS ".fish; complete -C '%s'\" | "
		      "cut -f1 | sort -u",
		      line);
}

TEST(the_help_has_every_option_that_is_parsed)
{
	assert_string_equal(run_ok("grep -oP '\\{ \"\\K[a-z-]+(?=\", \\w+_argument)' "
				   "$SOURCE/src/app/options.c | "
				   "sed 's/^/--/' | sort"),
			    run_ok("grep -e ^-- <<<'%s'", help_options()));
}

TEST(the_help_fits_80_columns)
{
	assert_in_range(atoi(run_ok("$WALLPROF --help | wc -L")), 1, 80);
}

TEST(the_man_page_has_the_options_of_the_help)
{
	assert_string_equal(run_ok(MAN_PAGE LEADING_OPTIONS), help_options());
}

TEST(the_completions_have_the_options_of_the_help)
{
	char *options = help_options();

	assert_string_equal(bash_offers("wallprof -"), run_ok("grep -e ^-- <<<'%s'", options));
	assert_string_equal(fish_offers("wallprof -"), options);
	assert_string_equal(
		run_ok("grep -oP \"['{,]\\*?\\K(-\\w|--[\\w-]+)(?=[+=]?[[,}])\" " COMPLETIONS
		       ".zsh | sort"),
		options);
}

/* wallprof lists an option's values when it is given a wrong one. */
TEST(all_give_the_values_that_are_accepted)
{
	static const char *const options[] = { "backend", "format", "group", "state" };

	for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
		const char *line = text("wallprof --%s ", options[i]);
		char *values =
			run_ok("$WALLPROF --%s=wrong 1 2>&1 | grep -oP '(takes|are) \\K[\\w|, ]+?"
			       "(?=, not| \\()' | grep -oP '\\w+' | sort",
			       options[i]);

		assert_string_equal(bash_offers(line), values);
		assert_string_equal(fish_offers(line), values);
		assert_string_equal(run_ok("grep -oP -e '--%s=.*:\\(\\K[^)]+' " COMPLETIONS
					   ".zsh | tr ' ' '\\n' | sort",
					   options[i]),
				    values);
		assert_string_equal(
			run_ok(MAN_PAGE
			       " | grep -oP -e '^ {7}(-., )?--%s \\K.*' | tr '|' '\\n' | sort",
			       options[i]),
			values);
	}
}

TEST(bash_and_fish_complete_commands_pids_and_files)
{
	char *(*const shells[])(const char *) = { bash_offers, fish_offers };

	run_ok("touch saved.pb.gz");
	for (size_t i = 0; i < 2; i++) {
		assert_string_equal(shells[i]("wallprof d"), "diff\ndump\n");
		assert_contains(shells[i]("wallprof top "), text("\n%d\n", getpid()));
		assert_lacks(shells[i]("wallprof top "), "saved");
		assert_string_equal(shells[i]("wallprof report sav"), "saved.pb.gz\n");
		assert_contains(shells[i]("wallprof -n 5 -- slee"), "sleep\n");
	}
}

TEST(zsh_completes)
{
	static const char *const lines[][2] = {
		{ "wallprof rep", "wallprof report" },
		{ "wallprof report sav", "report saved.pb.gz" },
		{ "wallprof top --on-s", "--on-stall=" },
		{ "wallprof -f spe", "-f speedscope" },
		{ "wallprof -n 5 -- sha512s", "-- sha512sum" },
	};

	run_ok("touch saved.pb.gz; mkdir functions; cp " COMPLETIONS ".zsh functions/_wallprof");
	terminal_start(100, 24, "zsh -f");
	terminal_type("fpath+=($PWD/functions); autoload compinit; compinit -u -D; echo loaded$?");
	terminal_await("loaded0");
	for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
		terminal_do(text("send-keys C-u '%s' Tab", lines[i][0]));
		terminal_await(lines[i][1]);
	}
	terminal_stop();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_help_has_every_option_that_is_parsed),
		cmocka_unit_test(the_help_fits_80_columns),
		cmocka_unit_test(the_man_page_has_the_options_of_the_help),
		cmocka_unit_test(the_completions_have_the_options_of_the_help),
		cmocka_unit_test(all_give_the_values_that_are_accepted),
		cmocka_unit_test(bash_and_fish_complete_commands_pids_and_files),
		cmocka_unit_test(zsh_completes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
