#include "heap.h"

#include "../script.h"
#include "base/containers.h"
#include "zgc.h"

#include <string.h>

enum {
	MAX_SUPERCLASSES = 32,
	MAX_FIELDS = 256,	 /* Of the classes below. */
	MAX_STRING_BYTES = 2048, /* A longer thread name is cut. */
	MARK_BYTES = 8,		 /* Each object starts with a mark word, and then its class. */
};

static const struct {
	const char *class_name, *name;
} member_names[MEMBER_COUNT] = {
	[THREAD_NAME] = { "java.lang.Thread", "name" },
	[THREAD_NATIVE] = { "java.lang.Thread", "eetop" },
	[THREAD_BLOCKER] = { "java.lang.Thread", "parkBlocker" },
	[THREAD_STATUS] = { "java.lang.Thread", "threadStatus" },
	[THREAD_HOLDER] = { "java.lang.Thread", "holder" },
	[HOLDER_STATUS] = { "java.lang.Thread$FieldHolder", "threadStatus" },
	[VIRTUAL_THREAD_CARRIER] = { "java.lang.VirtualThread", "carrierThread" },
	[STRING_VALUE] = { "java.lang.String", "value" },
	[STRING_CODER] = { "java.lang.String", "coder" },
	[SYNCHRONIZER_OWNER] = { "java.util.concurrent.locks.AbstractOwnableSynchronizer",
				 "exclusiveOwnerThread" },
};

/* Shenandoah leaves the old copy of an object in place, with the new address as its mark. */
static uint64_t newest_copy(const struct vm *vm, uint64_t object)
{
	enum { FORWARDED = 3 };
	uint64_t mark = object && vm->flags[FLAG_SHENANDOAH] ? vm_word(vm, object) : 0;

	return (mark & FORWARDED) == FORWARDED && mark != FORWARDED ? mark - FORWARDED : object;
}

/* The flag exists only in the versions that have both kinds. */
static bool has_generational_zgc(const struct vm *vm)
{
	return vm->flags[FLAG_ZGC] &&
	       (vm->flags[FLAG_GENERATIONAL_ZGC] || !vm->layout.z.good_mask.size);
}

/* The object that a full-width pointer at `slot` refers to. */
static uint64_t load_pointer(const struct vm *vm, uint64_t slot)
{
	uint64_t pointer = slot ? vm_word(vm, slot) : 0;

	if (has_generational_zgc(vm))
		return generational_zgc_object(vm, pointer);
	return vm->flags[FLAG_ZGC] ? zgc_object(vm, pointer) : newest_copy(vm, pointer);
}

bool heap_thread_points_to(const struct heap *heap, uint64_t slot, uint64_t object)
{
	const struct vm *vm = heap->vm;

	if (!has_generational_zgc(vm))
		return load_pointer(vm, slot) == object;

	/* A thread's own pointers have no flags to say whether they are out of date. */
	uint64_t address = vm_word(vm, slot);
	return address == object || generational_zgc_forward(vm, address) == object;
}

uint64_t heap_handle(const struct heap *heap, uint64_t base, struct field field)
{
	const struct vm *vm = heap->vm;

	if (!base)
		return 0;
	return load_pointer(vm, vm->layout.handle_slot.size ? vm_get(vm, base, field)
							    : base + field.offset);
}

static uint64_t widen(uint64_t narrow, struct compression compression)
{
	return narrow ? compression.base + (narrow << compression.shift) : 0;
}

static uint64_t class_of(const struct vm *vm, uint64_t object)
{
	if (!object)
		return 0;
	if (vm->flags[FLAG_COMPACT_HEADERS])
		return widen(vm_word(vm, object) >> vm->layout.mark_class_shift.offset % 64,
			     vm->classes);
	if (vm->flags[FLAG_COMPRESSED_CLASSES])
		return widen(vm_uint(vm, object + MARK_BYTES, sizeof(uint32_t)), vm->classes);
	return vm_word(vm, object + MARK_BYTES);
}

static bool is_named(const struct vm *vm, uint64_t klass, uint64_t index, const char *name)
{
	AUTO_FREE char *text = vm_pool_symbol(vm, vm_get(vm, klass, vm->layout.class_pool), index);

	return text && !strcmp(text, name);
}

/* Up to JDK 20, an array of fixed records. */
static uint32_t offset_from_array(const struct vm *vm, uint64_t klass, const char *name)
{
	enum { INJECTED = 0x400, TAG_BITS = 2 };
	struct {
		uint16_t access, name, signature, initial_value;
		uint32_t tagged_offset;
	} field;
	uint64_t array = vm_get(vm, klass, vm->layout.class_fields);
	uint64_t count = vm_uint(vm, array, sizeof(uint32_t)) * sizeof(uint16_t) / sizeof field;

	for (uint64_t i = 0; i < MIN(count, MAX_FIELDS); i++)
		if (memory_read(vm->host->memory,
				array + vm->layout.array_data.offset + i * sizeof field, &field,
				sizeof field) &&
		    !(field.access & INJECTED) && is_named(vm, klass, field.name, name))
			return field.tagged_offset >> TAG_BITS;
	return 0;
}

