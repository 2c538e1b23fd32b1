#include "calls.h"

#include "base/containers.h"
#include "base/text.h"
#include "target/proc_files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum trait {
	LIGHT = 1 << 0,
	RESTARTS = 1 << 1,
	RERUN = 1 << 2,
	READS = 1 << 3,	   /* Returns what there is, except from a device such as /dev/zero. */
	RECEIVES = 1 << 4, /* The same, except with MSG_WAITALL. */
	WRITES = 1 << 5,   /* Or waits for the whole count in some other way. */
	TRANSFER = READS | RECEIVES | WRITES,
};

/* Where a transfer's size is. */
enum extent { SIZE_IN_THIRD, SIZE_IN_VECTOR, SIZE_IN_MESSAGE, SIZE_UNKNOWN };

struct call_kind {
	const char *name;
	uint8_t traits;
	uint8_t extent;
	uint8_t flags_argument; /* Which argument holds MSG_ flags; 0 if none does. */
};

/* In strcmp's order. `close` must never be here: it has done its work when it says EINTR. */
static const struct call_kind kinds[] = {
	{ "_newselect", .traits = LIGHT | RESTARTS },
	{ "accept", .traits = LIGHT | RERUN },
	{ "accept4", .traits = LIGHT | RERUN },
	{ "clock_nanosleep", .traits = LIGHT | RESTARTS },
	{ "clock_nanosleep_time64", .traits = LIGHT | RESTARTS },
	{ "connect", .traits = RERUN },
	{ "epoll_pwait", .traits = LIGHT | RERUN },
	{ "epoll_pwait2", .traits = LIGHT | RERUN },
	{ "epoll_wait", .traits = LIGHT | RERUN },
	{ "fcntl", .traits = RESTARTS },
	{ "fcntl64", .traits = RESTARTS },
	{ "flock", .traits = RESTARTS },
	{ "futex", .traits = LIGHT | RESTARTS },
	{ "futex_time64", .traits = LIGHT | RESTARTS },
	{ "futex_waitv", .traits = LIGHT | RESTARTS },
	{ "getrandom", WRITES, SIZE_UNKNOWN, 0 },
	{ "io_getevents", .traits = LIGHT | RERUN },
	{ "io_pgetevents", .traits = LIGHT | RERUN },
	{ "io_uring_enter", .traits = RERUN },
	{ "ipc", .traits = RERUN },
	{ "nanosleep", .traits = LIGHT | RESTARTS },
	{ "pause", .traits = LIGHT | RESTARTS },
	{ "poll", .traits = LIGHT | RESTARTS },
	{ "ppoll", .traits = LIGHT | RESTARTS },
	{ "ppoll_time64", .traits = LIGHT | RESTARTS },
	{ "preadv2", RERUN | READS, SIZE_IN_VECTOR, 0 },
	{ "pselect6", .traits = LIGHT | RESTARTS },
	{ "pselect6_time64", .traits = LIGHT | RESTARTS },
	{ "pwritev2", RERUN | WRITES, SIZE_IN_VECTOR, 0 },
	{ "read", RERUN | READS, SIZE_IN_THIRD, 0 },
	{ "readv", RERUN | READS, SIZE_IN_VECTOR, 0 },
	{ "recvfrom", RERUN | RECEIVES, SIZE_IN_THIRD, 3 },
	{ "recvmmsg", RERUN | WRITES, SIZE_UNKNOWN, 3 },
	{ "recvmmsg_time64", RERUN | WRITES, SIZE_UNKNOWN, 3 },
	{ "recvmsg", RERUN | RECEIVES, SIZE_IN_MESSAGE, 2 },
	{ "restart_syscall", .traits = LIGHT | RESTARTS },
	{ "rt_sigsuspend", .traits = LIGHT | RESTARTS },
	{ "rt_sigtimedwait", .traits = LIGHT | RERUN },
	{ "rt_sigtimedwait_time64", .traits = LIGHT | RERUN },
	{ "select", .traits = LIGHT | RESTARTS },
	{ "semop", .traits = LIGHT | RERUN },
	{ "semtimedop", .traits = LIGHT | RERUN },
	{ "semtimedop_time64", .traits = LIGHT | RERUN },
	{ "sendfile", RERUN | WRITES, SIZE_UNKNOWN, 0 },
	{ "sendfile64", RERUN | WRITES, SIZE_UNKNOWN, 0 },
	{ "sendmmsg", RERUN | WRITES, SIZE_UNKNOWN, 3 },
	{ "sendmsg", RERUN | WRITES, SIZE_IN_MESSAGE, 2 },
	{ "sendto", RERUN | WRITES, SIZE_IN_THIRD, 3 },
	{ "socketcall", RERUN | WRITES, SIZE_UNKNOWN, 0 },
	{ "splice", RERUN | WRITES, SIZE_UNKNOWN, 0 },
	{ "vmsplice", RERUN | WRITES, SIZE_UNKNOWN, 0 },
	{ "wait4", .traits = LIGHT | RESTARTS },
	{ "waitid", .traits = LIGHT | RESTARTS },
	{ "waitpid", .traits = LIGHT | RESTARTS },
	{ "write", RERUN | WRITES, SIZE_IN_THIRD, 0 },
	{ "writev", RERUN | WRITES, SIZE_IN_VECTOR, 0 },
};

static int compare_name(const void *name, const void *kind)
{
	return strcmp(name, ((const struct call_kind *)kind)->name);
}

