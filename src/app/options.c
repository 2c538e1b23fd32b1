#include "options.h"

#include "base/clock.h"
#include "base/containers.h"
#include "output.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>

#define DEFAULT_DURATION_NS (5 * NS_PER_S)
#define DEFAULT_INTERVAL_NS (10 * NS_PER_MS)
#define DEFAULT_THRESHOLD_PERCENT 0.1

/* Five samples in a stall show it well. Shorter gaps cost too much, and longer ones blur it. */
#define SHORTEST_WATCH_INTERVAL_NS (40 * NS_PER_MS)
#define LONGEST_WATCH_INTERVAL_NS (200 * NS_PER_MS)
enum { SAMPLES_IN_A_STALL = 5 };

enum long_only {
	OPTION_CHILDREN = UCHAR_MAX + 1,
	OPTION_CORE,
	OPTION_DEBUG_DIR,
	OPTION_DEBUGINFOD,
	OPTION_EXCLUDE,
	OPTION_FULL_NAMES,
	OPTION_GROUP,
	OPTION_KERNEL,
	OPTION_LINES,
	OPTION_MATCH,
	OPTION_NO_CHILDREN,
	OPTION_ON_STALL,
	OPTION_STATE,
	OPTION_THREAD,
};

static const struct option long_options[] = {
	{ "backend", required_argument, NULL, 'b' },
	{ "children", no_argument, NULL, OPTION_CHILDREN },
	{ "core", required_argument, NULL, OPTION_CORE },
	{ "debug-dir", required_argument, NULL, OPTION_DEBUG_DIR },
	{ "debuginfod", no_argument, NULL, OPTION_DEBUGINFOD },
	{ "duration", required_argument, NULL, 'd' },
	{ "exclude", required_argument, NULL, OPTION_EXCLUDE },
	{ "format", required_argument, NULL, 'f' },
	{ "full-names", no_argument, NULL, OPTION_FULL_NAMES },
	{ "group", required_argument, NULL, OPTION_GROUP },
	{ "help", no_argument, NULL, 'h' },
	{ "invert", no_argument, NULL, 'v' },
	{ "kernel", no_argument, NULL, OPTION_KERNEL },
	{ "lines", no_argument, NULL, OPTION_LINES },
	{ "match", required_argument, NULL, OPTION_MATCH },
	{ "max-width", required_argument, NULL, 'w' },
	{ "max_width", required_argument, NULL, 'w' },
	{ "no-children", no_argument, NULL, OPTION_NO_CHILDREN },
	{ "on-stall", required_argument, NULL, OPTION_ON_STALL },
	{ "output", required_argument, NULL, 'o' },
	{ "pid", required_argument, NULL, 'p' },
	{ "samples", required_argument, NULL, 'n' },
	{ "sleep", required_argument, NULL, 's' },
	{ "state", required_argument, NULL, OPTION_STATE },
	{ "thread", required_argument, NULL, OPTION_THREAD },
	{ "threshold", required_argument, NULL, 't' },
	{ "truncate", no_argument, NULL, 'r' },
	{ "version", no_argument, NULL, 'V' },
	{ 0 },
};

/* `-` keeps the arguments in order, and `:` tells a missing value from an unknown option. */
static const char short_options[] = "-:b:d:f:hn:o:p:rs:t:vVw:";

struct parser {
	struct options *options;
	struct error *error;
	bool has_command, has_duration, has_interval, has_children;
};

/* The index of `word` among the `|`-separated `choices`, or -1. */
static int find_choice(const char *word, const char *choices)
{
	for (int index = 0; *choices; index++) {
		size_t length = strcspn(choices, "|");

		if (strlen(word) == length && !strncmp(word, choices, length))
			return index;
		choices += length + (choices[length] == '|');
	}
	return -1;
}

static bool parse_choice(struct parser *parser, const char *option, const char *word,
			 const char *choices, int *index)
{
	return (*index = find_choice(word, choices)) >= 0 ||
	       error_set(parser->error, "%s takes %s, not '%s'", option, choices, word);
}

static bool parse_integer(const char *text, uint64_t least, uint64_t most, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, 10);
	return *text >= '0' && *text <= '9' && !*end && !errno && *value >= least && *value <= most;
}

static bool parse_time(struct parser *parser, const char *option, const char *text,
		       uint64_t bare_unit_ns, uint64_t *time_ns)
{
	static const uint64_t unit_ns[] = { 1,	      NS_PER_US,     NS_PER_MS,
					    NS_PER_S, 60 * NS_PER_S, 3600 * NS_PER_S };
	char *unit;
	double number = strtod(text, &unit);
	int index = find_choice(unit, "ns|us|ms|s|m|h");
	double ns = number * (double)(index < 0 ? bare_unit_ns : unit_ns[index]);

	if (unit == text || (*unit && index < 0) || !(ns >= 0 && ns < (double)(INT64_MAX / 4)))
		return error_set(parser->error,
				 "%s takes a time such as 500us, 10ms, 2s or 5m, not '%s'", option,
				 text);
	*time_ns = (uint64_t)ceil(ns);
	return true;
}

