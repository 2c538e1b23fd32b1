#include "page_cache.h"

#include "base/alloc.h"
#include "base/hash.h"

#include <string.h>
#include <sys/param.h>

enum {
	/* The smallest page of any CPU, so that each is readable whole or not at all. */
	PAGE_BYTES = 4096,
	/* More than a deep walk touches. They are used in order, so the rest cost no memory. */
	PAGE_COUNT = 256,
	/* A quarter full at most, which keeps probes short. */
	SLOT_BITS = 10,
	SLOT_COUNT = 1 << SLOT_BITS,
};

struct slot {
	uint64_t epoch; /* The slot is empty unless this is the cache's. */
	uint64_t address;
	const uint8_t *bytes; /* NULL for a page that cannot be read. */
};

struct page_cache {
	struct memory memory;
	struct memory *source;
	uint64_t epoch;
	size_t used;
	struct slot slots[SLOT_COUNT];
	uint8_t pages[PAGE_COUNT][PAGE_BYTES];
};

static struct slot *find_slot(struct page_cache *cache, uint64_t address)
{
	size_t index = hash_spread(address / PAGE_BYTES) >> (64 - SLOT_BITS);

	while (cache->slots[index].epoch == cache->epoch && cache->slots[index].address != address)
		index = (index + 1) % SLOT_COUNT;
	return &cache->slots[index];
}

static const uint8_t *page_at(struct page_cache *cache, uint64_t address)
{
	struct slot *slot = find_slot(cache, address);

	if (slot->epoch == cache->epoch)
		return slot->bytes;
	if (cache->used == PAGE_COUNT) {
		page_cache_clear(&cache->memory);
		slot = find_slot(cache, address);
	}

	uint8_t *bytes = cache->pages[cache->used++];
	bool readable = memory_read(cache->source, address, bytes, PAGE_BYTES);
	*slot = (struct slot){ cache->epoch, address, readable ? bytes : NULL };
	return slot->bytes;
}

static size_t read_cached(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	struct page_cache *cache = (struct page_cache *)memory;
	size_t done = 0;

	if (size > PAGE_BYTES)
		return cache->source->read(cache->source, address, buffer, size);
	while (done < size) {
		size_t offset = (address + done) % PAGE_BYTES;
		size_t count = MIN(size - done, PAGE_BYTES - offset);
		const uint8_t *page = page_at(cache, address + done - offset);

		if (!page)
			break;
		memcpy((char *)buffer + done, page + offset, count);
		done += count;
	}
	return done;
}

struct memory *page_cache_create(struct memory *source)
{
	struct page_cache *cache = XCNEW(struct page_cache);

	cache->memory.read = read_cached;
	cache->source = source;
	cache->epoch = 1;
	return &cache->memory;
}

void page_cache_clear(struct memory *memory)
{
	struct page_cache *cache = (struct page_cache *)memory;

	cache->epoch++;
	cache->used = 0;
}
