#include "locks.h"

#include "base/containers.h"
#include "base/text.h"

#include <string.h>

enum {
	/* Special values of a monitor's owner. */
	ANONYMOUS_OWNER = 1, /* It was taken before it became a monitor, by the cheap means. */
	BEING_DEFLATED = 2,
	MAX_LOCK_STACK = 64,	    /* It has 8 entries. */
	BLOCKED_ON_MONITOR = 0x400, /* A bit of a Thread's status. */
};

/* What a monitor says of its holder. That depends on the version, and on how it was taken. */
struct claim {
	enum {
		BY_ADDRESS, /* Of its JavaThread, or in its stack. */
		BY_ID,
		BY_OBJECT, /* Which it lists among its locks. */
	} kind;
	uint64_t value;
};

void locks_deinit(struct locks *locks)
{
	hmfree(locks->holders);
}

static bool lists_lock(const struct heap *heap, uint64_t thread, uint64_t object)
{
	const struct layout *layout = &heap->vm->layout;
	uint64_t stack = thread + layout->thread_locks.offset;
	uint64_t slot = stack + layout->locks_base.offset;
	uint64_t top = thread + vm_get(heap->vm, stack, layout->locks_top);

	for (int i = 0; i < MAX_LOCK_STACK && slot < top; i++, slot += sizeof object)
		if (heap_thread_points_to(heap, slot, object))
			return true;
	return false;
}

static bool fits_claim(const struct heap *heap, uint64_t thread, struct claim claim)
{
	const struct vm *vm = heap->vm;

	if (claim.kind == BY_OBJECT)
		return lists_lock(heap, thread, claim.value);
	if (claim.kind == BY_ID)
		return vm_get(vm, thread, vm->layout.thread_owner_id) == claim.value;
	return thread == claim.value ||
	       vm_get(vm, thread, vm->layout.thread_stack_base) - claim.value - 1 <
		       vm_get(vm, thread, vm->layout.thread_stack_size);
}

/* Many threads wait for one lock, so a search, even a vain one, is not repeated for each. */
static uint64_t find_claimant(struct locks *locks, struct claim claim)
{
	struct threads *threads = locks->threads;
	uint64_t found = 0;

	if (locks->epoch != threads->vm->epoch) {
		locks->epoch = threads->vm->epoch;
		hmfree(locks->holders);
	}

	const struct holder_entry *last = hmgetp_null(locks->holders, claim.value);
	if (last && (!last->value || fits_claim(locks->heap, last->value, claim)))
		return last->value;
	threads_refresh(threads);
	for (ptrdiff_t i = 0; i < hmlen(threads->list) && !found; i++)
		if (fits_claim(locks->heap, threads->list[i].value, claim))
			found = threads->list[i].value;
	hmput(locks->holders, claim.value, found);
	return found;
}

static uint64_t find_monitor_holder(struct locks *locks, uint64_t monitor, uint64_t object)
{
	const struct vm *vm = locks->heap->vm;
	uint64_t owner = vm_get(vm, monitor, vm->layout.monitor_owner);
	uint64_t stack_locker = vm_get(vm, monitor, vm->layout.monitor_stack_locker);
	struct claim claim = { vm->layout.thread_owner_id.size ? BY_ID : BY_ADDRESS, owner };

	if (owner == ANONYMOUS_OWNER)
		claim = stack_locker ? (struct claim){ BY_ADDRESS, stack_locker }
				     : (struct claim){ BY_OBJECT, object };
	return claim.value > BEING_DEFLATED ? find_claimant(locks, claim) : 0;
}

static uint64_t thread_object(const struct locks *locks, uint64_t thread)
{
	return heap_handle(locks->heap, thread, locks->heap->vm->layout.thread_object);
}

static void set_lock(struct locks *locks, struct wait *wait, enum wait_kind kind, uint64_t address,
		     const char *name, uint64_t holder)
{
	const struct runtime_host *host = locks->heap->vm->host;
	pid_t tid = holder ? threads_tid(locks->threads, holder) : 0;

	*wait = (struct wait){
		.address = address,
		.kind = kind,
		.syscall = wait->syscall,
		.object = name ? profile_intern(host->profile, name) : 0,
		.owner = tid ? OWNER_THREAD : OWNER_UNRECORDED,
		.timed = wait->timed,
	};
	if (!tid)
		return;
	wait->owner_pid = host->target->pid;
	wait->owner_tid = tid;
	wait->owner_name = heap_thread_name(locks->heap, holder);
}

/* A thread that has been notified in Object.wait must get the monitor back before it returns. */
static uint64_t find_wanted_monitor(struct locks *locks, uint64_t thread)
{
	struct heap *heap = locks->heap;
	uint64_t entering = vm_get(heap->vm, thread, heap->vm->layout.thread_entering);
	uint64_t waiting = vm_get(heap->vm, thread, heap->vm->layout.thread_waiting);

	if (entering || !waiting)
		return entering;

	uint64_t object = thread_object(locks, thread);
	uint64_t status = heap_integer(heap, object, THREAD_STATUS, sizeof(uint32_t)) |
			  heap_integer(heap, heap_object(heap, object, THREAD_HOLDER),
				       HOLDER_STATUS, sizeof(uint32_t));
	return status & BLOCKED_ON_MONITOR ? waiting : 0;
}

static bool describe_monitor(struct locks *locks, uint64_t thread, struct wait *wait)
{
	uint64_t monitor = find_wanted_monitor(locks, thread);
	if (!monitor)
		return false;

	uint64_t object = heap_handle(locks->heap, monitor, locks->heap->vm->layout.monitor_object);
	uint64_t holder = find_monitor_holder(locks, monitor, object);
	AUTO_FREE char *name = heap_describe(locks->heap, object);

	set_lock(locks, wait, WAIT_MONITOR, monitor, name, holder == thread ? 0 : holder);
	/* One of the waiters wakes now and then to look, but none gives up. */
	wait->timed = false;
	return true;
}

static bool describe_parked(struct locks *locks, uint64_t thread, struct wait *wait)
{
	static const char package[] = "java.util.concurrent.locks.";
	struct heap *heap = locks->heap;
	uint64_t blocker = heap_object(heap, thread_object(locks, thread), THREAD_BLOCKER);
	if (!heap_has(heap, blocker, SYNCHRONIZER_OWNER))
		return false;

	uint64_t owner = heap_object(heap, blocker, SYNCHRONIZER_OWNER);
	AUTO_FREE char *name = heap_describe(heap, blocker);
	bool standard = name && starts_with(name, package);
	/* Latches and semaphores are synchronizers too, which nobody owns. */
	if (!owner && !standard)
		return false;
	if (heap_has(heap, owner, VIRTUAL_THREAD_CARRIER))
		owner = heap_object(heap, owner, VIRTUAL_THREAD_CARRIER);

	/* "ReentrantLock", rather than the class inside it that does the work. */
	const char *shown = standard ? strsep(&(char *){ name + strlen(package) }, "$") : name;
	bool shared = standard && strstr(shown, "ReadWrite");
	uint64_t holder = heap_integer(heap, owner, THREAD_NATIVE, sizeof(uint64_t));

	set_lock(locks, wait, shared ? WAIT_RWLOCK : WAIT_MUTEX, blocker, shown, holder);
	if (shared && !heap_object(heap, blocker, SYNCHRONIZER_OWNER))
		wait->owner = OWNER_READERS;
	return true;
}

bool locks_describe(struct locks *locks, uint64_t thread, struct wait *wait)
{
	return describe_monitor(locks, thread, wait) || describe_parked(locks, thread, wait);
}
