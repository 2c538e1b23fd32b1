#include "code.h"

#include "base/containers.h"

#include <string.h>

enum {
	MAX_HEAPS = 8,		   /* There are three. */
	MAX_HOPS = 1 << 16,	   /* Of up to 254 segments, on the way to a blob's start. */
	MAX_POINTS = 1 << 20,	   /* The compilers give up long before. */
	MAX_FRAME_WORDS = 1 << 20, /* Likewise. */
	FREE_SEGMENT = 0xff,
	/* Past this weight all is forgotten. A large server's hot code takes a few megabytes. */
	MAX_WEIGHT = 32 << 20,
	/* An address that was asked about, with its frames and the instructions after it. */
	PC_WEIGHT = 1024,
};

void code_cache_deinit(struct code_cache *code)
{
	array_for_each(entry, code->blobs) {
		struct blob *blob = *entry;

		for (ptrdiff_t i = 0; i < hmlen(blob->sites); i++)
			arrfree(blob->sites[i].frames);
		hmfree(blob->sites);
		hmfree(blob->instructions);
		arrfree(blob->points);
		free(blob);
	}
	arrfree(code->blobs);
	hmfree(code->by_pc);
	hmfree(code->by_address);
	code->weight = 0;
}

void code_cache_begin(struct code_cache *code)
{
	if (code->weight > MAX_WEIGHT)
		code_cache_deinit(code);
	if (code->high)
		return;
	code->low = vm_static(code->vm, code->vm->layout.code_low);
	code->high = vm_static(code->vm, code->vm->layout.code_high);
}

/* Each byte of a heap's map says how many segments to go back towards the start of the block. */
static uint64_t find_in_heap(const struct vm *vm, uint64_t heap, uint64_t pc)
{
	const struct layout *layout = &vm->layout;
	uint64_t space = heap + layout->heap_memory.offset;
	uint64_t low = vm_get(vm, space, layout->space_low);

	if (pc < low || pc >= vm_get(vm, space, layout->space_high))
		return 0;

	uint64_t map = vm_get(vm, heap + layout->heap_segment_map.offset, layout->space_low);
	uint64_t shift = vm_get(vm, heap, layout->heap_segment_shift) % 64;
	uint64_t segment = (pc - low) >> shift;
	for (int i = 0; i < MAX_HOPS; i++) {
		uint64_t hop = vm_uint(vm, map + segment, 1);

		if (!hop)
			return low + (segment << shift) + layout->block_size.offset;
		if (hop == FREE_SEGMENT || hop > segment)
			break;
		segment -= hop;
	}
	return 0;
}

static uint64_t find_address(const struct vm *vm, uint64_t pc)
{
	const struct layout *layout = &vm->layout;
	uint64_t heaps = vm_static(vm, layout->code_heaps), address = 0;
	uint64_t count = vm_get(vm, heaps, layout->growable_length);
	uint64_t data = vm_get(vm, heaps, layout->growable_data);

	for (uint64_t i = 0; i < MIN(count, MAX_HEAPS) && !address; i++)
		address = find_in_heap(vm, vm_word(vm, data + i * sizeof(uint64_t)), pc);
	return address;
}

static enum blob_kind read_kind(const struct vm *vm, uint64_t address)
{
	static const struct {
		const char *name;
		enum blob_kind kind;
	} kinds[] = {
		{ "nmethod", BLOB_COMPILED },
		{ "native nmethod", BLOB_NATIVE_WRAPPER },
		{ "Interpreter", BLOB_INTERPRETER },
		{ "I2C/C2I adapters", BLOB_ADAPTER },
		{ "DeoptimizationBlob", BLOB_DEOPTIMISER },
		{ "UncommonTrapBlob", BLOB_DEOPTIMISER },
	};
	char name[32];

	vm_c_string(vm, vm_get(vm, address, vm->layout.blob_name), name, sizeof name);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(name, kinds[i].name))
			return kinds[i].kind;
	return BLOB_STUB;
}

static void read_points(const struct vm *vm, struct blob *blob, uint64_t start, uint64_t end)
{
	size_t count = (end - start) / sizeof(struct point), kept = 0;

	if (!count || count > MAX_POINTS)
		return;
	arrsetlen(blob->points, count);
	if (!memory_read(vm->host->memory, start, blob->points, count * sizeof(struct point)))
		count = 0;
	/* The first and the last few are sentinels. */
	for (size_t i = 0; i < count; i++)
		if (blob->points[i].pc_offset >= 0 && blob->points[i].scope > 0)
			blob->points[kept++] = blob->points[i];
	arrsetlen(blob->points, kept);
}

