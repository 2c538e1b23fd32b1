/* The formats that other programs read. docs/formats.md describes each. */
#pragma once

#include "report/report.h"

report_writer report_write_folded;
report_writer report_write_pprof; /* A recording, which report/recording.h reads back. */
report_writer report_write_speedscope;
report_writer report_write_trace;
report_writer report_write_json;
