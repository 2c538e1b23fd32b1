/* What a ticket needs to know of the run itself. Results are new strings. */
#pragma once

#include "profile/profile.h"

/* "svc, pid 23706", or "postgres, pid 811, and 7 more processes". */
char *profile_title(const struct profile *profile);

/*
 * An stb_ds vector of short facts, to be joined with " | ": the time, the rate, the threads, the
 * versions and the cost to the target. Free it with `texts_destroy`, as the next one too.
 */
char **profile_facts(const struct profile *profile);

/* What limits the report, one to a line: children left out, missing symbols and the notes. */
char **profile_caveats(const struct profile *profile);
