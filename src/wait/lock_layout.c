/*
 * A call's arguments do not tell the kinds of lock apart, and in a stripped program nor does its
 * stack. So each recogniser checks every field that it can, and names a holder only if all agree.
 */
#include "lock_layout.h"

#include "base/alloc.h"
#include "target/thread_descriptor.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>

enum {
	REACH = 48, /* No lock extends further from its futex word, either way. */
	PAGE = 4096,
};

static const char stream[] = "of a stdio stream";

/* A futex and its surroundings, with zeros for what is not mapped. */
struct scene {
	struct memory *memory;
	const struct arch *arch;
	const struct futex_wait *futex;
	int word_size;
	uint32_t command;
	uint8_t bytes[2 * REACH];
};

static uint64_t field(const struct scene *scene, int offset, int size)
{
	uint64_t value = 0;

	memcpy(&value, scene->bytes + REACH + offset, (size_t)size);
	return value;
}

static uint32_t u32_at(const struct scene *scene, int offset)
{
	return (uint32_t)field(scene, offset, sizeof(uint32_t));
}

static uint64_t word_at(const struct scene *scene, int offset)
{
	return field(scene, offset, scene->word_size);
}

/* Always true, for `return`. Anything but a thread's id means that the lock is changing hands. */
static bool set_lock(struct lock *lock, enum wait_kind kind, int offset, uint64_t holder)
{
	lock->kind = kind;
	lock->address += (uint64_t)offset;
	lock->owner = is_tid(holder) ? OWNER_THREAD : OWNER_UNRECORDED;
	lock->inner_tid = is_tid(holder) ? (pid_t)holder : 0;
	return true;
}

/* Lately glibc waits on a state later in the descriptor. On x86 that starts with its address. */
static pid_t enclosing_thread(const struct scene *scene)
{
	enum { ALIGNMENT = 64, DESCRIPTOR_SIZE = 2304 };
	uint8_t bytes[DESCRIPTOR_SIZE];
	uint64_t start = (scene->futex->address & -(uint64_t)ALIGNMENT) - sizeof bytes;
	pid_t tid;

	if (!memory_read(scene->memory, start, bytes, sizeof bytes))
		return 0;
	for (size_t at = sizeof bytes; at;) {
		uint64_t address = start + (at -= ALIGNMENT);

		if (!memcmp(bytes + at, &address, scene->arch->word_size) &&
		    (tid = descriptor_tid(scene->memory, scene->arch, address)))
			return tid;
	}
	return 0;
}

/* The kernel's wake-up at a thread's end is not a private one. */
static bool glibc_join(const struct scene *scene, struct lock *lock)
{
	enum { JOINABLE = 2 };
	const struct futex_wait *futex = scene->futex;
	pid_t tid;

	if (futex->operation & FUTEX_PRIVATE_FLAG || !is_tid(futex->expected))
		return false;
	if (is_glibc_tid_field(scene->memory, scene->arch, futex->address))
		return set_lock(lock, WAIT_JOIN, 0, u32_at(scene, 0));
	return scene->command == FUTEX_WAIT_BITSET && futex->expected == JOINABLE &&
	       (tid = enclosing_thread(scene)) && set_lock(lock, WAIT_JOIN, 0, (uint64_t)tid);
}

/* The descriptor has: id, errno, and the state that is waited on. */
static bool musl_join(const struct scene *scene, struct lock *lock)
{
	enum { JOINABLE = 2, TID = -8 };
	int start = TID - (int)musl_tid_offset(scene->arch);
	uint64_t descriptor = scene->futex->address + (uint64_t)start;

	return scene->command == FUTEX_WAIT && scene->futex->expected == JOINABLE &&
	       is_tid(u32_at(scene, TID)) &&
	       descriptor_tid(scene->memory, scene->arch, descriptor) ==
		       (pid_t)u32_at(scene, TID) &&
	       set_lock(lock, WAIT_JOIN, 0, u32_at(scene, TID));
}

