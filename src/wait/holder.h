/* Who holds a lock, before it is interned. */
#pragma once

#include "profile/profile.h"

struct holder {
	enum wait_owner owner;
	pid_t pid, tid;
	char name[16]; /* As long as the kernel's. */
};

#define HOLDER_UNRECORDED ((struct holder){ .owner = OWNER_UNRECORDED })

/* A living thread as OWNER_THREAD or OWNER_PROCESS; else OWNER_EXITED. */
struct holder holder_of_task(enum wait_owner owner, pid_t pid, pid_t tid);