static struct call_kind kind_of(const struct arch *arch, const struct syscall *call)
{
	const char *name = arch->syscall_name(call->number);
	const struct call_kind *kind =
		name ? bsearch(name, kinds, ARRAY_SIZE(kinds), sizeof *kinds, compare_name) : NULL;

	return kind ? *kind : (struct call_kind){ .name = "" };
}

bool call_sleeps_lightly(const struct arch *arch, const struct syscall *call)
{
	return kind_of(arch, call).traits & LIGHT;
}

bool call_may_be_rerun(const struct arch *arch, const struct syscall *call)
{
	return kind_of(arch, call).traits & RERUN;
}

bool call_is_transfer(const struct arch *arch, const struct syscall *call)
{
	return kind_of(arch, call).traits & TRANSFER;
}

bool call_is_restart(const struct arch *arch, const struct syscall *call)
{
	return !strcmp(kind_of(arch, call).name, "restart_syscall");
}

enum descriptor { FD_UNKNOWN, FD_FILE, FD_DEVICE, FD_PIPE, FD_SOCKET, FD_EVENT };

/* By the link's text: stat would reach into a filesystem that may be hung. */
static enum descriptor classify_descriptor(const struct target *target, int fd)
{
	char link[32];

	if (!proc_link(target->proc_fd, link, sizeof link, "fd/%d", fd))
		return FD_UNKNOWN;
	return starts_with(link, "pipe:")	  ? FD_PIPE
	       : starts_with(link, "socket:")	  ? FD_SOCKET
	       : starts_with(link, "anon_inode:") ? FD_EVENT
	       : starts_with(link, "/dev/")	  ? FD_DEVICE
						  : FD_FILE;
}

bool call_restarts_unseen(const struct target *target, const struct syscall *call)
{
	struct call_kind kind = kind_of(target->arch, call);

	if (!(kind.traits & READS))
		return kind.traits & RESTARTS;

	/* A socket may have a timeout, and a terminal a minimum count. */
	enum descriptor descriptor = classify_descriptor(target, (int)call->argument[0]);
	return descriptor == FD_PIPE || descriptor == FD_EVENT;
}

bool call_fails_for_good(const struct target *target, const struct syscall *call)
{
	if (calls_can_be_mended(target->arch))
		return false;

	struct call_kind kind = kind_of(target->arch, call);
	if (!(kind.traits & RERUN) || !(kind.traits & (READS | WRITES)) ||
	    kind.extent == SIZE_UNKNOWN)
		return kind.traits & RERUN;

	/* Only a socket can have a timeout. */
	enum descriptor descriptor = classify_descriptor(target, (int)call->argument[0]);
	return descriptor == FD_SOCKET || descriptor == FD_UNKNOWN;
}

bool wait_channel_restarts_unseen(const char *channel)
{
	static const char *const parts[] = { "futex",	  "nanosleep",	 "poll_schedule",
					     "do_select", "do_sys_poll", "do_wait",
					     "pause",	  "sigsuspend",	 "pipe_read" };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strstr(channel, parts[i]))
			return true;
	return false;
}

static uint64_t read_word(struct target *target, uint64_t array, size_t index)
{
	size_t word = target->arch->word_size;

	return memory_uint(&target->memory, array + index * word, word);
}

static uint64_t vector_size(struct target *target, uint64_t vector, uint64_t count)
{
	uint64_t size = 0;

	for (size_t i = 0; i < MIN(count, IOV_MAX); i++)
		size += read_word(target, vector, 2 * i + 1);
	return size;
}

static uint64_t transfer_size(struct target *target, enum extent extent, const uint64_t *argument)
{
	enum { MESSAGE_VECTOR_WORD = 2, MESSAGE_COUNT_WORD = 3 };

	switch (extent) {
	case SIZE_IN_THIRD:
		return argument[2];
	case SIZE_IN_VECTOR:
		return vector_size(target, argument[1], argument[2]);
	case SIZE_IN_MESSAGE:
		return vector_size(target, read_word(target, argument[1], MESSAGE_VECTOR_WORD),
				   read_word(target, argument[1], MESSAGE_COUNT_WORD));
	default:
		return UINT64_MAX;
	}
}

/* A call that never waits never looks for signals. Nor does one on a file that has a position. */
static bool may_wait(const struct target *target, int fd)
{
	AUTO_FREE char *info = proc_read(target->proc_fd, "fdinfo/%d", fd);

	return !info || !((strtoul(proc_field(info, "flags"), NULL, 8) & O_NONBLOCK) ||
			  strtoull(proc_field(info, "pos"), NULL, 10));
}

uint64_t call_fragile_size(struct target *target, const struct syscall *call)
{
	struct call_kind kind = kind_of(target->arch, call);
	uint64_t flags = kind.flags_argument ? call->argument[kind.flags_argument] : 0;
	int fd = (int)call->argument[0];

	if (!(kind.traits & TRANSFER) || (flags & MSG_DONTWAIT))
		return 0;
	if (kind.traits & RECEIVES)
		return flags & MSG_WAITALL ? transfer_size(target, kind.extent, call->argument) : 0;

	uint64_t size = transfer_size(target, kind.extent, call->argument);
	if (size <= PIPE_BUF)
		return 0;
	if (kind.traits & READS)
		return classify_descriptor(target, fd) == FD_DEVICE && may_wait(target, fd) ? size
											    : 0;
	return may_wait(target, fd) ? size : 0;
}
