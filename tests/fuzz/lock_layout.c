/* The input is a wait on a futex, and then the memory around it. */
#include "fuzz.h"

#include "target/thread_descriptor.h"
#include "wait/lock_layout.h"

struct ring {
	struct memory memory;
	struct feed bytes;
};

/* The bytes repeat throughout the lower 4 GB, so that most pointers lead somewhere. */
static size_t read_ring(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	struct feed bytes = ((struct ring *)memory)->bytes;

	if (address > UINT32_MAX || !bytes.size)
		return 0;
	for (size_t i = 0; i < size; i++)
		((uint8_t *)buffer)[i] = bytes.data[(address + i) % bytes.size];
	return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct feed feed = { data, size };
	const struct arch *arch = feed_take_arch(&feed);
	struct futex_wait futex;

	futex.address = feed_take(&feed, 4);
	futex.operation = feed_take(&feed, 2);
	futex.expected = feed_take(&feed, 4);
	futex.origin = feed_take(&feed, 1) % (FROM_RAW_CONDITION + 1);
	futex.timed = feed_take(&feed, 1) % 2;
	futex.stack_depth = feed_take(&feed, 1) % 8;

	struct ring ring = { { read_ring }, feed };
	struct lock lock = lock_identify(&ring.memory, arch, &futex);

	assert(lock.kind < WAIT_KIND_COUNT);
	assert(lock.owner != OWNER_THREAD || is_tid((uint64_t)lock.inner_tid));
	return 0;
}
