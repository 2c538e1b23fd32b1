/* Where reports go: standard output, and files that are replaced atomically. */
#pragma once

#include "options.h"
#include "report/diff.h"

struct outputs;

/* Whether the command can write the formats that -f and -o name. */
bool outputs_check_format(const struct options *options, struct error *error);

/* Checks that every destination can be written, and harms none. Borrows `options`. */
struct outputs *outputs_open(const struct options *options, struct error *error);
void outputs_close(struct outputs *outputs);

/* Fails if writing would replace a file of the command's with less than `profile` took from it. */
bool outputs_spare_inputs(const struct outputs *outputs, const struct profile *profile,
			  struct error *error);

/* Whether a recording is among them and it is time to save it again. */
bool outputs_checkpoint_due(const struct outputs *outputs);

/* Saves the recordings so far, without holding up sampling for long. */
void outputs_checkpoint(struct outputs *outputs, const struct profile *profile);

/* Writes them all. If a file fails, says why, prints the text report instead and returns false. */
bool outputs_write(struct outputs *outputs, const struct profile *profile);
bool outputs_write_diff(struct outputs *outputs, const struct diff *diff);
