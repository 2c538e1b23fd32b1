#include "call.h"

#include "base/clock.h"
#include "base/containers.h"

#include <linux/futex.h>
#include <poll.h>
#include <string.h>

/* Above every CPU's numbers. A program may put anything in the register. */
enum { NUMBER_LIMIT = 1024 };

enum timeout {
	UNTIMED,
	ALWAYS_TIMED,
	MILLISECONDS, /* Negative for none. */
	TIMESPEC,     /* NULL for none. */
};

/* A call that stands for another. */
enum disguise { PLAIN, SOCKETCALL, IPC, RESTART };

struct call_rule {
	const char *names; /* Each between spaces, and without the ending "_time64". */
	enum call_shape shape;
	enum timeout timeout;
	unsigned timeout_argument;
	enum disguise disguise;
};

static const struct call_rule rules[] = {
	{ " futex ", CALL_FUTEX, TIMESPEC, 3, PLAIN },
	{ " read readv pread64 preadv preadv2 ", .shape = CALL_READ },
	{ " write writev pwrite64 pwritev pwritev2 sendfile sendfile64 ", .shape = CALL_WRITE },
	{ " recv recvfrom recvmsg recvmmsg send sendto sendmsg sendmmsg ", .shape = CALL_MESSAGE },
	{ " fsync fdatasync syncfs sync_file_range fallocate ftruncate ftruncate64 ioctl getdents"
	  " getdents64 fstat fstat64 fstatfs fstatfs64 lseek _llseek readahead fadvise64"
	  " fadvise64_64 fchmod fchown fchdir fgetxattr fsetxattr flistxattr splice tee vmsplice"
	  " copy_file_range io_uring_enter ",
	  .shape = CALL_DESCRIPTOR },
	{ " mq_timedsend mq_timedreceive ", CALL_DESCRIPTOR, TIMESPEC, 4, PLAIN },
	{ " accept accept4 ", .shape = CALL_ACCEPT },
	{ " connect ", .shape = CALL_CONNECT },
	{ " open creat stat lstat stat64 lstat64 statfs statfs64 access truncate truncate64 unlink"
	  " rename link mkdir rmdir chdir chmod chown readlink getxattr lgetxattr setxattr"
	  " listxattr llistxattr umount2 ",
	  .shape = CALL_PATH },
	{ " openat openat2 newfstatat fstatat fstatat64 statx faccessat faccessat2 unlinkat"
	  " renameat renameat2 linkat mkdirat fchmodat fchownat readlinkat utimensat ",
	  .shape = CALL_PATH_AT },
	{ " poll ", CALL_POLL, MILLISECONDS, 2, PLAIN },
	{ " ppoll ", CALL_POLL, TIMESPEC, 2, PLAIN },
	{ " select _newselect pselect6 ", CALL_SELECT, TIMESPEC, 4, PLAIN },
	{ " epoll_wait epoll_pwait ", CALL_EPOLL, MILLISECONDS, 3, PLAIN },
	{ " epoll_pwait2 ", CALL_EPOLL, TIMESPEC, 3, PLAIN },
	{ " flock ", .shape = CALL_FLOCK },
	{ " fcntl fcntl64 ", .shape = CALL_FCNTL },
	{ " wait4 waitpid ", .shape = CALL_WAIT_PID },
	{ " waitid ", .shape = CALL_WAIT_ID },
	{ " vfork clone clone3 ", .shape = CALL_VFORK },
	{ " nanosleep clock_nanosleep ", CALL_SLEEP, ALWAYS_TIMED, 0, PLAIN },
	{ " pause sigsuspend rt_sigsuspend ", .shape = CALL_SIGNAL },
	{ " rt_sigtimedwait ", CALL_SIGNAL, TIMESPEC, 2, PLAIN },
	{ " semop ", .shape = CALL_SYSV_SEMAPHORE },
	{ " semtimedop ", CALL_SYSV_SEMAPHORE, TIMESPEC, 3, PLAIN },
	{ " io_getevents io_pgetevents ", CALL_OTHER, TIMESPEC, 4, PLAIN },
	{ " futex_waitv ", CALL_OTHER, TIMESPEC, 3, PLAIN },
	{ " socketcall ", .disguise = SOCKETCALL },
	{ " ipc ", .disguise = IPC },
	{ " restart_syscall ", .disguise = RESTART },
};

static struct known_call learn(struct profile *profile, const char *name)
{
	static const struct call_rule unlisted = { .shape = CALL_OTHER };
	const char *ending = strstr(name, "_time64") ?: strchr(name, '\0');
	AUTO_FREE char *word = xasprintf(" %.*s ", (int)(ending - name), name);
	struct known_call known = { &unlisted, profile_intern(profile, name) };