/* Takes the lists that pgrep -d, and a quoted pidof give. */
static bool parse_pids(struct parser *parser, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *rest = copy, *word = strtok_r(rest, ", \n", &rest);
	uint64_t pid;

	do {
		if (!word || !parse_integer(word, 1, INT_MAX, &pid))
			return error_set(parser->error,
					 "'%s' is not a PID; to start a program, put -- before it",
					 text);
		arrput(parser->options->pids, (pid_t)pid);
	} while ((word = strtok_r(rest, ", \n", &rest)));
	return true;
}

static bool parse_states(struct parser *parser, const char *text)
{
	static const uint32_t busy = 1 << STATE_RUNNING | 1 << STATE_RUNNABLE;
	AUTO_FREE char *copy = xstrdup(text);
	int index;

	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		if (!parse_choice(parser, "--state", word,
				  "running|runnable|sleeping|uninterruptible|stopped|blocked",
				  &index))
			return false;
		parser->options->report.filter.states |=
			index < STATE_COUNT ? 1U << index : ((1U << STATE_COUNT) - 1) & ~busy;
	}
	return true;
}

static bool parse_threshold(struct parser *parser, const char *text)
{
	char *end;
	double percent = parser->options->report.threshold_percent = strtod(text, &end);

	return (end != text && (!*end || !strcmp(end, "%")) && percent >= 0 && percent <= 100) ||
	       error_set(parser->error, "--threshold takes a percentage, not '%s'", text);
}

static bool takes_files(const struct options *options)
{
	return options->command == COMMAND_REPORT || options->command == COMMAND_DIFF;
}

static bool parse_argument(struct parser *parser, const char *word)
{
	struct options *options = parser->options;
	int index = parser->has_command ? -1 : find_choice(word, "dump|top|report|diff");

	parser->has_command = true;
	if (index >= 0)
		options->command = (enum command)(COMMAND_DUMP + index);
	else if (takes_files(options))
		arrput(options->files, word);
	else
		return parse_pids(parser, word);
	return true;
}

static bool parse_report_option(struct parser *parser, int option, const char *value)
{
	struct report_options *report = &parser->options->report;
	uint64_t width;
	int index;

	switch (option) {
	case 't':
		return parse_threshold(parser, value);
	case 'w':
		if (!parse_integer(value, 0, UINT_MAX, &width))
			return error_set(parser->error, "--max-width takes a number, not '%s'",
					 value);
		report->max_width = (unsigned)width;
		return parser->options->width_given = true;
	case 'v':
		return report->invert = true;
	case 'r':
		return report->truncate = true;
	case OPTION_LINES:
		return report->lines = true;
	case OPTION_FULL_NAMES:
		return report->full_names = true;
	case OPTION_GROUP:
		if (!parse_choice(parser, "--group", value, "thread|pool|all", &index))
			return false;
		report->group = (enum report_group)(GROUP_THREAD + index);
		return true;
	case OPTION_STATE:
		return parse_states(parser, value);
	case OPTION_THREAD:
		arrput(report->filter.threads, value);
		return true;
	case OPTION_MATCH:
		arrput(report->filter.matches, value);
		return true;
	default:
		arrput(report->filter.excludes, value);
		return true;
	}
}

static bool parse_option(struct parser *parser, int option, const char *value)
{
	struct options *options = parser->options;
	int index;

	switch (option) {
	case 1:
		return parse_argument(parser, value);
	case 'p':
		return parse_pids(parser, value);
	case 'n':
		return parse_integer(value, 1, UINT32_MAX, &options->rounds) ||
		       error_set(parser->error, "--samples takes a number from 1 up, not '%s'",
				 value);
	case 'd':
		parser->has_duration = true;
		return parse_time(parser, "--duration", value, NS_PER_S, &options->duration_ns);
	case 's':
		parser->has_interval = true;
		return parse_time(parser, "--sleep", value, NS_PER_MS, &options->interval_ns);
	case OPTION_ON_STALL:
		return parse_time(parser, "--on-stall", value, NS_PER_S, &options->stall_ns) &&
		       (options->stall_ns ||
			error_set(parser->error, "--on-stall takes a time above 0"));
	case 'b':
		if (!parse_choice(parser, "--backend", value, "libdw|libunwind", &index))
			return false;
		options->backend = (enum unwind_backend)index;
		return true;
	case 'f':
		options->format = value;
		return true;
	case 'o':
		arrput(options->outputs, value);
		return true;
	case OPTION_CHILDREN:
	case OPTION_NO_CHILDREN:
		options->children = option == OPTION_CHILDREN;
		return parser->has_children = true;
	case OPTION_CORE:
		options->core = value;
		return true;
	case OPTION_DEBUG_DIR:
		arrput(options->debug.directories, value);
		return true;
	case OPTION_DEBUGINFOD:
		return options->debug.debuginfod = true;
	case OPTION_KERNEL:
		return options->kernel = true;
	default:
		return parse_report_option(parser, option, value);
	}
}