/*
 * It starts with two 64-bit counts, of waiters ever and of those before the group now being woken,
 * and has a count of present waiters just before its pair of futex words. Those lie 40 bytes in,
 * or 32 since the fix of lost wake-ups (glibc 2.41, and backports).
 */
static bool glibc_condition_at(const struct scene *scene, int pair, struct lock *lock)
{
	enum { ONE_WAITER = 8 };
	uint32_t waiters = u32_at(scene, pair - 4) / ONE_WAITER;

	/* Before glibc 2.33, one with no timeout was a plain wait for 0. */
	if ((scene->command != FUTEX_WAIT_BITSET && scene->futex->expected) || !is_tid(waiters))
		return false;
	for (int start = pair - 40; start <= pair - 32; start += 8) {
		uint64_t ever = field(scene, start, 8), before = field(scene, start + 8, 8);
		bool old = start == pair - 40;

		/* Then references to each group, with waits for 0; a backport may leave zeros. */
		if (old && field(scene, start + 16, 8) &&
		    (scene->futex->expected || !u32_at(scene, start + 16 - pair)))
			continue;
		if (ever > before && ever - before < UINT32_MAX / 2) {
			lock->kind = WAIT_CONDITION;
			lock->address += (uint64_t)start;
			return true;
		}
	}
	return false;
}

static bool glibc_condition(const struct scene *scene, struct lock *lock)
{
	int pair = -(int)(scene->futex->address % 8);

	/* i386 aligns 64-bit counts to 4 bytes. */
	return glibc_condition_at(scene, pair, lock) ||
	       (scene->word_size == 4 && glibc_condition_at(scene, -4 - pair, lock));
}

/*
 * The kernel refuses a priority-inheriting lock that would complete a cycle, or whose holder has
 * exited. glibc then sleeps for ever on a local zero, and has dropped the mutex's address.
 */
static bool glibc_refused_mutex(const struct scene *scene, struct lock *lock)
{
	enum { CALLER_OF_LEAF = 2 };
	const struct futex_wait *futex = scene->futex;

	if (scene->command != FUTEX_WAIT_BITSET || futex->expected || futex->timed ||
	    !futex->stack_depth ||
	    (futex->origin != FROM_MUTEX && futex->stack_depth != CALLER_OF_LEAF))
		return false;
	lock->address = 0;
	lock->description =
		"that the kernel refused, as a deadlock or for a holder that has exited";
	return set_lock(lock, WAIT_MUTEX, 0, 0);
}

/* Value, waiters, private; on 32 bits value and flag, private, padding, waiters. */
static bool glibc_semaphore(const struct scene *scene, struct lock *lock)
{
	bool narrow = scene->word_size == 4;

	if (scene->command != FUTEX_WAIT_BITSET || scene->futex->expected != narrow ||
	    !is_tid(u32_at(scene, narrow ? 12 : 4)) ||
	    u32_at(scene, narrow ? 4 : 8) & ~(uint32_t)FUTEX_PRIVATE_FLAG)
		return false;
	lock->kind = WAIT_SEMAPHORE;
	return true;
}

enum {
	MUTEX_TYPE = 3,
	MUTEX_RECURSIVE = 1,
	MUTEX_ROBUST = 0x10,
	MUTEX_INHERITS = 0x20,
	MUTEX_CEILING = 0x40,
	MUTEX_SHARED = 0x80,
	MUTEX_KNOWN_BITS = 0x3f3, /* The above, and two for lock elision. */
	CONTENDED = 2,
};

