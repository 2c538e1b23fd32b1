#include "commands.h"
#include "diagnostic.h"

#include <locale.h>

static const char usage[] =
	"Usage: wallprof [OPTIONS] PID...         sample, then print the report\n"
	"       wallprof [OPTIONS] -- COMMAND...  start COMMAND and sample until it ends\n"
	"       wallprof dump PID...              every thread's stack, once, now\n"
	"       wallprof dump --core FILE         the same from a core file\n"
	"       wallprof top PID...               a live view\n"
	"       wallprof report FILE...           draw saved recordings, merged\n"
	"       wallprof diff OLD NEW             what changed between two recordings\n"
	"\n"
	"A wall-clock profiler: it samples every thread, blocked or running.\n"
	"\n"
	"Sampling:\n"
	"  -p, --pid PID            as a bare PID; a thread's id samples it alone\n"
	"  -n, --samples N          stop after N rounds\n"
	"  -d, --duration TIME      stop after TIME (seconds); 0 runs until Ctrl-C [5s]\n"
	"  -s, --sleep TIME         mean time between rounds (ms); 0 is flat out [10ms]\n"
	"  -b, --backend NAME       the unwinder: libdw or libunwind [libdw]\n"
	"      --children           also sample descendants; the default with COMMAND\n"
	"      --no-children        sample only COMMAND itself\n"
	"      --kernel             kernel frames below blocked threads\n"
	"      --on-stall TIME      report each stall longer than TIME (seconds)\n"
	"      --core FILE          with dump: read a core file\n"
	"\n"
	"Names:\n"
	"      --lines              file, line and inlined functions\n"
	"      --full-names         never shorten long names\n"
	"      --debug-dir DIR      also look there for debug files\n"
	"      --debuginfod         also ask the servers in DEBUGINFOD_URLS\n"
	"\n"
	"Choosing samples:\n"
	"      --thread PATTERN     keep threads with such a name or id\n"
	"      --state STATE        running, runnable, sleeping, uninterruptible, stopped\n"
	"                           or blocked\n"
	"      --match PATTERN      keep stacks with such a frame\n"
	"      --exclude PATTERN    drop stacks with such a frame\n"
	"\n"
	"Output:\n"
	"  -f, --format FORMAT      tree, folded, pprof, speedscope, trace, html or json\n"
	"  -o, --output FILE        write there; may repeat; .pb.gz, .folded, .html,\n"
	"                           .json, .speedscope.json or .trace.json picks a format\n"
	"      --group HOW          one tree for each thread, each pool, or all\n"
	"  -t, --threshold PERCENT  do not descend below nodes under this share [0.1]\n"
	"  -v, --invert             leaves first\n"
	"  -w, --max-width COLUMNS  0 is unlimited [the terminal's width]\n"
	"  -r, --truncate           cut long lines rather than wrap them\n"
	"  -h, --help               print this help\n"
	"  -V, --version            print the version\n"
	"\n"
	"TIME takes a unit: 500us, 10ms, 2s, 5m, 1h. PATTERN is plain text or an extended\n"
	"regular expression. See wallprof(1).\n";

static int run(const struct options *options)
{
	switch (options->command) {
	case COMMAND_TOP:
		return command_top(options);
	case COMMAND_REPORT:
		return command_report(options);
	case COMMAND_DIFF:
		return command_diff(options);
	default:
		return options->core	   ? command_core(options)
		       : options->stall_ns ? command_watch(options)
					   : command_profile(options);
	}
}

int main(int argc, char **argv)
{
	struct options options;
	struct error error;
	int status = 0;

	setlocale(LC_CTYPE, "");
	switch (options_parse(&options, argc, argv, &error)) {
	case OPTIONS_RUN:
		status = run(&options);
		break;
	case OPTIONS_HELP:
		fputs(usage, stdout);
		break;
	case OPTIONS_VERSION:
		puts("wallprof " WALLPROF_VERSION);
		break;
	case OPTIONS_WRONG:
		diagnostic("%s (see wallprof --help)", error.message);
		status = EXIT_USAGE;
		break;
	}
	options_deinit(&options);
	return status;
}
