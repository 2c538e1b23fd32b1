/* Who waits for the global interpreter lock, and who holds it. */
#include "python.h"
#include "target/tids.h"

/* The GIL's record. Free-threaded builds, which can switch it on, put one more word first. */
enum {
	GIL_LAST_HOLDER = 8,
	GIL_LOCKED = 16,
	GIL_CONDITION = 32,
	GIL_SWITCH_CONDITION = 120,
	GIL_SIZE = 208,
};

/* musl's waiters sleep on nodes of their own, which the condition variable lists. */
enum { MUSL_CONDITION_HEAD = 8, MUSL_NODE_NEXT = 8, MUSL_NODE_FUTEX = 20, MAX_MUSL_NODES = 1024 };

static uint64_t find_gil(struct python *python, pid_t tid)
{
	const struct python_layout *layout = &python->layout;

	if (layout->minor < 12)
		return python->runtime + layout->runtime.gil;

	/* An interpreter may have its own. A thread without a state is entering the main one. */
	const struct python_state *state = python_state_of(python, tid, false);
	uint64_t interpreter =
		state ? state->interpreter
		      : python_word(python, python->runtime + layout->runtime.interpreters);
	uint64_t gil = python_word(python, interpreter + layout->interpreter.gil);

	return gil && layout->free_threaded ? gil + 8 : gil;
}

static bool is_musl_waiter(const struct python *python, uint64_t condition, uint64_t futex)
{
	uint64_t node = python_word(python, condition + MUSL_CONDITION_HEAD);

	for (int i = 0; node && i < MAX_MUSL_NODES; i++) {
		if (node + MUSL_NODE_FUTEX == futex)
			return true;
		node = python_word(python, node + MUSL_NODE_NEXT);
	}
	return false;
}

static bool belongs_to_gil(const struct python *python, uint64_t gil, uint64_t futex)
{
	if (futex >= gil && futex < gil + GIL_SIZE)
		return true;
	/* With glibc that word is a small count, which leads nowhere. */
	return (futex - MUSL_NODE_FUTEX) % sizeof(uint64_t) == 0 &&
	       (is_musl_waiter(python, gil + GIL_CONDITION, futex) ||
		is_musl_waiter(python, gil + GIL_SWITCH_CONDITION, futex));
}

static pid_t find_holder(struct python *python, uint64_t gil)
{
	if (python_uint(python, gil + GIL_LOCKED, sizeof(int32_t)) != 1)
		return 0;

	pid_t inner_tid =
		python_state_inner_tid(python, python_word(python, gil + GIL_LAST_HOLDER));
	return inner_tid ? tids_outer(python->tids, inner_tid) : 0;
}

bool python_describe_wait(struct runtime *runtime, pid_t tid, const struct syscall *syscall,
			  struct wait *wait)
{
	struct python *python = (struct python *)runtime;
	bool may_be_futex = wait->kind == WAIT_OTHER || wait->kind >= WAIT_FUTEX;
	uint64_t gil = may_be_futex && syscall->number >= 0 ? find_gil(python, tid) : 0;

	if (!gil || !belongs_to_gil(python, gil, syscall->argument[0]))
		return false;

	pid_t holder = find_holder(python, gil);

	/* The wait has a timeout, but only to ask the holder to yield: it never gives up. */
	*wait = (struct wait){
		.address = gil,
		.kind = WAIT_GIL,
		.syscall = wait->syscall,
		.owner = OWNER_UNRECORDED,
	};
	if (holder && holder != tid) {
		wait->owner = OWNER_THREAD;
		wait->owner_pid = python->host->target->pid;
		wait->owner_tid = holder;
		wait->owner_name =
			python_thread(python, holder)->name ?: python_thread_name(runtime, holder);
	}
	return true;
}
