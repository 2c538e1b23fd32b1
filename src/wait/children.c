/* The child that a thread waits for. */
#include "probe.h"

#include "base/containers.h"
#include "target/proc_files.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>

/* Looking at a child costs some 20 us, and a server may have thousands. */
enum { CHILD_LIMIT = 256 };

/* Older headers lack it. */
enum { ID_IS_PIDFD = 3 };

pid_t *children_of(const struct target *target, pid_t tid)
{
	return proc_numbers(target->proc_fd, "task/%d/children", tid);
}

/* Any thread may wait for a child, but mostly that thread or the main one started it. */
static pid_t *likely_children(const struct target *target, pid_t tid)
{
	return children_of(target, tid) ?: children_of(target, target->pid);
}

/* From the id that the target knows a child by to ours; 0 if that cannot be told. */
static pid_t outer_child(const struct target *target, pid_t tid, pid_t inner)
{
	if (target->inner_pid == target->pid)
		return inner;

	AUTO_ARRAY pid_t *children = likely_children(target, tid);
	for (ptrdiff_t i = arrlen(children), last = MAX(i - CHILD_LIMIT, 0); i-- > last;) {
		AUTO_FREE char *status = proc_read(AT_FDCWD, "/proc/%d/status", children[i]);

		if (status && proc_innermost_id(status, "NStgid", 0) == inner)
			return children[i];
	}
	return 0;
}

static pid_t child_of_pidfd(const struct target *target, int fd)
{
	AUTO_FREE char *info = proc_read(target->proc_fd, "fdinfo/%d", fd);

	return info ? atoi(proc_field(info, "Pid")) : 0;
}

static bool add_child(struct label *label, pid_t pid)
{
	struct holder child = holder_of_task(OWNER_PROCESS, pid, pid);

	if (child.owner != OWNER_PROCESS)
		return false;
	label_add(label, child.name);
	label_add_detail(label, " (pid %d)", pid);
	return true;
}

/* A shell waits for any child even when it has just one. */
static void add_any_child(const struct target *target, pid_t tid, struct label *label)
{
	enum { NAMED = 3 };
	AUTO_ARRAY pid_t *children = likely_children(target, tid);

	label_add(label, "any child");
	if (arrlen(children) > NAMED)
		return;
	array_for_each(child, children) {
		label_add(label, child == children ? ": " : ", ");
		if (!add_child(label, *child))
			label_add(label, "one that has ended");
	}
}

/* Only vfork, and a clone that asks for the same, wait for the child. Others wait for memory. */
static bool waits_for_exec(struct wait_probe *probe, const struct call *call)
{
	const char *name = profile_string(probe->profile, call->name);
	uint64_t flags = strcmp(name, "vfork") ? call->raw.argument[0] : CLONE_VFORK;

	if (!strcmp(name, "clone3"))
		memory_read_uint(&probe->target->memory, flags, sizeof flags, &flags);
	return flags & CLONE_VFORK;
}

void child_label(struct wait_probe *probe, pid_t tid, const struct call *call, struct label *label)
{
	const struct target *target = probe->target;
	bool by_type = call->shape == CALL_WAIT_ID;
	int type = call_int(call, 0), id = call_int(call, by_type);

	if (call->shape == CALL_VFORK && !waits_for_exec(probe, call))
		return;
	label->kind = WAIT_CHILD;
	if (!target_is_live(target))
		return;
	if (call->shape == CALL_VFORK) {
		AUTO_ARRAY pid_t *children = children_of(target, tid);

		if (arrlen(children))
			add_child(label, arrlast(children));
	} else if (by_type && type == ID_IS_PIDFD) {
		add_child(label, child_of_pidfd(target, id));
	} else if (by_type ? type == P_PID : id > 0) {
		add_child(label, outer_child(target, tid, id));
	} else if (by_type ? type == P_ALL : id == -1) {
		add_any_child(target, tid, label);
	} else {
		label_add(label, "a process group");
	}
}