/* From JDK 21, two counts, then for each field five numbers and one for each of certain flags. */
static uint32_t offset_from_stream(const struct vm *vm, uint64_t klass, const char *name)
{
	enum { NAME, SIGNATURE, OFFSET, ACCESS, FLAGS, NUMBERS, FLAGS_WITH_NUMBER = 0x15 };
	uint64_t array = vm_get(vm, klass, vm->layout.class_field_stream);
	struct stream stream = { vm, array + vm->layout.array_data.offset, false };
	uint32_t count = stream_unsigned(&stream), numbers[NUMBERS];

	stream_unsigned(&stream);
	for (uint32_t i = 0; i < MIN(count, MAX_FIELDS); i++) {
		for (int j = 0; j < NUMBERS; j++)
			numbers[j] = stream_unsigned(&stream);
		if (is_named(vm, klass, numbers[NAME], name))
			return numbers[OFFSET];
		for (int j = __builtin_popcount(numbers[FLAGS] & FLAGS_WITH_NUMBER); j; j--)
			stream_unsigned(&stream);
	}
	return 0;
}

/* These classes are never unloaded. */
static void learn_member(struct heap *heap, uint64_t klass, enum member member)
{
	const struct vm *vm = heap->vm;
	AUTO_FREE char *class_name = vm_class_name(vm, klass);
	const char *name = member_names[member].name;

	if (!class_name || strcmp(class_name, member_names[member].class_name) != 0)
		return;
	heap->members[member].klass = klass;
	heap->members[member].offset = vm->layout.class_fields.size
					       ? offset_from_array(vm, klass, name)
					       : offset_from_stream(vm, klass, name);
}

static bool class_has(struct heap *heap, uint64_t klass, enum member member)
{
	for (int i = 0; klass && i < MAX_SUPERCLASSES; i++) {
		if (!heap->members[member].klass)
			learn_member(heap, klass, member);
		if (klass == heap->members[member].klass)
			return heap->members[member].offset;
		klass = vm_get(heap->vm, klass, heap->vm->layout.class_super);
	}
	return false;
}

bool heap_has(struct heap *heap, uint64_t object, enum member member)
{
	uint64_t klass = class_of(heap->vm, object);
	struct class_answer *last = &heap->members[member].last;

	if (!klass)
		return false;
	if (last->klass != klass || last->epoch != heap->vm->epoch)
		*last = (struct class_answer){ klass, heap->vm->epoch,
					       class_has(heap, klass, member) };
	return last->has;
}

uint64_t heap_integer(struct heap *heap, uint64_t object, enum member member, size_t size)
{
	if (!heap_has(heap, object, member))
		return 0;
	return vm_uint(heap->vm, object + heap->members[member].offset, size);
}

uint64_t heap_object(struct heap *heap, uint64_t object, enum member member)
{
	const struct vm *vm = heap->vm;

	if (vm->flags[FLAG_COMPRESSED_OOPS]) {
		uint64_t narrow = heap_integer(heap, object, member, sizeof(uint32_t));

		return newest_copy(vm, widen(narrow, vm->objects));
	}
	if (!heap_has(heap, object, member))
		return 0;
	return load_pointer(vm, object + heap->members[member].offset);
}

static string_id read_string(struct heap *heap, uint64_t string)
{
	/* An array's class has in one word a tag, its header's size, and its elements' type. */
	enum { HEADER_SHIFT = 16, HEADER_MASK = 0xff << HEADER_SHIFT };
	const uint64_t array_of_bytes = 0xc0000800;
	const struct vm *vm = heap->vm;
	uint64_t array = heap_object(heap, string, STRING_VALUE);
	uint64_t shape = vm_get(vm, class_of(vm, array), vm->layout.class_layout);
	if ((shape & ~(uint64_t)HEADER_MASK) != array_of_bytes)
		return 0;

	uint64_t class_bytes = vm->flags[FLAG_COMPACT_HEADERS]	    ? 0
			       : vm->flags[FLAG_COMPRESSED_CLASSES] ? sizeof(uint32_t)
								    : sizeof(uint64_t);
	uint64_t size = vm_uint(vm, array + MARK_BYTES + class_bytes, sizeof(uint32_t));
	size_t width = heap_integer(heap, string, STRING_CODER, 1) ? sizeof(uint16_t) : 1;
	uint16_t units[MAX_STRING_BYTES / sizeof(uint16_t)];

	size = MIN(size, sizeof units);
	if (!memory_read(vm->host->memory, array + ((shape & HEADER_MASK) >> HEADER_SHIFT), units,
			 size))
		return 0;
	return script_intern_chars(vm->host->profile, units, size / width, width);
}

char *heap_describe(const struct heap *heap, uint64_t object)
{
	const struct vm *vm = heap->vm;
	AUTO_FREE char *name = vm_class_name(vm, class_of(vm, object));

	if (!name || strcmp(name, "java.lang.Class") != 0)
		return TAKE(name);

	uint64_t klass = vm_word(vm, object + vm_static(vm, vm->layout.mirror_class));
	AUTO_FREE char *mirrored = vm_class_name(vm, klass);
	return mirrored ? concat(mirrored, ".class", NULL) : TAKE(name);
}

string_id heap_thread_name(struct heap *heap, uint64_t thread)
{
	uint64_t object = heap_handle(heap, thread, heap->vm->layout.thread_object);

	return read_string(heap, heap_object(heap, object, THREAD_NAME));
}
