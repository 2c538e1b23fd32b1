/* Frames to names: late, once, and never wrong. */
#pragma once

#include "binary/binary.h"

/* Names each frame that has no name yet. It may be called again as the profile grows. */
void symbolize_profile(struct profile *profile, struct binary_set *binaries, bool lines);

/*
 * For a profile that was read from a recording: names its anonymous frames, and with `lines` gives
 * lines to all, from whatever debug files `search` finds by build ID.
 */
void symbolize_recording(struct profile *profile, const struct debug_search *search, bool lines);