	for (size_t i = 0; i < ARRAY_SIZE(rules) && known.rule == &unlisted; i++)
		if (strstr(rules[i].names, word))
			known.rule = &rules[i];
	return known;
}

static const char *unwrap_socketcall(struct memory *memory, uint64_t *arguments)
{
	static const char *const names[] = {
		[3] = "connect",  [5] = "accept",    [9] = "send",	[10] = "recv",
		[11] = "sendto",  [12] = "recvfrom", [16] = "sendmsg",	[17] = "recvmsg",
		[18] = "accept4", [19] = "recvmmsg", [20] = "sendmmsg",
	};
	uint64_t which = arguments[0];
	uint32_t words[3]; /* Each of those has so many, and no later one is of use. */

	if (which >= ARRAY_SIZE(names) || !memory_read(memory, arguments[1], words, sizeof words))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		arguments[i] = words[i];
	return names[which];
}

static const char *unwrap_ipc(uint64_t *arguments)
{
	static const char *const names[] = {
		[1] = "semop",
		[4] = "semtimedop",
		[11] = "msgsnd",
		[12] = "msgrcv",
	};
	uint16_t which = (uint16_t)arguments[0];

	arguments[0] = arguments[1];
	arguments[3] = arguments[5];
	return which < ARRAY_SIZE(names) ? names[which] : NULL;
}

static bool is_timespec(struct target *target, uint64_t address)
{
	size_t word = target->arch->word_size;
	uint64_t nanoseconds;

	return memory_read_uint(&target->memory, address + word, word, &nanoseconds) &&
	       nanoseconds < NS_PER_S;
}

static bool is_timed_futex(struct target *target, const uint64_t *arguments)
{
	int command = (int)(uint32_t)arguments[1] & FUTEX_CMD_MASK;
	uint32_t word;

	if (!is_timespec(target, arguments[3]))
		return false;
	if (command == FUTEX_WAIT_BITSET && (uint32_t)arguments[5] == FUTEX_BITSET_MATCH_ANY &&
	    arguments[1] != FUTEX_WAIT_BITSET)
		return true;
	/* These commands are also likely counts for poll, so the word has to agree as well. */
	return (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
	       memory_read(&target->memory, arguments[0], &word, sizeof word) &&
	       word == (uint32_t)arguments[2];
}

/*
 * Only futex, poll, nanosleep and clock_nanosleep resume as restart_syscall. They keep their
 * registers, and each has numbers where the others have pointers: no page lies below 64 KB.
 */
static const char *infer_restarted(struct target *target, const uint64_t *arguments)
{
	enum { LOWEST_ADDRESS = 65536, CLOCK_LIMIT = 16 };
	struct pollfd first;

	if (arguments[0] < CLOCK_LIMIT)
		return is_timespec(target, arguments[2]) ? "clock_nanosleep" : "poll";
	if (is_timed_futex(target, arguments))
		return "futex";
	if (!arguments[1] || arguments[1] >= LOWEST_ADDRESS)
		return is_timespec(target, arguments[0]) ? "nanosleep" : NULL;
	if (memory_read(&target->memory, arguments[0], &first, sizeof first) && first.fd >= -1 &&
	    first.events && (uint16_t)first.events < 2 * POLLRDHUP)
		return "poll";
	return NULL;
}

static const char *unmask(enum disguise disguise, struct target *target, uint64_t *arguments)
{
	switch (disguise) {
	case SOCKETCALL:
		return unwrap_socketcall(&target->memory, arguments);
	case IPC:
		return unwrap_ipc(arguments);
	case RESTART:
		return infer_restarted(target, arguments);
	default:
		return NULL;
	}
}

static bool is_timed(const struct call_rule *rule, const struct call *call)
{
	if (rule->timeout == MILLISECONDS)
		return call_int(call, rule->timeout_argument) >= 0;
	if (rule->timeout == TIMESPEC)
		return call->raw.argument[rule->timeout_argument];
	return rule->timeout == ALWAYS_TIMED;
}

struct call call_decode(struct known_call **known, struct target *target, struct profile *profile,
			const struct syscall *syscall)
{
	struct call call = { .raw = *syscall };
	int64_t number = syscall->number;

	if (number < 0 || number >= NUMBER_LIMIT)
		return call;
	while (arrlen(*known) <= number)
		arrput(*known, (struct known_call){ 0 });
	if (!(*known)[number].rule)
		(*known)[number] = learn(profile, target->arch->syscall_name(number) ?: "");
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		call.raw.argument[i] = arch_word(target->arch, call.raw.argument[i]);

	struct known_call found = (*known)[number];
	const char *real_name = unmask(found.rule->disguise, target, call.raw.argument);
	if (real_name) {
		found = learn(profile, real_name);
		call.raw.number = -1;
	}
	call.name = found.name;
	call.shape = found.rule->shape;
	call.timed = is_timed(found.rule, &call);
	return call;
}
