/*
 * The reader of each format. Each adds to a profile that may hold other files already: it appends
 * a header to `recordings` for each run in its file, and points its processes at those.
 */
#pragma once

#include "input.h"
#include "profile/profile.h"

bool folded_read(struct profile *profile, struct input *input, struct error *error);
bool pprof_read(struct profile *profile, struct input *input, struct error *error);
