#include "vm.h"

#include "base/alloc.h"
#include "base/bytes.h"
#include "base/text.h"

#include <string.h>

/* Not every collector counts each of its cycles, so an epoch also ends by age. */
#define MAX_EPOCH_NS (100 * NS_PER_MS)

enum {
	MAX_FLAGS = 4096, /* A JVM has about 1,300. */
	MAX_FLAG_NAME = 64,
};

void vm_begin(struct vm *vm)
{
	const struct layout *layout = &vm->layout;

	vm->now_ns = monotonic_ns();
	if (vm->now_ns - vm->epoch_checked_ns < TRUST_NS)
		return;
	vm->epoch_checked_ns = vm->now_ns;

	uint64_t collections =
		vm_get(vm, vm_static(vm, layout->collected_heap), layout->collections);
	if (collections == vm->collections && vm->now_ns - vm->epoch_start_ns < MAX_EPOCH_NS)
		return;
	vm->epoch++;
	vm->epoch_start_ns = vm->now_ns;
	vm->collections = collections;
}

uint64_t vm_uint(const struct vm *vm, uint64_t address, size_t size)
{
	return memory_uint(vm->host->memory, address, size);
}

uint64_t vm_word(const struct vm *vm, uint64_t address)
{
	return vm_uint(vm, address, sizeof(uint64_t));
}

uint64_t vm_get(const struct vm *vm, uint64_t base, struct field field)
{
	return base ? vm_uint(vm, base + field.offset, field.size) : 0;
}

uint64_t vm_static(const struct vm *vm, struct field field)
{
	return vm_uint(vm, field.offset, field.size);
}

void vm_c_string(const struct vm *vm, uint64_t address, char *text, size_t size)
{
	struct memory *memory = vm->host->memory;

	text[memory->read(memory, address, text, size - 1)] = '\0';
}

/* The surrogate that the next three bytes of a string spell; 0 if they spell none. */
static uint32_t surrogate_at(const char *text)
{
	if ((uint8_t)text[0] != 0xed || !utf8_continues(text[1]) || !text[2])
		return 0;
	return 0xd000U | ((uint8_t)text[1] & 0x3fU) << 6 | ((uint8_t)text[2] & 0x3fU);
}

/* Class files spell a character above U+FFFF as two surrogates, of three bytes each. */
static void join_surrogates(char *text)
{
	char *out = text;

	for (const char *in = text; *in;) {
		uint32_t high = surrogate_at(in);
		uint32_t code = high ? utf16_join(high, surrogate_at(in + 3)) : 0;

		if (code) {
			out = utf8_put(out, code);
			in += 6;
		} else {
			*out++ = *in++;
		}
	}
	*out = '\0';
}

static char *vm_symbol(const struct vm *vm, uint64_t symbol)
{
	uint16_t length = (uint16_t)vm_get(vm, symbol, vm->layout.symbol_length);
	AUTO_FREE char *text = xcalloc(length + 1U, 1);

	/* A real one holds no zero byte. */
	if (!length ||
	    !memory_read(vm->host->memory, symbol + vm->layout.symbol_text.offset, text, length) ||
	    strlen(text) != length)
		return NULL;
	join_surrogates(text);
	return TAKE(text);
}

char *vm_pool_symbol(const struct vm *vm, uint64_t pool, uint64_t index)
{
	uint64_t entry = pool + vm->layout.pool_size.offset + index * sizeof(uint64_t);

	return pool && index ? vm_symbol(vm, vm_word(vm, entry)) : NULL;
}

char *vm_class_name(const struct vm *vm, uint64_t klass)
{
	static const char lambda[] = "$$Lambda";
	char *name = vm_symbol(vm, vm_get(vm, klass, vm->layout.class_name)), *at;

	if (!name)
		return NULL;
	/* Generated classes end in a counter or an address, which would spoil comparing runs. */
	if ((at = strstr(name, lambda)) && at[strlen(lambda)] == '$' &&
	    strchr("0123456789", at[strlen(lambda) + 1]))
		at[strlen(lambda)] = '\0';
	if ((at = strstr(name, "+0x")) || (at = strstr(name, "/0x")))
		*at = '\0';
	for (at = name; (at = strchr(at, '/'));)
		*at = '.';
	return name;
}

static void read_flags(struct vm *vm)
{
	static const char *const names[FLAG_COUNT] = {
		[FLAG_COMPRESSED_OOPS] = "UseCompressedOops",
		[FLAG_COMPRESSED_CLASSES] = "UseCompressedClassPointers",
		[FLAG_COMPACT_HEADERS] = "UseCompactObjectHeaders",
		[FLAG_SHENANDOAH] = "UseShenandoahGC",
		[FLAG_ZGC] = "UseZGC",
		[FLAG_GENERATIONAL_ZGC] = "ZGenerational",
		[FLAG_DENSE_POINTS] = "DebugNonSafepoints",
	};
	const struct layout *layout = &vm->layout;
	uint64_t flag = vm_static(vm, layout->flags), total = vm_static(vm, layout->flag_count);

	for (uint64_t i = 0; i < total && i < MAX_FLAGS; i++, flag += layout->flag_size.offset) {
		char name[MAX_FLAG_NAME];

		vm_c_string(vm, vm_get(vm, flag, layout->flag_name), name, sizeof name);
		for (size_t j = 0; j < FLAG_COUNT; j++)
			if (!strcmp(name, names[j]))
				vm->flags[j] =
					vm_uint(vm, vm_get(vm, flag, layout->flag_address), 1);
	}
}

static struct compression read_compression(const struct vm *vm, struct field base,
					   struct field shift)
{
	return (struct compression){ vm_static(vm, base), vm_static(vm, shift) % 64 };
}

void vm_read_settings(struct vm *vm)
{
	read_flags(vm);
	vm->objects = read_compression(vm, vm->layout.oop_base, vm->layout.oop_shift);
	vm->classes = read_compression(vm, vm->layout.class_base, vm->layout.class_shift);
}

uint8_t stream_byte(struct stream *stream)
{
	uint8_t byte;

	stream->failed = stream->failed ||
			 !memory_read(stream->vm->host->memory, stream->address++, &byte, 1);
	return stream->failed ? 0 : byte;
}

/* The UNSIGNED5 code of Pack200. From JDK 20 it leaves the zero byte unused. */
uint32_t stream_unsigned(struct stream *stream)
{
	enum { MAX_BYTES = 5, BITS_EACH = 6, CONTINUES = 192 };
	uint32_t excluded = stream->vm->version >= 20, value = 0;

	for (unsigned i = 0; i < MAX_BYTES; i++) {
		uint8_t byte = stream_byte(stream);

		stream->failed |= byte < excluded;
		value += (byte - excluded) << (BITS_EACH * i);
		if (byte < CONTINUES)
			break;
	}
	return stream->failed ? 0 : value;
}

int32_t stream_signed(struct stream *stream)
{
	return (int32_t)zigzag_decode(stream_unsigned(stream));
}
