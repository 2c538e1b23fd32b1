/* What every harness needs. tests/fuzz/run says how they are used. */
#pragma once

#include "arch/arch.h"
#include "base/containers.h"

#include <assert.h>
#include <elf.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Begins the function that runs once, before any input. */
#define SET_UP()                                                    \
	int LLVMFuzzerInitialize(int *argc __attribute__((unused)), \
				 char ***argv __attribute__((unused)))

/* What is left of an input. */
struct feed {
	const uint8_t *data;
	size_t size;
};

/* Takes a little-endian number of up to 8 bytes. Zeros follow the end. */
static inline uint64_t feed_take(struct feed *feed, size_t size)
{
	uint64_t value = 0;

	size = MIN(size, feed->size);
	memcpy(&value, feed->data, size);
	feed->data += size;
	feed->size -= size;
	return value;
}

static inline const struct arch *feed_take_arch(struct feed *feed)
{
	static const uint16_t machines[] = { EM_X86_64, EM_386, EM_AARCH64 };

	return arch_for_machine(machines[feed_take(feed, 1) % ARRAY_SIZE(machines)]);
}

/* The rest, up to any NUL, as a new string. */
static inline char *feed_text(struct feed feed)
{
	return xstrndup((const char *)feed.data, strnlen((const char *)feed.data, feed.size));
}

/* The real file or process that a harness damages. */
static inline const char *specimen(void)
{
	const char *name = getenv("SPECIMEN");

	assert(name);
	return name;
}
