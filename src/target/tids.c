#include "target/tids.h"

#include "base/containers.h"
#include "target/core.h"
#include "target/proc_files.h"

#include <fcntl.h>
#include <stdio.h>

/* When a thread ends as the kernel lists it, the listing may leave out a living one. */
enum { MAX_LISTINGS = 3 };

struct tid_entry {
	pid_t key, value;
};

struct tids {
	const struct target *target;
	struct tid_entry *outer_by_inner, *inner_by_outer;
};

struct tids *tids_create(const struct target *target)
{
	struct tids *tids = XCNEW(struct tids);

	tids->target = target;
	if (!target_is_live(target))
		array_for_each(thread, core_of(target)->threads)
			hmput(tids->outer_by_inner, thread->inner_tid, thread->tid);
	return tids;
}

void tids_destroy(struct tids *tids)
{
	hmfree(tids->outer_by_inner);
	hmfree(tids->inner_by_outer);
	free(tids);
}

pid_t target_inner_tid(const struct target *target, pid_t tid)
{
	if (target->inner_pid == target->pid)
		return tid;
	if (!target_is_live(target))
		return core_inner_tid(core_of(target), tid);

	AUTO_FREE char *status = proc_read(target->proc_fd, "task/%d/status", tid);
	return status ? proc_innermost_id(status, "NSpid", tid) : 0;
}

static bool has_thread(const struct target *target, pid_t tid)
{
	char path[32];

	snprintf(path, sizeof path, "task/%d", tid);
	return tid > 0 && faccessat(target->proc_fd, path, F_OK, 0) == 0;
}

/* Only a thread that is new since the last listing costs a read of its `status`. */
static void list_threads(struct tids *tids)
{
	const struct target *target = tids->target;
	AUTO_ARRAY pid_t *threads = proc_list(target->proc_fd, SIZE_MAX, "task");
	struct tid_entry *known = TAKE(tids->inner_by_outer);

	hmfree(tids->outer_by_inner);
	array_for_each(outer, threads) {
		pid_t inner = hmget(known, *outer) ?: target_inner_tid(target, *outer);

		hmput(tids->inner_by_outer, *outer, inner);
		hmput(tids->outer_by_inner, inner, *outer);
	}
	hmfree(known);
}

pid_t tids_outer(struct tids *tids, pid_t inner)
{
	const struct target *target = tids->target;

	if (!target_is_live(target))
		return hmget(tids->outer_by_inner, inner);
	if (target->inner_pid == target->pid)
		return has_thread(target, inner) ? inner : 0;

	pid_t outer = hmget(tids->outer_by_inner, inner);
	if (has_thread(target, outer))
		return outer;
	for (int i = 0; i < MAX_LISTINGS; i++) {
		list_threads(tids);
		outer = hmget(tids->outer_by_inner, inner);
		if (outer)
			return outer;
	}
	return 0;
}
