/*
 * Objects in the Java heap, by address. The collector may be moving them, so each is checked to be
 * of the class expected. As in vm.h, 0 stands for null and for failure, and may be passed on.
 */
#pragma once

#include "vm.h"

/* The Java fields that wallprof reads. */
enum member {
	THREAD_NAME,
	THREAD_NATIVE, /* Its JavaThread. */
	THREAD_BLOCKER,
	THREAD_STATUS,
	THREAD_HOLDER, /* From JDK 19, which moved the status there. */
	HOLDER_STATUS,
	VIRTUAL_THREAD_CARRIER,
	STRING_VALUE,
	STRING_CODER,
	SYNCHRONIZER_OWNER,
	MEMBER_COUNT,
};

/* Whether a class has a member. The threads of a pool all ask about the same few. */
struct class_answer {
	uint64_t klass, epoch;
	bool has;
};

struct heap {
	const struct vm *vm;
	struct {
		uint64_t klass;	 /* That declares it; 0 until an instance is met. */
		uint32_t offset; /* 0 if this version lacks it. */
		struct class_answer last;
	} members[MEMBER_COUNT];
};

/* Whether a pointer that a thread keeps at `slot`, as in its list of locks, means `object`. */
bool heap_thread_points_to(const struct heap *heap, uint64_t slot, uint64_t object);

/* The object that a member of one of the JVM's own structures holds on to. */
uint64_t heap_handle(const struct heap *heap, uint64_t base, struct field field);

bool heap_has(struct heap *heap, uint64_t object, enum member member);
uint64_t heap_object(struct heap *heap, uint64_t object, enum member member);
uint64_t heap_integer(struct heap *heap, uint64_t object, enum member member, size_t size);

/* The name of its class, or "Foo.class" for that object, as a new string. */
char *heap_describe(const struct heap *heap, uint64_t object);

/* The name in the Thread object of a JavaThread. */
string_id heap_thread_name(struct heap *heap, uint64_t thread);
