/*
 * Who holds a file lock. /proc/locks is the last resort: reading it sleeps for 10 ms or more and
 * then shuts out every locker on the machine, it has no PID for an OFD lock, and for `flock 9` in a
 * shell script it has that of a helper that is long gone. So we look for the descriptor that holds
 * the lock, which is then quick to check again. The file itself is never touched.
 */
#include "probe.h"

#include "base/containers.h"
#include "lock_lines.h"
#include "target/proc_files.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

/* How long to search among nearby processes before asking /proc/locks, which costs about as much.
 */
#define NEARBY_NS (10 * NS_PER_MS)

/* How long to believe what no descriptor confirms. */
#define UNCONFIRMED_NS NS_PER_S

struct file_lock_entry {
	struct file_lock_key {
		uint64_t link_hash;
		int64_t first, last;
		int32_t fd;
		uint16_t class, exclusive;
	} key;
	uint64_t checked_ns, searched_ns;
	uint64_t device, inode;
	struct holder holder;
	int holder_fd; /* Or -1. */
};

struct lock_search {
	struct search search;
	struct file_lock wanted; /* Its inode is 0 before Linux 5.14, and then the path must do. */
	pid_t waiter_pid;
	int waiter_fd;
	enum rank { NOBODY, WAITER_ITSELF, HEIR, TAKER } rank;
	pid_t pid;
	int fd;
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

static bool blocks(const struct file_lock *held, const struct lock_search *search)
{
	const struct file_lock *wanted = &search->wanted;
	bool is_own = held->class == LOCK_OF_PROCESS && wanted->class == LOCK_OF_PROCESS &&
		      held->pid == search->waiter_pid;

	return !is_own && (!wanted->inode || held->inode == wanted->inode) &&
	       (!wanted->device || held->device == wanted->device) &&
	       file_locks_conflict(held, wanted);
}

/* A lock that belongs to a description shows in every process that has inherited that. */
static enum rank rank_descriptor(const struct lock_search *search, pid_t pid, int fd)
{
	char link[PATH_MAX];
	enum rank rank = NOBODY;

	if (!search->wanted.inode || !search->wanted.device) {
		proc_link(AT_FDCWD, link, sizeof link, "/proc/%d/fd/%d", pid, fd);
		if (strcmp(link, search->search.link) != 0)
			return NOBODY;
	}

	bool is_shared =
		syscall(SYS_kcmp, search->waiter_pid, pid, KCMP_FILE, search->waiter_fd, fd) == 0 ||
		(pid == search->waiter_pid && fd == search->waiter_fd);
	AUTO_FREE char *info = proc_read(AT_FDCWD, "/proc/%d/fdinfo/%d", pid, fd);
	AUTO_ARRAY struct file_lock *locks = file_locks_parse(info);
	array_for_each(held, locks) {
		/* The waiter's own description does not hold it up, unless for a POSIX lock. */
		if (!blocks(held, search) || (is_shared && held->class == search->wanted.class &&
					      held->class != LOCK_OF_PROCESS))
			continue;

		struct task_stat taker;
		bool taker_is_known =
			held->pid > 0 && proc_living_task(held->pid, held->pid, &taker);
		if (held->pid == pid || (!taker_is_known && pid != search->waiter_pid))
			return TAKER;
		rank = pid == search->waiter_pid ? WAITER_ITSELF : HEIR;
	}
	return rank;
}

static bool visit_descriptor(struct search *base, pid_t pid, int fd)
{
	struct lock_search *search = (struct lock_search *)base;
	uint64_t started_ns = budget_clock_ns();
	enum rank rank = rank_descriptor(search, pid, fd);

	if (rank > search->rank) {
		search->rank = rank;
		search->pid = pid;
		search->fd = fd;
	}
	budget_charge(base->budget, started_ns);
	return rank == TAKER;
}

/* The process that /proc/locks blames, if it lives; else 0. */
static pid_t listed_holder(const struct lock_search *search, struct budget *budget)
{
	uint64_t started_ns = monotonic_ns();
	AUTO_FREE char *text = proc_read(AT_FDCWD, "/proc/locks");
	AUTO_ARRAY struct file_lock *locks = file_locks_parse(text);
	struct task_stat stat;

	budget->credit_ns -= (int64_t)(monotonic_ns() - started_ns);
	array_for_each(held, locks)
		if (blocks(held, search) && held->pid != search->waiter_pid &&
		    proc_living_task(held->pid, held->pid, &stat))
			return held->pid;
	return 0;
}

static void search_holder(struct wait_host *host, struct lock_search *search, bool thoroughly)
{
	struct listings *listings = &host->listings;
	struct budget nearby = { .credit_ns = NEARBY_NS };
	pid_t pid = search->waiter_pid, listed;

	search->search.budget = &nearby;
	if (!listings_search_process(listings, pid, &search->search))
		listings_search_others(listings, pid, &search->search);
	host->essential.credit_ns -= (int64_t)NEARBY_NS - nearby.credit_ns;
	search->search.budget = &host->essential;
	if (search->rank != NOBODY || !thoroughly)
		return;
	if (search->wanted.inode && (listed = listed_holder(search, &host->essential))) {
		/* Its descriptors may be hidden from us, or lead to the file by another name. */
		search->pid = listed;
		listings_search_process(listings, listed, &search->search);
	} else if (!budget_allows(&nearby)) {
		listings_search_others(listings, pid, &search->search);
	}
}

static void identify_file(int proc_fd, int fd, struct file_lock_entry *entry)
{
	AUTO_FREE char *info = proc_read(proc_fd, "fdinfo/%d", fd);
	uint64_t inode = strtoull(proc_field(info ?: "", "ino"), NULL, 10);

	if (!entry->device || inode != entry->inode)
		entry->device = mount_device(proc_fd, atoi(proc_field(info ?: "", "mnt_id")));
	entry->inode = inode;
}

static void update_entry(struct wait_probe *probe, struct file_lock_entry *entry,
			 struct lock_search *search)
{
	struct wait_host *host = probe->host;
	bool is_recent = entry->searched_ns && host->now_ns - entry->searched_ns < UNCONFIRMED_NS;

