/* A system call in progress, in terms that are the same on every CPU. */
#pragma once

#include "profile/profile.h"
#include "target/target.h"

/* What a call's arguments say that it waits for. */
enum call_shape {
	CALL_OTHER,
	CALL_DESCRIPTOR, /* The first argument, here and in the next four. */
	CALL_READ,
	CALL_WRITE,
	CALL_MESSAGE, /* The same, for sockets alone. */
	CALL_ACCEPT,
	CALL_CONNECT,
	CALL_PATH,    /* The first argument. */
	CALL_PATH_AT, /* The second, relative to the first. */
	CALL_POLL,
	CALL_SELECT,
	CALL_EPOLL,
	CALL_FLOCK,
	CALL_FCNTL,
	CALL_FUTEX,
	CALL_WAIT_PID,
	CALL_WAIT_ID,
	CALL_VFORK, /* Or a clone that acts so. */
	CALL_SLEEP,
	CALL_SIGNAL,
	CALL_SYSV_SEMAPHORE,
};

struct call {
	struct syscall raw; /* With its real arguments. The number is -1 if it was inferred. */
	string_id name;
	enum call_shape shape;
	bool timed;
};

/* The calls of one CPU that have been seen so far, by number: an stb_ds vector. */
struct known_call {
	const struct call_rule *rule;
	string_id name;
};

/* Sees through socketcall, ipc and, where the arguments leave no doubt, restart_syscall. */
struct call call_decode(struct known_call **known, struct target *target, struct profile *profile,
			const struct syscall *syscall);

/* An argument that C passes as an int: the rest of its register is junk. */
static inline int call_int(const struct call *call, unsigned index)
{
	return (int)(uint32_t)call->raw.argument[index];
}
