/*
 * Who holds a file lock. /proc/locks is the last resort: reading it sleeps for 10 ms or more and
 * then shuts out every locker on the machine, it has no PID for an OFD lock, and for `flock 9` in a
 * shell script it has that of a helper that is long gone. So we look for the descriptor that holds
 * the lock, which is then quick to check again. The file itself is never touched.
 */
#include "file_locks.h"

#include "base/containers.h"
#include "base/hash.h"
#include "host.h"
#include "target/proc_files.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

/* How long to search nearby processes before asking /proc/locks, which costs about as much. */
#define NEARBY_NS (10 * NS_PER_MS)

/* How long to make do with one reading of /proc/locks. */
#define LISTING_LIFETIME_NS NS_PER_S

/* The locks of one descriptor, or with no PID those of /proc/locks. */
struct held_locks {
	struct descriptor {
		pid_t pid;
		int fd;
	} key;
	uint64_t read_ns;
	struct file_lock *locks;
};

/* Where a file's lock was last found, so that its many waiters need one search between them. */
struct lock_hint {
	uint64_t key; /* A hash of the file's link. */
	struct descriptor value;
};

struct lock_search {
	struct search search;
	struct wait_host *host;
	const struct file_lock *wanted;
	struct descriptor waiter, found;
	enum rank { NOBODY, WAITER_ITSELF, HEIR, TAKER } rank;
};

/* The range and mode of fcntl's `struct flock`, whose offsets are 32-bit in a plain i386 call. */
static bool read_request(struct target *target, const struct call *call, struct file_lock *wanted)
{
	enum { SETLKW = 7, SETLKW64 = 14, OFD_SETLKW = 38 };
	int command = call_int(call, 1);
	size_t word = target->arch->word_size, size = command == SETLKW ? word : sizeof(int64_t);
	uint8_t bytes[3 * sizeof(int64_t)];
	int16_t type_and_whence[2];
	int64_t range[2];

	if ((command != SETLKW && command != SETLKW64 && command != OFD_SETLKW) ||
	    !memory_read(&target->memory, call->raw.argument[2], bytes, word + 2 * size))
		return false;
	memcpy(type_and_whence, bytes, sizeof type_and_whence);
	for (size_t i = 0; i < ARRAY_SIZE(range); i++) {
		range[i] = (int8_t)bytes[word + (i + 1) * size - 1] < 0 ? -1 : 0;
		memcpy(&range[i], bytes + word + i * size, size);
	}
	wanted->class = command == OFD_SETLKW ? LOCK_OF_DESCRIPTION : LOCK_OF_PROCESS;
	wanted->exclusive = type_and_whence[0] == F_WRLCK;

	uint64_t start = (uint64_t)range[0], length = (uint64_t)range[1];
	if (type_and_whence[1] == SEEK_CUR) {
		AUTO_FREE char *info = proc_read(target->proc_fd, "fdinfo/%d", call_int(call, 0));

		start += strtoull(proc_field(info ?: "", "pos"), NULL, 10);
	}
	wanted->first = (int64_t)(range[1] < 0 ? start + length : start);
	wanted->last =
		range[1] ? (int64_t)((range[1] < 0 ? start : start + length) - 1) : INT64_MAX;
	/* Without the file's size, only a lock on all of it is sure to be in the way. */
	if (type_and_whence[1] == SEEK_END) {
		wanted->first = INT64_MAX;
		wanted->last = 0;
	}
	return true;
}

/* The device as lock lines give it, which on btrfs and overlayfs is not the one that stat gives. */
static uint64_t mount_device(int proc_fd, int mount_id)
{
	AUTO_FREE char *mounts = proc_read(proc_fd, "mountinfo");
	char *rest = mounts;
	unsigned major, minor;

	for (const char *line; (line = strsep(&rest, "\n"));)
		if (atoi(line) == mount_id && sscanf(line, "%*d %*d %u:%u", &major, &minor) == 2)
			return makedev(major, minor);
	return 0;
}

