/* Frames in code that belongs to no binary and that no runtime claims: an unknown JIT's. */
#pragma once

#include "decode/decode.h"

/* Moves the cursor to the caller, which has yet to be checked, or leaves it as it was. */
bool unknown_code_leave(struct decoder *decoder, struct address_space *space,
			const struct snapshot *snapshot, struct unwind_cursor *cursor,
			struct obstacle *obstacle);
