/* From the id that a lock holds to a thread, which may be in any process and any PID namespace. */
#include "probe.h"

#include "base/containers.h"
#include "base/hash.h"
#include "target/proc_files.h"
#include "target/tids.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

/* How long to believe that a thread lives, and what it is called. Asking costs some 15 us. */
#define OWNER_LIFETIME_NS (250 * NS_PER_MS)

struct owner_entry {
	struct owner_key {
		uint64_t inode; /* Of the shared memory that the lock is in; else 0. */
		uint64_t inner_tid;
	} key;
	uint64_t found_ns;
	struct holder holder;
};

struct foreign_thread {
	pid_t key, pid, inner_tid;
};

/* The threads on the machine that are in another PID namespace than ours. */
struct foreign_threads {
	uint64_t listed_ns;
	struct foreign_thread *by_tid;
};

struct holder holder_of_task(enum wait_owner owner, pid_t pid, pid_t tid)
{
	struct holder holder = { .owner = OWNER_EXITED, .tid = tid };
	struct task_stat stat;

	if (proc_living_task(pid, tid, &stat)) {
		holder = (struct holder){ owner, pid, owner == OWNER_THREAD ? tid : 0, "" };
		memcpy(holder.name, stat.name, strnlen(stat.name, sizeof holder.name - 1));
	}
	return holder;
}

/* fork copies a lock but not its holder, which explains many a child that hangs at once. */
static void note_if_lost_in_fork(struct wait_probe *probe, pid_t tid)
{
	const struct target *target = probe->target;
	struct task_stat own, holder;

	if (target_is_live(target) && target->inner_pid == target->pid &&
	    proc_living_task(target->pid, target->reader_tid, &own) &&
	    proc_living_task(own.parent_pid, tid, &holder))
		profile_note(probe->profile,
			     "a lock was held when its process was forked: the holder lives on in "
			     "the parent, and cannot release the child's copy");
}

static struct holder own_thread(struct wait_probe *probe, pid_t inner_tid)
{
	const struct target *target = probe->target;
	pid_t tid = tids_outer(probe->tids, inner_tid);

	if (!tid) {
		note_if_lost_in_fork(probe, inner_tid);
		return (struct holder){ .owner = OWNER_EXITED, .tid = inner_tid };
	}
	if (!target_is_live(target))
		return (struct holder){ OWNER_THREAD, target->pid, tid, "" };
	return holder_of_task(OWNER_THREAD, target->pid, tid);
}

static void list_foreign_threads(struct foreign_threads *threads)
{
	struct foreign_thread *known = TAKE(threads->by_tid);
	AUTO_ARRAY pid_t *processes = proc_list(AT_FDCWD, SIZE_MAX, "/proc");
	char ours[64], theirs[64];

	proc_link(AT_FDCWD, ours, sizeof ours, "/proc/self/ns/pid");
	array_for_each(pid, processes) {
		if (!proc_link(AT_FDCWD, theirs, sizeof theirs, "/proc/%d/ns/pid", *pid) ||
		    !strcmp(ours, theirs))
			continue;

		AUTO_ARRAY pid_t *tids = proc_list(AT_FDCWD, SIZE_MAX, "/proc/%d/task", *pid);
		array_for_each(tid, tids) {
			struct foreign_thread thread = { *tid, *pid,
							 hmgets(known, *tid).inner_tid };

			if (!thread.inner_tid) {
				AUTO_FREE char *status =
					proc_read(AT_FDCWD, "/proc/%d/status", *tid);

				thread.inner_tid = proc_innermost_id(status ?: "", "NSpid", 0);
			}
			hmputs(threads->by_tid, thread);
		}
	}
	hmfree(known);
}

/* The threads that have a lock's memory mapped, and the id that it holds. */
struct suspects {
	unsigned count;
	bool some_hidden;
	struct holder last;
};

static void consider(struct suspects *suspects, const struct mapping *memory, pid_t pid, pid_t tid)
{
	AUTO_FREE char *maps = proc_read(AT_FDCWD, "/proc/%d/maps", tid);
	char columns[64];

	suspects->some_hidden |= !maps && errno == EACCES;
	snprintf(columns, sizeof columns, " %02x:%02x %" PRIu64 " ", major(memory->device),
		 minor(memory->device), memory->inode);
	if (!maps || !strstr(maps, columns))
		return;

	struct holder holder = holder_of_task(OWNER_THREAD, pid, tid);
	if (holder.owner == OWNER_THREAD) {
		suspects->count++;
		suspects->last = holder;
	}
}

