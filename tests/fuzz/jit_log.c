/* The input is a perf map or a jitdump file, and is read as each while it grows. */
#include "fuzz.h"

#include "runtime/jit/formats.h"

#include <search.h>

struct visit {
	const struct regions *regions;
	uint64_t end;
};

static void check_region(const void *node, VISIT order, void *context)
{
	const struct region *region = *(struct region *const *)node;
	struct visit *visit = context;

	if (order != postorder && order != leaf)
		return;
	assert(visit->end <= region->start && region->start < region->end);
	assert(strlen(region->name) <= MAX_REGION_NAME);
	assert(regions_find(visit->regions, region->end - 1) == region);
	visit->end = region->end;
}

static void read_log(void (*parse)(struct jit_log *, const char *, size_t), const uint8_t *data,
		     size_t size)
{
	struct jit_log log = { 0 };

	for (size_t thirds = 1; thirds <= 3; thirds++) {
		size_t written = size * thirds / 3;

		if (!log.damaged && log.offset < written)
			parse(&log, (const char *)data + log.offset, written - log.offset);
	}
	twalk_r(log.regions.root, check_region, &(struct visit){ &log.regions, 0 });
	regions_clear(&log.regions);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_log(perf_map_parse, data, size);
	read_log(jitdump_parse, data, size);
	return 0;
}