	identify_file(probe->target->proc_fd, search->waiter_fd, entry);
	search->wanted.device = entry->device;
	search->wanted.inode = entry->inode;
	if (entry->holder_fd >= 0) {
		if (rank_descriptor(search, entry->holder.pid, entry->holder_fd) != NOBODY)
			return;
	} else if (is_recent && entry->holder.owner == OWNER_PROCESS) {
		return;
	}
	entry->holder = (struct holder){ .owner = OWNER_UNRECORDED };
	entry->holder_fd = -1;
	if (!budget_allows(&host->essential))
		return;
	search_holder(host, search, !is_recent);
	if (!is_recent)
		entry->searched_ns = host->now_ns;

	struct holder holder = holder_of_task(OWNER_PROCESS, search->pid, search->pid);
	if (holder.owner == OWNER_PROCESS) {
		entry->holder = holder;
		entry->holder_fd = search->fd;
	}
}

struct holder file_lock_holder(struct wait_probe *probe, const struct call *call)
{
	struct target *target = probe->target;
	char link[PATH_MAX];
	struct lock_search search = {
		.search = { .link = link, .visit = visit_descriptor },
		.wanted = { LOCK_WHOLE_FILE, call_int(call, 1) & LOCK_EX, .last = INT64_MAX },
		.waiter_pid = target->pid,
		.waiter_fd = call_int(call, 0),
		.fd = -1,
	};

	if (call->shape == CALL_FCNTL && !read_request(target, call, &search.wanted))
		return (struct holder){ .owner = OWNER_NONE };
	if (!proc_link(target->proc_fd, link, sizeof link, "fd/%d", search.waiter_fd))
		return (struct holder){ .owner = OWNER_UNRECORDED };

	const struct file_lock *wanted = &search.wanted;
	struct file_lock_key key = { hash_text(link),  wanted->first,		wanted->last,
				     search.waiter_fd, (uint16_t)wanted->class, wanted->exclusive };
	if (hmgeti(probe->file_locks, key) < 0)
		hmputs(probe->file_locks, ((struct file_lock_entry){ key, .holder_fd = -1 }));

	struct file_lock_entry *entry = hmgetp(probe->file_locks, key);
	if (entry->checked_ns != probe->host->now_ns)
		update_entry(probe, entry, &search);
	entry->checked_ns = probe->host->now_ns;
	return entry->holder;
}

void file_locks_forget(struct wait_probe *probe, uint64_t unused_since_ns)
{
	KEEP_WHERE(probe->file_locks, entry, entry->checked_ns >= unused_since_ns);
}