static struct suspects find_suspects(struct foreign_threads *foreign, const struct mapping *memory,
				     pid_t inner_tid)
{
	struct suspects suspects = { 0 };
	AUTO_FREE char *status = proc_read(AT_FDCWD, "/proc/%d/status", inner_tid);

	if (status && proc_innermost_id(status, "NSpid", inner_tid) == inner_tid &&
	    hmgeti(foreign->by_tid, inner_tid) < 0)
		consider(&suspects, memory, atoi(proc_field(status, "Tgid")), inner_tid);
	for (ptrdiff_t i = 0; i < hmlen(foreign->by_tid); i++)
		if (foreign->by_tid[i].inner_tid == inner_tid)
			consider(&suspects, memory, foreign->by_tid[i].pid, foreign->by_tid[i].key);
	return suspects;
}

/*
 * Containers that share memory each number their threads from 1, and a lock does not say whose
 * number it holds. It has a known holder if just one thread with that number has it mapped.
 */
static struct holder sharing_thread(struct wait_host *host, const struct mapping *memory,
				    pid_t inner_tid)
{
	if (!host->foreign_threads)
		host->foreign_threads = XCNEW(struct foreign_threads);

	struct foreign_threads *foreign = host->foreign_threads;
	struct suspects suspects = { 0 };
	if (foreign->listed_ns && host->now_ns - foreign->listed_ns < FORGET_NS)
		suspects = find_suspects(foreign, memory, inner_tid);
	if (!suspects.count && foreign->listed_ns != host->now_ns) {
		list_foreign_threads(foreign);
		foreign->listed_ns = host->now_ns;
		suspects = find_suspects(foreign, memory, inner_tid);
	}
	if (suspects.count == 1)
		return suspects.last;
	if (suspects.count || suspects.some_hidden)
		return HOLDER_UNRECORDED;
	return (struct holder){ .owner = OWNER_EXITED, .tid = inner_tid };
}

/* Without time for another search, a holder stays who it was. */
static struct holder shared_holder(struct wait_host *host, const struct mapping *memory,
				   struct owner_key key)
{
	const struct owner_entry *known = hmgetp_null(host->shared_owners, key);

	if (known && host->now_ns - known->found_ns < OWNER_LIFETIME_NS)
		return known->holder;
	if (!budget_allows(&host->essential))
		return known ? known->holder : HOLDER_UNRECORDED;

	uint64_t started_ns = budget_clock_ns();
	struct owner_entry entry = { key, host->now_ns,
				     sharing_thread(host, memory, (pid_t)key.inner_tid) };
	hmputs(host->shared_owners, entry);
	budget_charge(&host->essential, started_ns);
	return entry.holder;
}

struct holder owner_find(struct wait_probe *probe, const struct lock *lock)
{
	struct wait_host *host = probe->host;
	struct owner_key key = { 0, (uint64_t)lock->inner_tid };
	bool is_live = target_is_live(probe->target);
	struct location location;

	if (lock->shared && is_live) {
		if (!address_space_locate(probe->target->space, lock->address, &location))
			return HOLDER_UNRECORDED;
		if (location.mapping->shared) {
			key.inode = hash_mix(location.mapping->device, location.mapping->inode);
			return shared_holder(host, location.mapping, key);
		}
	}

	struct owner_entry entry = hmgets(probe->owners, key);
	if (!entry.found_ns || host->now_ns - entry.found_ns >= OWNER_LIFETIME_NS) {
		entry = (struct owner_entry){ key, host->now_ns,
					      own_thread(probe, lock->inner_tid) };
		hmputs(probe->owners, entry);
	}
	/* A core file knows nothing of other processes. */
	return lock->shared && !is_live && entry.holder.owner == OWNER_EXITED ? HOLDER_UNRECORDED
									      : entry.holder;
}

void owners_forget(struct wait_probe *probe)
{
	hmfree(probe->owners);
}

void shared_owners_forget(struct wait_host *host, uint64_t unused_since_ns)
{
	KEEP_WHERE(host->shared_owners, entry, entry->found_ns >= unused_since_ns);
	if (host->foreign_threads && host->foreign_threads->listed_ns < unused_since_ns) {
		hmfree(host->foreign_threads->by_tid);
		free(TAKE(host->foreign_threads));
	}
}