/* Lock word, recursion count, owner, then users and kind; on 32 bits, kind and users. */
static bool glibc_mutex(const struct scene *scene, struct lock *lock)
{
	enum { CEILING_BITS = 0xfff80000 };
	const struct futex_wait *futex = scene->futex;
	bool narrow = scene->word_size == 4, named = futex->origin == FROM_MUTEX;
	uint32_t count = u32_at(scene, 4), owner = u32_at(scene, 8);
	uint32_t users = u32_at(scene, narrow ? 16 : 12), kind = u32_at(scene, narrow ? 12 : 16);
	uint32_t state_bits = kind & MUTEX_CEILING ? ~(uint32_t)CEILING_BITS : UINT32_MAX;

	if (kind & ~(uint32_t)MUTEX_KNOWN_BITS ||
	    !(kind & MUTEX_SHARED) == !(futex->operation & FUTEX_PRIVATE_FLAG))
		return false;
	if (scene->command != FUTEX_WAIT && (!futex->timed || futex->origin == FROM_CONDITION))
		return false;
	if (kind & MUTEX_ROBUST) {
		if (!(futex->expected & FUTEX_WAITERS) || !is_tid(futex->expected & FUTEX_TID_MASK))
			return false;
		owner = u32_at(scene, 0) & FUTEX_TID_MASK;
	} else {
		bool counts = (kind & MUTEX_TYPE) == MUTEX_RECURSIVE || kind & MUTEX_CEILING;
		bool is_listed = !narrow && (word_at(scene, 24) || word_at(scene, 32));

		if ((futex->expected & state_bits) != CONTENDED || (count && !counts) || is_listed)
			return false;
		/* Unlocking a mutex too often spoils `users`, so a named function overrules it. */
		if (!(u32_at(scene, 0) & state_bits) || (!named && !is_tid(users)))
			owner = 0;
		/* musl's condition variables wait just so, on a word among zeros. */
		if (!owner && futex->stack_depth && !named)
			return false;
	}
	lock->shared = kind & MUTEX_SHARED;
	return set_lock(lock, WAIT_MUTEX, 0, owner);
}

/* Lock word, recursion count, the owner's pthread_t. glibc's other locks have only the word. */
static bool glibc_stream(const struct scene *scene, struct lock *lock)
{
	pid_t tid;

	if (scene->futex->operation != FUTEX_WAIT_PRIVATE || scene->futex->expected != CONTENDED ||
	    !u32_at(scene, 0) || u32_at(scene, 4) >= TID_LIMIT || word_at(scene, 8) < TID_LIMIT ||
	    !(tid = descriptor_tid(scene->memory, scene->arch, word_at(scene, 8))))
		return false;
	lock->description = stream;
	return set_lock(lock, WAIT_MUTEX, 0, (uint64_t)tid);
}

/* State, a count, the phase's futex, the writers' futex, two words of padding, and the writer. */
static bool glibc_rwlock_at(const struct scene *scene, int start, struct lock *lock)
{
	enum { WRITE_PHASE = 1, HAS_WRITER = 2, READERS_WAIT = 4, ONE_READER = 8, FUTEX_BITS = 3 };
	bool narrow = scene->word_size == 4;
	uint32_t state = u32_at(scene, start), expected = scene->futex->expected;
	uint32_t writer = u32_at(scene, start + (narrow ? 28 : 24));
	uint32_t shared = (uint32_t)field(scene, start + (narrow ? 25 : 28), narrow ? 1 : 4);

	if ((scene->futex->address + (uint64_t)start) % (uint64_t)scene->word_size ||
	    !(state & HAS_WRITER) || state / ONE_READER >= TID_LIMIT ||
	    (u32_at(scene, start + 8) | u32_at(scene, start + 12)) > FUTEX_BITS ||
	    u32_at(scene, start + 16) || u32_at(scene, start + 20) ||
	    shared != !(scene->futex->operation & FUTEX_PRIVATE_FLAG))
		return false;
	if (start ? (expected | 1) != FUTEX_BITS : !(expected & READERS_WAIT))
		return false;
	lock->shared = shared;
	set_lock(lock, WAIT_RWLOCK, start, state & WRITE_PHASE ? writer : 0);
	if (!(state & WRITE_PHASE) && state >= ONE_READER)
		lock->owner = OWNER_READERS;
	return true;
}

