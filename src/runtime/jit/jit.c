#include "jit.h"

#include "base/containers.h"
#include "file.h"

#include <fnmatch.h>
#include <string.h>

enum {
	MAX_FILES = 8, /* Each JIT in a process may have a jitdump. */
	/* What may be read while a thread is stopped: under a millisecond's worth. */
	MAX_HELD_BYTES = 64 << 10,
};

struct jit {
	const struct runtime_host *host;
	struct jit_file *files; /* The perf map comes first. */
	uint64_t generation;	/* Of the mappings that were last searched. */
};

struct jit *jit_create(const struct runtime_host *host)
{
	struct jit *jit = XCNEW(struct jit);

	jit->host = host;
	return jit;
}

void jit_destroy(struct jit *jit)
{
	array_for_each(file, jit->files)
		jit_file_deinit(file);
	arrfree(jit->files);
	free(jit);
}

static void add_file(struct jit *jit, enum jit_format format, const char *path)
{
	array_for_each(file, jit->files)
		if (!strcmp(file->path, path))
			return;
	if (arrlen(jit->files) < MAX_FILES)
		jit_file_init(arraddnptr(jit->files, 1), format, path);
}

/* A writer maps its jitdump, just so that profilers can find it. */
static void find_files(struct jit *jit)
{
	const struct target *target = jit->host->target;

	if (jit->files && jit->generation == address_space_generation(target->space))
		return;
	jit->generation = address_space_generation(target->space);

	size_t count;
	const struct mapping *mappings = address_space_mappings(target->space, &count);
	AUTO_FREE char *perf_map = xasprintf("/tmp/perf-%d.map", target->inner_pid);

	add_file(jit, JIT_PERF_MAP, perf_map);
	for (size_t i = 0; i < count; i++)
		if (!fnmatch("jit-*.dump", lbasename(mappings[i].path), 0))
			add_file(jit, JIT_JITDUMP, mappings[i].path);
}

static frame_id find_frame(struct jit *jit, uint64_t address)
{
	for (ptrdiff_t i = arrlen(jit->files); i--;) {
		struct region *region = regions_find(&jit->files[i].log.regions, address);

		if (region && !region->frame) {
			string_id name = profile_intern(jit->host->profile, region->name);

			region->frame = runtime_frame(jit->host, FRAME_JIT,
						      (struct frame_line){ .function = name });
		}
		if (region)
			return region->frame;
	}
	return 0;
}

static bool update_files(struct jit *jit, uint64_t limit)
{
	bool current = true;

	array_for_each(file, jit->files)
		current &= jit_file_update(file, jit->host, limit);
	return current;
}

void jit_catch_up(struct jit *jit)
{
	update_files(jit, UINT64_MAX);
}

void jit_name_frames(struct jit *jit, const struct snapshot *snapshot, struct backtrace *trace)
{
	bool updated = false;

	array_for_each(frame, trace->frames) {
		if (frame->binary || frame->named)
			continue;
		if (!updated) {
			find_files(jit);
			updated =
				update_files(jit, snapshot->source == SNAPSHOT_HELD ? MAX_HELD_BYTES
										    : UINT64_MAX);
		}
		if (!updated)
			return;
		/* A return address may be just past the end of its function. */
		frame->named = find_frame(jit, frame->pc - (frame->pc != snapshot->registers.pc));
	}
}