bool file_lock_wait_init(struct file_lock_wait *wait, struct target *target,
			 const struct call *call, uint64_t now_ns)
{
	*wait = (struct file_lock_wait){
		.wanted = { LOCK_WHOLE_FILE, call_int(call, 1) & LOCK_EX, .last = INT64_MAX },
		.fd = call_int(call, 0),
		.since_ns = now_ns,
		.holder = HOLDER_UNRECORDED,
		.holder_fd = -1,
	};
	if (call->shape == CALL_FCNTL && !read_request(target, call, &wait->wanted))
		return false;

	AUTO_FREE char *info = proc_read(target->proc_fd, "fdinfo/%d", wait->fd);
	if (info) {
		wait->wanted.inode = strtoull(proc_field(info, "ino"), NULL, 10);
		wait->wanted.device =
			mount_device(target->proc_fd, atoi(proc_field(info, "mnt_id")));
	}
	return true;
}

/* Reads them again if they are older than `lifetime_ns`, or from an earlier round if that is 0. */
static const struct held_locks *held_by(struct wait_host *host, struct descriptor descriptor,
					uint64_t lifetime_ns)
{
	struct held_locks held = hmgets(host->held_locks, descriptor);

	if (!held.read_ns || host->now_ns - held.read_ns > lifetime_ns) {
		AUTO_FREE char *text = descriptor.pid ? proc_read(AT_FDCWD, "/proc/%d/fdinfo/%d",
								  descriptor.pid, descriptor.fd)
						      : proc_read(AT_FDCWD, "/proc/locks");

		arrfree(held.locks);
		held = (struct held_locks){ descriptor, host->now_ns, file_locks_parse(text) };
		hmputs(host->held_locks, held);
	}
	return hmgetp(host->held_locks, descriptor);
}

static bool blocks(const struct file_lock *held, const struct lock_search *search)
{
	const struct file_lock *wanted = search->wanted;
	bool is_own = held->class == LOCK_OF_PROCESS && wanted->class == LOCK_OF_PROCESS &&
		      held->pid == search->waiter.pid;

	return !is_own && (!wanted->inode || held->inode == wanted->inode) &&
	       (!wanted->device || held->device == wanted->device) &&
	       file_locks_conflict(held, wanted);
}

static bool still_blocks(const struct lock_search *search, struct descriptor holder)
{
	array_for_each(held, held_by(search->host, holder, 0)->locks)
		if (blocks(held, search))
			return true;
	return false;
}

/* What the waiter's own description holds is not in its way, except a POSIX lock. */
static bool is_waiters_own(const struct file_lock *held, const struct lock_search *search,
			   struct descriptor other)
{
	struct descriptor own = search->waiter;

	return held->class == search->wanted->class && held->class != LOCK_OF_PROCESS &&
	       ((other.pid == own.pid && other.fd == own.fd) ||
		syscall(SYS_kcmp, own.pid, other.pid, KCMP_FILE, own.fd, other.fd) == 0);
}

/* A lock that belongs to a description shows in every process that has inherited that. */
static enum rank rank_descriptor(const struct lock_search *search, struct descriptor other)
{
	char link[PATH_MAX];
	struct task_stat taker;
	enum rank rank = NOBODY;

	if (!search->wanted->inode || !search->wanted->device) {
		proc_link(AT_FDCWD, link, sizeof link, "/proc/%d/fd/%d", other.pid, other.fd);
		if (strcmp(link, search->search.link) != 0)
			return NOBODY;
	}
	array_for_each(held, held_by(search->host, other, 0)->locks) {
		if (!blocks(held, search) || is_waiters_own(held, search, other))
			continue;
		if (held->pid == other.pid)
			return TAKER;
		if (other.pid != search->waiter.pid)
			return proc_living_task(held->pid, held->pid, &taker) ? HEIR : TAKER;
		rank = WAITER_ITSELF;
	}
	return rank;
}