/* Before 2.25: a guard, the readers, a futex and a queue's length for each side, and the writer. */
static bool old_glibc_rwlock(const struct scene *scene, struct lock *lock)
{
	int start = -8 - (int)(scene->futex->address % 8);
	uint32_t readers = u32_at(scene, start + 4), writer = u32_at(scene, start + 24);

	if (scene->word_size != 8 || scene->command != FUTEX_WAIT ||
	    scene->futex->expected & FUTEX_WAITERS || !is_tid(u32_at(scene, 8)) ||
	    u32_at(scene, start) > CONTENDED || (readers && writer))
		return false;
	lock->shared = !(scene->futex->operation & FUTEX_PRIVATE_FLAG);
	set_lock(lock, WAIT_RWLOCK, start, writer);
	if (readers)
		lock->owner = OWNER_READERS;
	return true;
}

static bool glibc_rwlock(const struct scene *scene, struct lock *lock)
{
	return glibc_rwlock_at(scene, -8, lock) || glibc_rwlock_at(scene, -12, lock);
}

/* A reader that defers to a waiting writer sleeps on the state itself. */
static bool glibc_deferring_reader(const struct scene *scene, struct lock *lock)
{
	return glibc_rwlock_at(scene, 0, lock);
}

enum { MUSL_TYPE = 15, MUSL_INHERITS = 8, MUSL_SHARED = 128 };

/* Type, lock word, waiters. The word holds an id, except in the default type, where it is EBUSY. */
static bool musl_mutex(const struct scene *scene, struct lock *lock)
{
	uint32_t type = u32_at(scene, -4), expected = scene->futex->expected & FUTEX_TID_MASK;

	if (scene->command != FUTEX_WAIT || !(scene->futex->expected & FUTEX_WAITERS) ||
	    type & ~(uint32_t)(MUSL_TYPE | MUSL_SHARED) || !is_tid(u32_at(scene, 4)) ||
	    !(type & MUSL_TYPE ? is_tid(expected) : expected == EBUSY))
		return false;

	/* Each of the other types is on its holder's list, by two pointers. */
	bool is_listed = word_at(scene, 3 * scene->word_size - 4) &&
			 word_at(scene, 4 * scene->word_size - 4);
	lock->shared = type & MUSL_SHARED;
	return set_lock(lock, WAIT_MUTEX, -4,
			type & MUSL_TYPE && is_listed ? u32_at(scene, 0) & FUTEX_TID_MASK : 0);
}

/* The word is a flag and an id. The stream's line ending follows: a newline, or none. */
static bool musl_stream(const struct scene *scene, struct lock *lock)
{
	enum { MAYBE_WAITERS = 0x40000000 };
	uint32_t ending = u32_at(scene, 4);

	if (scene->futex->operation != FUTEX_WAIT_PRIVATE ||
	    !is_tid(scene->futex->expected ^ MAYBE_WAITERS) ||
	    (ending != '\n' && ending != UINT32_MAX))
		return false;
	lock->description = stream;
	return set_lock(lock, WAIT_MUTEX, 0, u32_at(scene, 0) & FUTEX_TID_MASK);
}

/* The word counts readers, or is all ones for a writer. */
static bool musl_rwlock(const struct scene *scene, struct lock *lock)
{
	if (scene->command != FUTEX_WAIT || !(scene->futex->expected & FUTEX_WAITERS))
		return false;
	set_lock(lock, WAIT_RWLOCK, 0, 0);
	if (is_tid(u32_at(scene, 0) & ~FUTEX_WAITERS))
		lock->owner = OWNER_READERS;
	return true;
}

/* The kernel defines this word, so it holds whoever made the call. */
static void inheriting_mutex(const struct scene *scene, struct lock *lock)
{
	bool is_musl = scene->futex->origin < FROM_RAW && scene->futex->address % 8 == 4 &&
		       (u32_at(scene, -4) & ~(uint32_t)(MUSL_SHARED | 7)) == MUSL_INHERITS;

	lock->shared = !(scene->futex->operation & FUTEX_PRIVATE_FLAG);
	set_lock(lock, WAIT_MUTEX, is_musl ? -4 : 0, u32_at(scene, 0) & FUTEX_TID_MASK);
}

