/* Where reports go: standard output, and files that are replaced atomically. */
#pragma once

#include "options.h"

struct outputs;

/* Whether -f names a format that the command can write. */
bool outputs_check_format(const struct options *options, struct error *error);

/* Checks that every destination can be written, and harms none. Borrows `options`. */
struct outputs *outputs_open(const struct options *options, struct error *error);
void outputs_close(struct outputs *outputs);

/* Whether a recording is among them and it is time to save it again. */
bool outputs_checkpoint_due(const struct outputs *outputs, uint64_t now_ns);

/* Saves the recordings so far, without holding up sampling for long. */
void outputs_checkpoint(struct outputs *outputs, const struct profile *profile);

/* Writes them all. If a file fails, says why, prints the text report instead and returns false. */
bool outputs_write(struct outputs *outputs, const struct profile *profile);
