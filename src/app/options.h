/* The command line. */
#pragma once

#include "binary/binary.h"
#include "report/report.h"
#include "unwind/unwind.h"

enum { EXIT_NO_PROFILE = 1, EXIT_USAGE = 2 };

enum command { COMMAND_PROFILE, COMMAND_DUMP, COMMAND_TOP, COMMAND_REPORT, COMMAND_DIFF };

/* Vectors are stb_ds vectors; strings point into argv. */
struct options {
	enum command command;
	pid_t *pids;
	char **program;	    /* What follows `--`, ending in NULL; or NULL. */
	const char **files; /* Of `report` and `diff`. */
	const char *core;

	uint64_t rounds;      /* 0 is unlimited. */
	uint64_t duration_ns; /* 0 is unlimited. */
	uint64_t interval_ns;
	uint64_t stall_ns; /* Of --on-stall; 0 without it. */
	enum unwind_backend backend;
	bool children;
	bool kernel;
	struct debug_search debug;

	const char *format; /* Of -f; NULL without it. */
	const char **outputs;
	/* Its width and colour are as asked; `options_for_stream` settles them. */
	struct report_options report;
	bool width_given;
};

enum options_result { OPTIONS_RUN, OPTIONS_HELP, OPTIONS_VERSION, OPTIONS_WRONG };

enum options_result options_parse(struct options *options, int argc, char **argv,
				  struct error *error);
void options_deinit(struct options *options);

/* The report options, with the width and colour that suit where `out` leads. */
struct report_options options_for_stream(const struct options *options, FILE *out);