static bool visit_descriptor(struct search *base, pid_t pid, int fd)
{
	struct lock_search *search = (struct lock_search *)base;
	uint64_t started_ns = budget_clock_ns();
	enum rank rank = rank_descriptor(search, (struct descriptor){ pid, fd });

	if (rank > search->rank) {
		search->rank = rank;
		search->found = (struct descriptor){ pid, fd };
	}
	budget_charge(base->budget, started_ns);
	return rank == TAKER;
}

/* The living process that /proc/locks has blamed since the wait began; or 0. */
static pid_t listed_holder(const struct lock_search *search, uint64_t since_ns)
{
	uint64_t started_ns = monotonic_ns();
	const struct held_locks *all =
		held_by(search->host, (struct descriptor){ 0 }, LISTING_LIFETIME_NS);
	struct task_stat stat;

	search->host->essential.credit_ns -= (int64_t)(monotonic_ns() - started_ns);
	array_for_each(held, all->locks)
		if (all->read_ns >= since_ns && blocks(held, search) &&
		    held->pid != search->waiter.pid &&
		    proc_living_task(held->pid, held->pid, &stat))
			return held->pid;
	return 0;
}

static void search_holder(struct lock_search *search, uint64_t since_ns)
{
	struct wait_host *host = search->host;
	struct listings *listings = &host->listings;
	struct descriptor hint = hmget(host->lock_hints, hash_text(search->search.link));
	struct budget nearby = { .credit_ns = NEARBY_NS };
	pid_t pid = search->waiter.pid, listed;

	search->search.budget = &nearby;
	if (!(hint.pid && visit_descriptor(&search->search, hint.pid, hint.fd)) &&
	    !listings_search_process(listings, pid, &search->search))
		listings_search_others(listings, pid, &search->search);
	host->essential.credit_ns -= (int64_t)NEARBY_NS - nearby.credit_ns;
	search->search.budget = &host->essential;
	if (search->rank == TAKER || (search->rank != NOBODY && budget_allows(&nearby)))
		return;
	if (search->wanted->inode && (listed = listed_holder(search, since_ns))) {
		/* Its descriptors may be hidden from us, or lead to the file by another name. */
		if (search->rank == NOBODY)
			search->found = (struct descriptor){ listed, -1 };
		listings_search_process(listings, listed, &search->search);
	} else if (!budget_allows(&nearby)) {
		listings_search_others(listings, pid, &search->search);
	}
}

void file_lock_wait_update(struct file_lock_wait *wait, struct wait_host *host,
			   const struct target *target)
{
	char link[PATH_MAX];
	struct lock_search search = {
		.search = { .link = link, .visit = visit_descriptor },
		.host = host,
		.wanted = &wait->wanted,
		.waiter = { target->pid, wait->fd },
	};

	if (wait->holder.owner == OWNER_PROCESS &&
	    (wait->holder_fd >= 0 ? still_blocks(&search, (struct descriptor){ wait->holder.pid,
									       wait->holder_fd })
				  : listed_holder(&search, wait->since_ns) == wait->holder.pid))
		return;
	wait->holder = HOLDER_UNRECORDED;
	if (!budget_allows(&host->essential) ||
	    !proc_link(target->proc_fd, link, sizeof link, "fd/%d", wait->fd))
		return;
	search_holder(&search, wait->since_ns);

	struct holder holder = holder_of_task(OWNER_PROCESS, search.found.pid, search.found.pid);
	if (holder.owner != OWNER_PROCESS)
		return;
	wait->holder = holder;
	wait->holder_fd = search.found.fd;
	if (search.rank == TAKER)
		hmput(host->lock_hints, hash_text(link), search.found);
}

void file_locks_forget(struct wait_host *host)
{
	for (ptrdiff_t i = 0; i < hmlen(host->held_locks); i++)
		arrfree(host->held_locks[i].locks);
	hmfree(host->held_locks);
	hmfree(host->lock_hints);
}