#define FROM(origin) (1U << FROM_##origin)

/*
 * In order of trial: of two that could both match, the stricter comes first. A wait for a condition
 * ends by taking its mutex again.
 */
static const struct {
	bool (*recognise)(const struct scene *scene, struct lock *lock);
	unsigned origins;
} recognisers[] = {
	{ glibc_join, FROM(LIBC) | FROM(WRAPPER) | FROM(JOIN) },
	{ musl_join, FROM(LIBC) | FROM(WRAPPER) | FROM(JOIN) },
	{ glibc_refused_mutex, FROM(LIBC) | FROM(MUTEX) },
	{ glibc_rwlock, FROM(LIBC) | FROM(RWLOCK) },
	{ glibc_condition, FROM(LIBC) | FROM(WRAPPER) | FROM(CONDITION) },
	{ glibc_stream, FROM(LIBC) | FROM(INTERNAL) },
	{ glibc_mutex, FROM(LIBC) | FROM(MUTEX) | FROM(CONDITION) },
	{ musl_mutex, FROM(LIBC) | FROM(WRAPPER) | FROM(MUTEX) | FROM(CONDITION) },
	{ glibc_deferring_reader, FROM(LIBC) | FROM(RWLOCK) },
	{ old_glibc_rwlock, FROM(RWLOCK) },
	{ musl_rwlock, FROM(RWLOCK) },
	{ musl_stream, FROM(LIBC) | FROM(WRAPPER) | FROM(INTERNAL) },
	{ glibc_semaphore, FROM(LIBC) | FROM(WRAPPER) },
};

static void read_scene(struct scene *scene)
{
	struct memory *memory = scene->memory;
	uint64_t start = scene->futex->address - REACH;
	size_t before_page = -start % PAGE;

	if (memory->read(memory, start, scene->bytes, sizeof scene->bytes) <= REACH &&
	    before_page <= REACH)
		memory->read(memory, start + before_page, scene->bytes + before_page,
			     sizeof scene->bytes - before_page);
}

struct lock lock_identify(struct memory *memory, const struct arch *arch,
			  const struct futex_wait *futex)
{
	static const enum wait_kind kinds[] = {
		[FROM_LIBC] = WAIT_FUTEX,
		[FROM_MUTEX] = WAIT_MUTEX,
		[FROM_RWLOCK] = WAIT_RWLOCK,
		[FROM_CONDITION] = WAIT_CONDITION,
		[FROM_SEMAPHORE] = WAIT_SEMAPHORE,
		[FROM_JOIN] = WAIT_JOIN,
		[FROM_INTERNAL] = WAIT_MUTEX,
		[FROM_RAW] = WAIT_FUTEX,
		[FROM_RAW_MUTEX] = WAIT_MUTEX,
		[FROM_RAW_RWLOCK] = WAIT_RWLOCK,
		[FROM_RAW_CONDITION] = WAIT_CONDITION,
		[FROM_WRAPPER] = WAIT_FUTEX,
	};
	struct scene scene = {
		memory, arch, futex, arch->word_size, futex->operation & (uint32_t)FUTEX_CMD_MASK,
		{ 0 }
	};
	struct lock lock = { .address = futex->address, .kind = kinds[futex->origin] };

	if (scene.command == FUTEX_LOCK_PI || scene.command == FUTEX_LOCK_PI2) {
		read_scene(&scene);
		inheriting_mutex(&scene, &lock);
		return lock;
	}
	if (futex->origin < FROM_RAW && futex->origin != FROM_SEMAPHORE)
		read_scene(&scene);
	for (size_t i = 0; i < ARRAY_SIZE(recognisers); i++)
		if (recognisers[i].origins >> futex->origin & 1 &&
		    recognisers[i].recognise(&scene, &lock))
			return lock;
	if (lock.kind == WAIT_MUTEX || lock.kind == WAIT_RWLOCK || lock.kind == WAIT_JOIN)
		lock.owner = OWNER_UNRECORDED;
	return lock;
}
