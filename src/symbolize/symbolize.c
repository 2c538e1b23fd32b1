#include "symbolize/symbolize.h"

#include "base/containers.h"
#include "binary/demangle.h"
#include "binary/loader.h"
#include "binary/source.h"

#include <inttypes.h>

void symbolize_profile(struct profile *profile, struct binary_set *binaries, bool lines)
{
	(void)lines;
	for (frame_id id = 1; id < hmlenu(profile->frames); id++) {
		struct frame *frame = &profile->frames[id];
		struct binary *binary = binary_set_get(binaries, frame->key.binary);
		struct symbol symbol;
		uint64_t start = frame->key.file_vaddr, end;

		if (frame->line_count || !binary)
			continue;
		frame->anonymous = !binary_function_at(binary, start, &symbol);
		if (frame->anonymous) {
			binary_function_range(binary, start, &start, &end);
			profile->binaries[frame->key.binary].lacks_symbols = true;
		}
		AUTO_FREE char *name =
			frame->anonymous
				? xasprintf("%s+0x%" PRIx64, lbasename(binary_path(binary)), start)
				: demangle(symbol.name);
		profile_name_frame(
			profile, id,
			&(struct frame_line){ .function = profile_intern(profile, name) }, 1);
	}
}

void symbolize_recording(struct profile *profile, const struct debug_search *search, bool lines)
{
	(void)profile, (void)search, (void)lines;
}
