/* Which source a rule comes from, on a miss in the cache. */
#pragma once

#include "site.h"

/* Sets the site's rule, which may be RULE_NONE, and its arrival if that came to light. */
void find_rule(struct decoder *decoder, const struct position *position, struct site *site);