static bool check_subjects(const struct options *options, struct error *error)
{
	int subjects = !!options->pids + !!options->program + !!options->core;

	if (options->stall_ns && options->command != COMMAND_PROFILE)
		return error_set(error, "--on-stall goes with a PID or a program, not a command");
	if (options->core && options->command != COMMAND_DUMP)
		return error_set(error, "--core goes with dump: wallprof dump --core FILE");
	if (takes_files(options)) {
		if (subjects)
			return error_set(error, "report and diff read files, not processes");
		if (options->command == COMMAND_DIFF && arrlen(options->files) != 2)
			return error_set(error, "diff takes two recordings: OLD NEW");
		return options->files || error_set(error, "report takes one recording or more");
	}
	if (options->program && options->command != COMMAND_PROFILE)
		return error_set(error, "dump and top take a PID, not a program to start");
	if (subjects > 1)
		return error_set(error,
				 "give PIDs, a program or a core file, but only one of them");
	return subjects || error_set(error, "give a PID, or -- and a program to start");
}

static uint64_t watch_interval_ns(uint64_t stall_ns)
{
	uint64_t interval_ns = MIN(stall_ns / SAMPLES_IN_A_STALL, LONGEST_WATCH_INTERVAL_NS);

	/* It takes two samples to see a stall at all. */
	return MIN(MAX(interval_ns, SHORTEST_WATCH_INTERVAL_NS), stall_ns / 2);
}

static void apply_defaults(const struct parser *parser)
{
	struct options *options = parser->options;
	const char *no_colour = getenv("NO_COLOR");

	options->report.colour = !no_colour || !*no_colour;
	if (options->command == COMMAND_DUMP)
		options->rounds = 1;
	if (options->command == COMMAND_PROFILE && !parser->has_duration && !options->rounds &&
	    !options->program && !options->stall_ns)
		options->duration_ns = DEFAULT_DURATION_NS;
	if (!parser->has_interval)
		options->interval_ns = options->stall_ns ? watch_interval_ns(options->stall_ns)
							 : DEFAULT_INTERVAL_NS;
	if (!parser->has_children)
		options->children = options->program;
}

static void complain_of_option(struct error *error, int option, const char *word)
{
	if (option == ':')
		error_set(error, "%s needs a value", word);
	else if (optopt && strncmp(word, "--", 2) != 0)
		error_set(error, "unknown option '-%c'", optopt);
	else
		error_set(error,
			  optopt ? "'%s' takes no value" : "unknown or ambiguous option '%s'",
			  word);
}

enum options_result options_parse(struct options *options, int argc, char **argv,
				  struct error *error)
{
	struct parser parser = { .options = options, .error = error };

	*options = (struct options){ .report.threshold_percent = DEFAULT_THRESHOLD_PERCENT };
	optind = 0;
	for (int option, at = 1;
	     (option = getopt_long(argc, argv, short_options, long_options, NULL)) != -1;
	     at = optind) {
		if (option == 'h' || option == 'V')
			return option == 'h' ? OPTIONS_HELP : OPTIONS_VERSION;
		if (option == '?' || option == ':') {
			complain_of_option(error, option, argv[at]);
			return OPTIONS_WRONG;
		}
		if (!parse_option(&parser, option, optarg))
			return OPTIONS_WRONG;
	}
	for (; takes_files(options) && optind < argc; optind++)
		arrput(options->files, argv[optind]);
	if (optind < argc)
		options->program = argv + optind;
	apply_defaults(&parser);
	return check_subjects(options, error) && filter_check(&options->report.filter, error) &&
			       outputs_check_format(options, error)
		       ? OPTIONS_RUN
		       : OPTIONS_WRONG;
}

void options_deinit(struct options *options)
{
	arrfree(options->pids);
	arrfree(options->files);
	arrfree(options->outputs);
	arrfree(options->debug.directories);
	arrfree(options->report.filter.threads);
	arrfree(options->report.filter.matches);
	arrfree(options->report.filter.excludes);
}

struct report_options options_for_stream(const struct options *options, FILE *out)
{
	struct report_options report = options->report;
	const char *type = getenv("TERM");
	struct winsize size;
	bool is_terminal = ioctl(fileno(out), TIOCGWINSZ, &size) == 0;

	if (is_terminal && !options->width_given)
		report.max_width = size.ws_col;
	report.colour = report.colour && is_terminal && type && strcmp(type, "dumb") != 0;
	return report;
}
