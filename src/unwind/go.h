/* Go's frames, from .gopclntab, and its moves between a goroutine's stack and a thread's. */
#pragma once

#include "site.h"

/* False if the position is not in Go code. */
bool go_find_rule(struct decoder *decoder, const struct position *position, struct site *site);

/* Leaves a frame of RULE_GO_SWITCH for its caller, on the goroutine's stack. */
bool go_leave_switch(const struct position *position, const struct snapshot *snapshot,
		     struct unwind_cursor *cursor, struct obstacle *obstacle);
