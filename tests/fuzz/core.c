/* The specimen is a core file. The input damages its headers, notes and stacks, and cuts it. */
#include "damage.h"

#include "base/file.h"
#include "sampler/locator.h"
#include "symbolize/symbolize.h"
#include "target/core.h"

#include <fcntl.h>
#include <sys/mman.h>

/* The top of each segment, where a thread's descriptor and its frames lie. */
enum { TOP_BYTES = 8192 };

static uint8_t *bytes;
static size_t full_size;
static struct part *parts;

SET_UP()
{
	bytes = (uint8_t *)file_read_at(AT_FDCWD, specimen(), &full_size);
	assert(bytes);

	const Elf64_Ehdr *header = (Elf64_Ehdr *)bytes;
	const Elf64_Phdr *segments = (Elf64_Phdr *)(bytes + header->e_phoff);

	for (size_t i = 0; i < header->e_phnum; i++) {
		const Elf64_Phdr *segment = &segments[i];
		size_t size = MIN(segment->p_filesz, TOP_BYTES);

		if (segment->p_type != PT_LOAD || !size)
			continue;
		arrput(parts, ((struct part){ bytes + segment->p_offset + segment->p_filesz - size,
					      size }));
		/* These two get as much as all memory does. */
		arrput(parts,
		       ((struct part){ bytes, (uint8_t *)&segments[header->e_phnum] - bytes }));
		arrput(parts, ((struct part){ bytes + segments->p_offset, segments->p_filesz }));
	}
	assert(segments->p_type == PT_NOTE);
	return 0;
}

static void locate_threads(struct core *core, struct profile *profile)
{
	struct unwinder *unwinder = unwinder_create(BACKEND_LIBDW);
	struct locator locator;

	locator_init(&locator, &core->target, profile, unwinder, (struct locator_options){ 0 });
	array_for_each(thread, core->threads) {
		struct snapshot snapshot = { .memory = &core->target.memory,
					     .arch = core->target.arch,
					     .source = SNAPSHOT_HELD,
					     .tid = thread->tid,
					     .registers = thread->registers,
					     .syscall = thread->syscall };

		locator_walk(&locator, &snapshot);
		if (thread->syscall.number >= 0)
			locator_place(&locator, &snapshot, STATE_SLEEPING);
	}
	locator_deinit(&locator);
	unwinder_destroy(unwinder);
}

static void read_core(const char *path)
{
	struct profile profile;
	struct error error = { "" };

	profile_init(&profile);

	struct binary_set *binaries = binary_set_create(&profile, NULL);
	struct core *core = core_open(path, binaries, &error);

	assert(core ? arrlen(core->threads) : *error.message);
	if (core) {
		locate_threads(core, &profile);
		symbolize_profile(&profile, binaries, false);
		core_close(core);
	}
	binary_set_destroy(binaries);
	profile_deinit(&profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct feed feed = { data, size };
	bool is_cut = feed_take(&feed, 1) == UINT8_MAX;
	size_t kept = is_cut ? feed_take(&feed, 3) % full_size : full_size;
	struct wound *wounds = damage_parts(&feed, parts, arrlenu(parts));
	AUTO_CLOSE int fd = memfd_create("core", MFD_CLOEXEC);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);

	assert(write(fd, bytes, kept) == (ssize_t)kept);
	damage_undo(wounds);
	read_core(path);
	return 0;
}
