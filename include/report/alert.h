/* What the hang detector prints when something happens. */
#pragma once

#include "analysis/findings.h"
#include "report/report.h"

/* A single stall or a deadlock. With `in_full`, also its tree and the samples from just before. */
void alert_write(struct paths *paths, const struct finding *finding, bool in_full,
		 const struct report_options *options, FILE *out);

/* One line to say that a stall which was announced has ended. */
void alert_write_end(const struct profile *profile, const struct finding *stall,
		     const struct report_options *options, FILE *out);

/* The report's heading, which gives the alerts after it their program and date. */
void alert_write_heading(const struct profile *profile, const struct report_options *options,
			 FILE *out);
