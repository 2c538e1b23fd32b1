/* The formats that other programs read. docs/formats.md describes each. */
#pragma once

#include "report/report.h"

report_writer report_write_folded;
