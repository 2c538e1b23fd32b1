#include "zgc.h"

enum {
	GRANULE_SHIFT = 21, /* A table has one slot for each 2 MB of the heap. */
	MAX_PROBES = 256,   /* The entries are a hash table that is at most half full. */
	/* An entry: 1 bit that says it is in use, the new offset, and the index of the old. */
	ENTRY_OFFSET_BITS = 45,
	MAX_HEAP_STRUCT_BYTES = 1 << 16,
};

/* Thomas Wang's, which is what the JVM uses. */
static uint32_t hash(uint32_t key)
{
	key = ~key + (key << 15);
	key ^= key >> 12;
	key += key << 2;
	key ^= key >> 4;
	key *= 2057;
	return key ^ key >> 16;
}

/* Changes an offset in the heap if the table says that its object has moved. */
static bool forward(const struct vm *vm, uint64_t table, uint64_t forwarding_size, uint64_t *offset)
{
	const struct layout *layout = &vm->layout;
	uint64_t map = vm_get(vm, table, layout->z.table_map);
	uint64_t forwarding = map ? vm_word(vm, map + (*offset >> GRANULE_SHIFT) * sizeof map) : 0;
	if (!forwarding)
		return false;

	uint64_t index = (*offset - vm_get(vm, forwarding, layout->z.forwarding_start)) >>
			 vm_get(vm, forwarding, layout->z.forwarding_shift) % 64;
	uint64_t mask = vm_get(vm, forwarding, layout->z.entry_count) - 1;
	for (uint32_t i = 0; i < MAX_PROBES; i++) {
		uint64_t slot = (hash((uint32_t)index) + i) & mask;
		uint64_t entry = vm_word(vm, forwarding + forwarding_size + slot * sizeof entry);

		if (!(entry & 1))
			break;
		if (entry >> (ENTRY_OFFSET_BITS + 1) == index) {
			*offset = entry >> 1 & ((UINT64_C(1) << ENTRY_OFFSET_BITS) - 1);
			return true;
		}
	}
	return false;
}

/* The structure of globals holds pointers to them. */
static uint64_t read_global(const struct vm *vm, struct field globals, struct field global)
{
	return vm_word(vm, vm_get(vm, vm_static(vm, globals), global));
}

uint64_t zgc_object(const struct vm *vm, uint64_t pointer)
{
	const struct layout *layout = &vm->layout;
	uint64_t good = read_global(vm, layout->z.globals, layout->z.good_mask);
	uint64_t offset = pointer & read_global(vm, layout->z.globals, layout->z.offset_mask);
	uint64_t heap = vm_static(vm, layout->collected_heap) + layout->z.heap.offset;

	if (!pointer || (pointer & good))
		return pointer;
	/* The experimental ZGC of JDK 11 has other tables. */
	if (!layout->z.table.size)
		return 0;
	forward(vm, heap + layout->z.table.offset, layout->z.forwarding_size.offset, &offset);
	return offset | good;
}

/* The generations are not described, but each has its table after pointers to two that are. */
static void forward_in_generations(const struct vm *vm, uint64_t *offset)
{
	const struct layout *layout = &vm->layout;
	uint64_t heap = vm_static(vm, layout->collected_heap) + layout->generational_z.heap.offset;
	uint64_t size = layout->generational_z.heap_size.offset, word = sizeof(uint64_t);

	for (uint64_t at = heap; at - heap < size && size < MAX_HEAP_STRUCT_BYTES; at += word)
		if (vm_word(vm, at) == heap + layout->generational_z.allocator.offset &&
		    vm_word(vm, at + word) == heap + layout->generational_z.pages.offset &&
		    forward(vm, at + 2 * word, layout->generational_z.forwarding_size.offset,
			    offset))
			return;
}

uint64_t generational_zgc_forward(const struct vm *vm, uint64_t address)
{
	const struct layout *layout = &vm->layout;
	uint64_t mask =
		read_global(vm, layout->generational_z.globals, layout->generational_z.offset_mask);
	uint64_t offset = address & mask;

	forward_in_generations(vm, &offset);
	return (address & ~mask) | offset;
}

uint64_t generational_zgc_object(const struct vm *vm, uint64_t pointer)
{
	/* One of these four bits is set, and the address begins just above it. */
	enum { REMAPPED_BITS = 0xf000 };
	const struct layout *layout = &vm->layout;
	uint64_t address = pointer >> __builtin_ffsll((long long)(pointer & REMAPPED_BITS));
	uint64_t bad =
		read_global(vm, layout->generational_z.globals, layout->generational_z.bad_mask);

	return address && (pointer & bad) ? generational_zgc_forward(vm, address) : address;
}