static uint64_t find_metadata(const struct vm *vm, const struct blob *blob)
{
	const struct layout *layout = &vm->layout;

	if (!layout->nmethod_metadata.size)
		return vm_get(vm, blob->address, layout->blob_mutable_data) +
		       vm_get(vm, blob->address, layout->blob_relocations);
	return (layout->nmethod_immutable_data.size ? blob->code_end : blob->address) +
	       vm_get(vm, blob->address, layout->nmethod_metadata);
}

/* JDK 23 turned addresses into offsets, and moved the debug information out of the code cache. */
static void read_nmethod(const struct vm *vm, struct blob *blob)
{
	const struct layout *layout = &vm->layout;
	uint64_t at = blob->address;
	bool moved = layout->nmethod_immutable_data.size;
	uint64_t data = moved ? vm_get(vm, at, layout->nmethod_immutable_data) : at;

	blob->method = vm_get(vm, at, layout->nmethod_method);
	blob->compile_id = vm_get(vm, at, layout->nmethod_id);
	if (blob->kind != BLOB_COMPILED)
		return;
	blob->original_pc_offset = (uint32_t)vm_get(vm, at, layout->nmethod_original_pc);
	blob->deopt_handlers[0] = (moved ? at : 0) + vm_get(vm, at, layout->nmethod_deopt);
	blob->deopt_handlers[1] = (moved ? at : 0) + vm_get(vm, at, layout->nmethod_deopt_handle);
	blob->scopes = (moved ? data : 0) + vm_get(vm, at, layout->nmethod_scopes);
	blob->metadata = find_metadata(vm, blob);
	read_points(vm, blob, data + vm_get(vm, at, layout->nmethod_points),
		    data + vm_get(vm, at, layout->nmethod_points_end));
}

static bool is_allocated(const struct vm *vm, uint64_t address)
{
	return vm_get(vm, address - vm->layout.block_size.offset, vm->layout.block_used);
}

static uint64_t read_code_end(const struct vm *vm, uint64_t address)
{
	const struct layout *layout = &vm->layout;

	return layout->blob_code_end.size ? vm_get(vm, address, layout->blob_code_end)
					  : address + vm_get(vm, address, layout->blob_data_offset);
}

static struct blob *read_blob(struct code_cache *code, uint64_t address)
{
	const struct vm *vm = code->vm;
	const struct layout *layout = &vm->layout;
	uint64_t frame_words = vm_get(vm, address, layout->blob_frame_words);
	struct blob *blob = XNEW(struct blob);

	*blob = (struct blob){
		.address = address,
		.kind = read_kind(vm, address),
		.code_start = layout->blob_code_begin.size
				      ? vm_get(vm, address, layout->blob_code_begin)
				      : address + vm_get(vm, address, layout->blob_code_offset),
		.code_end = read_code_end(vm, address),
		.frame_bytes = frame_words < MAX_FRAME_WORDS ? (uint32_t)frame_words * 8 : 0,
		.checked_ns = vm->now_ns,
	};
	if (blob->kind == BLOB_COMPILED || blob->kind == BLOB_NATIVE_WRAPPER)
		read_nmethod(vm, blob);
	arrput(code->blobs, blob);
	hmput(code->by_address, address, blob);
	code->weight += sizeof *blob + arrcap(blob->points) * sizeof(struct point);
	return blob;
}

static bool is_current(const struct vm *vm, struct blob *blob)
{
	if (!blob)
		return false;
	if (blob->kind == BLOB_INTERPRETER || vm->now_ns - blob->checked_ns < TRUST_NS)
		return true;
	if (!is_allocated(vm, blob->address) || read_code_end(vm, blob->address) != blob->code_end)
		return false;
	if (blob->method ? vm_get(vm, blob->address, vm->layout.nmethod_id) != blob->compile_id
			 : read_kind(vm, blob->address) != blob->kind)
		return false;
	blob->checked_ns = vm->now_ns;
	return true;
}

struct blob *code_cache_find(struct code_cache *code, uint64_t pc)
{
	if (!code_cache_contains(code, pc))
		return NULL;

	struct blob *blob = hmget(code->by_pc, pc);
	if (is_current(code->vm, blob))
		return blob;

	uint64_t address = find_address(code->vm, pc);
	if (!address || !is_allocated(code->vm, address))
		return NULL;
	blob = hmget(code->by_address, address);
	if (!is_current(code->vm, blob))
		blob = read_blob(code, address);
	if (!blob_contains(blob, pc))
		return NULL;
	hmput(code->by_pc, pc, blob);
	code->weight += PC_WEIGHT;
	return blob;
}

size_t blob_next_point(const struct blob *blob, uint64_t pc)
{
	return FIRST_INDEX(i, arrlenu(blob->points), blob_point_pc(blob, i) >= pc);
}

bool blob_has_safepoint(const struct blob *blob, uint64_t pc)
{
	size_t index = blob_next_point(blob, pc);

	return index < arrlenu(blob->points) && blob_point_pc(blob, index) == pc;
}
