/* A lock and its holder, from memory that changes as we read it. */
#include "probe.h"

#include "base/containers.h"
#include "base/hash.h"
#include "binary/demangle.h"
#include "target/proc_files.h"

#include <inttypes.h>
#include <string.h>

/* The cache is emptied at this size, which only locks that come and go can reach. */
enum { LOCK_LIMIT = 32768 };

struct lock_entry {
	uint64_t key;
	uint64_t read_ns;
	struct lock lock;
	struct holder holder;
};

static bool has_same_holder(struct wait_probe *probe, const struct futex_wait *futex,
			    const struct lock *lock)
{
	struct target *target = probe->target;

	return lock_identify(&target->memory, target->arch, futex).inner_tid == lock->inner_tid;
}

static void read_lock(struct wait_probe *probe, const struct futex_wait *futex,
		      struct lock_entry *entry)
{
	struct target *target = probe->target;
	struct lock lock = lock_identify(&target->memory, target->arch, futex);

	entry->read_ns = probe->host->now_ns;
	entry->lock = lock;
	entry->holder = lock.owner == OWNER_THREAD ? owner_find(probe, &lock)
						   : (struct holder){ .owner = lock.owner };
	/* It may have unlocked and ended since. And to join a thread that has ended is no fault. */
	if (entry->holder.owner == OWNER_EXITED &&
	    (lock.kind == WAIT_JOIN || !has_same_holder(probe, futex, &lock)))
		entry->holder = HOLDER_UNRECORDED;
}

/*
 * A waiter that seems to hold its own lock has mostly just been given it. It is deadlocked only if
 * it sleeps on the lock from before we read the holder until after.
 */
static bool sleeps_on_own_lock(struct wait_probe *probe, pid_t tid, const struct futex_wait *futex,
			       const struct lock *lock)
{
	int proc_fd = probe->target->proc_fd;

	if (!target_is_live(probe->target))
		return true;

	AUTO_FREE char *before = proc_read(proc_fd, "task/%d/schedstat", tid);
	bool holds = has_same_holder(probe, futex, lock);
	AUTO_FREE char *call_text = proc_read(proc_fd, "task/%d/syscall", tid);
	AUTO_FREE char *after = proc_read(proc_fd, "task/%d/schedstat", tid);
	struct syscall call;
	uint64_t sp, pc;

	if (!holds || strcmp(before ?: "", after ?: "") != 0)
		return false;
	return !call_text || (proc_parse_syscall(call_text, &call, &sp, &pc) &&
			      call.argument[0] == futex->address);
}

/* What has no holder stays what it is, unless its waiter left as we read and spoiled the look. */
static bool is_settled(const struct lock_entry *entry, const struct futex_wait *futex)
{
	const struct lock *lock = &entry->lock;
	bool is_found = lock->kind == WAIT_SEMAPHORE || lock->address != futex->address;

	return entry->read_ns && lock->owner == OWNER_NONE &&
	       (is_found || futex->origin >= FROM_RAW);
}

struct lock lock_examine(struct wait_probe *probe, pid_t waiter, const struct futex_wait *futex,
			 uint64_t site, struct holder *holder)
{
	uint64_t key = hash_mix(hash_mix(futex->address, futex->operation), site);
	struct lock_entry *entry = hmgetp_null(probe->locks, key);

	if (!entry) {
		if (hmlen(probe->locks) >= LOCK_LIMIT)
			locks_forget(probe);
		hmputs(probe->locks, (struct lock_entry){ .key = key });
		entry = hmgetp(probe->locks, key);
	}
	if (entry->read_ns != probe->host->now_ns && !is_settled(entry, futex))
		read_lock(probe, futex, entry);
	*holder = entry->holder;
	if (holder->owner == OWNER_THREAD && holder->tid == waiter &&
	    !sleeps_on_own_lock(probe, waiter, futex, &entry->lock))
		*holder = HOLDER_UNRECORDED;
	return entry->lock;
}

void lock_label(const struct lock *lock, const struct location *location, struct label *label)
{
	const struct mapping *mapping = location->mapping;
	struct symbol symbol;
	uint64_t offset = 0;

	label_add(label, lock->description ?: "");
	if (location->binary && binary_object_at(location->binary, location->file_vaddr, &symbol)) {
		AUTO_FREE char *name = demangle(symbol.name);

		label_add(label, lock->description ? ", " : "");
		label_add(label, name);
		offset = location->file_vaddr - symbol.file_vaddr;
	} else if (mapping && mapping->shared && mapping_has_file(mapping) &&
		   !strstr(mapping->path, " (deleted)")) {
		/* Each process has it at another address. */
		label_add(label, "in ");
		label_add_path(label, mapping->path);
		offset = lock->address - mapping->start + mapping->file_offset;
	}
	if (offset)
		label_add_detail(label, "+0x%" PRIx64, offset);
}

void locks_forget(struct wait_probe *probe)
{
	hmfree(probe->locks);
}
