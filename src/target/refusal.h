/* Why the kernel will not let us read a process. It only ever says EPERM. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct access_facts {
	uid_t our_uid, its_uid;
	bool same_user;	   /* All of its user and group ids are ours. */
	bool may_trace;	   /* We hold CAP_SYS_PTRACE. */
	bool more_capable; /* It holds a capability that we lack. */
	bool dumpable;
	bool has_memory; /* False once it is exiting. */
	int yama_scope;	 /* 0 without Yama. */
};

/* `proc_fd` is the process's folder in /proc. */
struct access_facts access_facts_gather(int proc_fd);

/* Sets the error to the cause and its remedy. */
void refusal_explain(const struct access_facts *facts, pid_t pid, struct error *error);
