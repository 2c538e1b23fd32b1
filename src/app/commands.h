/* The commands. Each returns the exit status. */
#pragma once

#include "options.h"

int command_profile(const struct options *options); /* Also `dump` of live processes. */
int command_watch(const struct options *options);   /* --on-stall */
int command_core(const struct options *options);
int command_top(const struct options *options);
int command_report(const struct options *options);
int command_diff(const struct options *options);
