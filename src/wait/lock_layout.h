/* From a futex to the lock around it, by the layouts of glibc and musl. It only reads memory. */
#pragma once

#include "arch/arch.h"
#include "profile/profile.h"

/* What the waiter's stack says of a futex. */
enum lock_origin {
	FROM_LIBC,    /* The C library, or what may be, in a function that has no name. */
	FROM_WRAPPER, /* The same, or syscall(2): of glibc's with a holder, only a join. */
	FROM_MUTEX,
	FROM_RWLOCK,
	FROM_CONDITION,
	FROM_SEMAPHORE,
	FROM_JOIN,
	FROM_INTERNAL, /* A stdio stream's lock, or one of the library's own, as in malloc. */
	/* The rest are not the library's, so their memory means nothing, whatever it looks like. */
	FROM_RAW,
	FROM_RAW_MUTEX,
	FROM_RAW_RWLOCK,
	FROM_RAW_CONDITION,
};

struct futex_wait {
	uint64_t address;
	uint32_t operation; /* With its flags. */
	uint32_t expected;
	enum lock_origin origin;
	bool timed;
	uint8_t stack_depth; /* If the word is a local variable: its frame, 1 being the leaf. */
};

struct lock {
	uint64_t address; /* Where the whole object starts, as far as that is known. */
	enum wait_kind kind;
	enum wait_owner owner;
	pid_t inner_tid;	 /* With OWNER_THREAD: the holder, in its own PID namespace. */
	bool shared;		 /* It may be held by another process. */
	const char *description; /* Of a lock that is not what its kind suggests; or NULL. */
};

struct lock lock_identify(struct memory *memory, const struct arch *arch,
			  const struct futex_wait *futex);
