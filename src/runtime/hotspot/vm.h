/*
 * Reading a JVM's own structures. A read that fails gives 0, which no caller takes for a valid
 * pointer, length or id.
 */
#pragma once

#include "base/clock.h"
#include "layout.h"

/* The boolean -XX options that change what is read. */
enum vm_flag {
	FLAG_COMPRESSED_OOPS,
	FLAG_COMPRESSED_CLASSES,
	FLAG_COMPACT_HEADERS,
	FLAG_SHENANDOAH,
	FLAG_ZGC,
	FLAG_GENERATIONAL_ZGC,
	FLAG_DENSE_POINTS, /* Frames are recorded between safepoints too. */
	FLAG_COUNT,
};

/*
 * What was in use cannot be discarded, swept and built over in less time than this. It lets the
 * threads of one round share one check.
 */
#define TRUST_NS NS_PER_MS

/* A 32-bit pointer means `base + (pointer << shift)`. */
struct compression {
	uint64_t base;
	uint8_t shift;
};

struct vm {
	const struct runtime_host *host;
	struct layout layout;
	unsigned version; /* 17 for JDK 17. */
	bool flags[FLAG_COUNT];
	struct compression objects, classes;
	uint64_t now_ns; /* When the present walk or question began. */
	/* It moves on whenever a class may have been unloaded or an object moved. */
	uint64_t epoch;
	uint64_t epoch_start_ns, epoch_checked_ns, collections;
};

/* Comes before each walk and each question. */
void vm_begin(struct vm *vm);

/* A member of the structure at `base`. */
uint64_t vm_get(const struct vm *vm, uint64_t base, struct field field);
uint64_t vm_static(const struct vm *vm, struct field field);
uint64_t vm_uint(const struct vm *vm, uint64_t address, size_t size);
uint64_t vm_word(const struct vm *vm, uint64_t address);

/* Copies as much of a C string as fits. */
void vm_c_string(const struct vm *vm, uint64_t address, char *text, size_t size);

/* A constant pool's Symbol, as a new string in UTF-8; NULL if it is empty or cannot be read. */
char *vm_pool_symbol(const struct vm *vm, uint64_t pool, uint64_t index);

/* "java.util.HashMap", as a new string; NULL on failure. */
char *vm_class_name(const struct vm *vm, uint64_t klass);

/* Reads what is fixed once the JVM has started. A flag that this version lacks is off. */
void vm_read_settings(struct vm *vm);

/* Reads HotSpot's compressed integers. After a failure, all reads give 0. */
struct stream {
	const struct vm *vm;
	uint64_t address;
	bool failed;
};

uint8_t stream_byte(struct stream *stream);
uint32_t stream_unsigned(struct stream *stream);
int32_t stream_signed(struct stream *stream);
