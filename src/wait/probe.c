/* From a system call to a `struct wait`, and the watch over those that can still change. */
#include "probe.h"

#include "base/containers.h"
#include "base/hash.h"
#include "file_locks.h"
#include "target/tids.h"

#include <linux/futex.h>
#include <string.h>

enum {
	SITE_FRAMES = 8, /* Enough to reach from the system call into the program's own code. */
	/* How many things a thread may bring to one site, before they have to last to be named. */
	OBJECT_QUOTA = 8,
	FAMILY_QUOTA = 16,
	HOLDER_QUOTA = 256,
};

/* One thread's present wait. */
struct watch_entry {
	pid_t key;
	bool is_named; /* Only its holder can still change. */
	uint64_t site;
	uint64_t since_ns, seen_ns;
	uint64_t holding, holding_since_ns; /* A hash of the lock and its holder. */
	struct call call;
	union {
		struct futex_wait futex;
		struct file_lock_wait file_lock;
	};
};

struct wait_probe *wait_probe_create(struct target *target, struct profile *profile)
{
	struct wait_probe *probe = XCNEW(struct wait_probe);

	probe->target = target;
	probe->profile = profile;
	probe->host = probe->own_host = wait_host_create();
	probe->tids = tids_create(target);
	return probe;
}

static void forget(struct wait_probe *probe, uint64_t unused_since_ns)
{
	KEEP_WHERE(probe->watches, watch, watch->seen_ns >= unused_since_ns);
	poll_sets_forget(probe, unused_since_ns);
	descriptors_forget(probe);
	lock_origins_forget(probe);
	locks_forget(probe);
	owners_forget(probe);
	probe->network = 0;
}

void wait_probe_destroy(struct wait_probe *probe)
{
	forget(probe, UINT64_MAX);
	arrfree(probe->calls);
	tids_destroy(probe->tids);
	wait_host_destroy(probe->own_host);
	free(probe);
}

void wait_probe_share(struct wait_probe *probe, struct wait_host *host)
{
	wait_host_destroy(TAKE(probe->own_host));
	probe->host = host;
}

void wait_probe_begin_round(struct wait_probe *probe, uint64_t now_ns)
{
	/* The first probe to come back starts the next round, and the others join it. */
	if (probe->round_ns == probe->host->now_ns)
		host_begin_round(probe->host, now_ns);
	probe->round_ns = probe->host->now_ns;
	if (probe->forgotten_ns != probe->host->forgotten_ns) {
		forget(probe, probe->forgotten_ns);
		probe->forgotten_ns = probe->host->forgotten_ns;
	}
}

static string_id *admit(struct wait_probe *probe, struct variety *variety,
			const struct watch_entry *watch, uint64_t thing, unsigned quota,
			uint64_t since_ns)
{
	const struct wait_host *host = probe->host;
	struct applicant applicant = {
		.thing = thing,
		.site = hash_mix(watch->site, (uint64_t)watch->key << 32 | quota),
		.quota = quota,
		.waited_ns = host->now_ns - since_ns,
		.in_first_round = host->now_ns == host->first_ns,
	};

	return variety_admit(variety, applicant);
}

static string_id intern_once(struct wait_probe *probe, string_id *slot, const char *text)
{
	if (slot && *slot == UNNAMED)
		*slot = profile_intern(probe->profile, text);
	return slot ? *slot : 0;
}

static string_id name_family(struct wait_probe *probe, const struct watch_entry *watch,
			     const struct label *label)
{
	string_id *slot = admit(probe, &probe->host->families, watch, hash_text(label->family),
				FAMILY_QUOTA, probe->host->now_ns);

	return intern_once(probe, slot, label->family);
}

static void set_object(struct wait_probe *probe, struct watch_entry *watch,
		       const struct label *label, struct wait *wait)
{
	wait->kind = label->kind;
	wait->object = 0;
	watch->is_named = !label->provisional;
	if (!*label->text)
		return;

	string_id *slot = admit(probe, &probe->host->things, watch, hash_text(label->text),
				OBJECT_QUOTA, watch->since_ns);
	watch->is_named &= slot != NULL;
	wait->object =
		slot ? intern_once(probe, slot, label->text) : name_family(probe, watch, label);
}

static void set_holder(struct wait_probe *probe, struct watch_entry *watch, struct holder holder,
		       struct wait *wait)
{
	string_id *name = NULL;

	if (holder.pid || holder.tid) {
		uint64_t holding = hash_mix(hash_mix(hash_text(holder.name), wait->address),
					    (uint64_t)holder.pid << 32 | (uint32_t)holder.tid);

		if (holding != watch->holding)
			watch->holding_since_ns = probe->host->now_ns;
		watch->holding = holding;
		name = admit(probe, &probe->host->things, watch, holding,
			     wait->kind == WAIT_JOIN ? OBJECT_QUOTA : HOLDER_QUOTA,
			     watch->holding_since_ns);
		if (!name)
			holder = HOLDER_UNRECORDED;
	}
	wait->owner = holder.owner;
	wait->owner_pid = holder.pid;
	wait->owner_tid = holder.tid;
	wait->owner_name = intern_once(probe, name, holder.name);
}

/*
 * Whether an address is in a file's data, or in the .bss that follows. To locate one on the heap
 * would have the mappings read again and again, in case a library had come to lie there.
 */
static bool may_have_symbol(const struct address_space *space, uint64_t address)
{
	const struct mapping *mapping = address_space_mapping_at(space, address);

	if (mapping && !mapping_has_file(mapping))
		mapping = address_space_mapping_at(space, mapping->start - 1);
	return mapping && mapping_has_file(mapping);
}

static void set_lock(struct wait_probe *probe, struct watch_entry *watch, const struct lock *lock,
		     struct wait *wait)
{
	struct location location = { 0 };
	struct label label;

	wait->kind = lock->kind;
	wait->address = wait->object = 0;
	watch->is_named = true;
	/* The thread says all of a join, and a word on the waiter's stack is its own affair. */
	if (lock->kind == WAIT_JOIN || (watch->futex.stack_depth && lock->owner == OWNER_NONE))
		return;
	if (!may_have_symbol(probe->target->space, lock->address) ||
	    !address_space_locate(probe->target->space, lock->address, &location))
		location = (struct location){ 0 };

	/* By what lies there, since another library or process may come to have the address. */
	uint64_t place = location.binary
				 ? hash_mix(binary_profile_id(location.binary), location.file_vaddr)
			 : location.mapping ? location.mapping->inode
					    : 0;
	string_id *slot =
		admit(probe, &probe->host->things, watch,
		      hash_mix(hash_mix(place, lock->address), (uintptr_t)lock->description),
		      OBJECT_QUOTA, watch->since_ns);
	label_init(&label, lock->kind);
	if (!slot || *slot == UNNAMED)
		lock_label(lock, &location, &label);
	watch->is_named = slot;
	wait->address = slot ? lock->address : 0;
	wait->object =
		slot ? intern_once(probe, slot, label.text) : name_family(probe, watch, &label);
}

static void describe_futex(struct wait_probe *probe, struct watch_entry *watch, struct wait *wait)
{
	struct holder holder;
	struct lock lock = lock_examine(probe, watch->key, &watch->futex, watch->site, &holder);

	if (!watch->is_named || lock.kind != wait->kind ||
	    (wait->address && wait->address != lock.address))
		set_lock(probe, watch, &lock, wait);
	set_holder(probe, watch, holder, wait);
	/* A join that is too brief to be worth a name is still no lock. */
	if (lock.kind == WAIT_JOIN && wait->owner == OWNER_UNRECORDED) {
		wait->owner = OWNER_NONE;
		watch->is_named = false;
	}
}

static void describe_file_lock(struct wait_probe *probe, struct watch_entry *watch,
			       struct wait *wait)
{
	struct label label;

	if (!watch->is_named) {
		label_init(&label, WAIT_OTHER);
		descriptor_label(probe, watch->file_lock.fd, PEER_NONE, &label);
		label.kind = WAIT_FILE_LOCK;
		set_object(probe, watch, &label, wait);
	}
	file_lock_wait_update(&watch->file_lock, probe->host, probe->target);
	set_holder(probe, watch, watch->file_lock.holder, wait);
}

static void describe(struct wait_probe *probe, struct watch_entry *watch, struct wait *wait)
{
	enum call_shape shape = watch->call.shape;
	struct label label;

	watch->seen_ns = probe->host->now_ns;
	if (shape == CALL_FUTEX) {
		describe_futex(probe, watch, wait);
	} else if (shape == CALL_FLOCK || shape == CALL_FCNTL) {
		describe_file_lock(probe, watch, wait);
	} else {
		label_init(&label, WAIT_OTHER);
		call_label(probe, watch->key, &watch->call, &label);
		set_object(probe, watch, &label, wait);
	}
}

static uint64_t site_of(const struct backtrace *trace)
{
	uint64_t site = 0;

	for (ptrdiff_t i = 0; i < MIN(arrlen(trace->frames), SITE_FRAMES); i++) {
		const struct backtrace_frame *frame = &trace->frames[i];

		site = hash_mix(site, frame->named ?: (uintptr_t)frame->binary ^ frame->pc);
	}
	return site;
}

static bool is_futex_wait(const struct call *call)
{
	int command = call_int(call, 1) & FUTEX_CMD_MASK;

	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
	       command == FUTEX_LOCK_PI2 || command == FUTEX_WAIT_REQUEUE_PI;
}

/* A huge frame is no frame, but the gap to a coroutine's or a signal handler's stack. */
static uint8_t stack_depth(const struct backtrace *trace, uint64_t address)
{
	enum { LARGEST_FRAME = 65536 };

	for (ptrdiff_t depth = 1; depth < MIN(arrlen(trace->frames), SITE_FRAMES); depth++) {
		uint64_t low = trace->frames[depth - 1].sp, size = trace->frames[depth].sp - low;

		if (size < LARGEST_FRAME && address - low < size)
			return (uint8_t)depth;
	}
	return 0;
}

/* Reads what stays the same for as long as the thread waits. */
static void begin_watch(struct wait_probe *probe, const struct backtrace *trace,
			struct watch_entry *watch)
{
	struct call *call = &watch->call;

	if (call->shape == CALL_FLOCK || call->shape == CALL_FCNTL) {
		if (!file_lock_wait_init(&watch->file_lock, probe->target, call, watch->since_ns))
			call->shape = CALL_DESCRIPTOR;
	} else if (call->shape == CALL_FUTEX && !is_futex_wait(call)) {
		*call = (struct call){ .name = call->name };
	} else if (call->shape == CALL_FUTEX) {
		watch->futex = (struct futex_wait){
			.address = call->raw.argument[0],
			.operation = (uint32_t)call_int(call, 1),
			.expected = (uint32_t)call_int(call, 2),
			.origin = lock_origin_find(probe, trace, watch->site, call),
			.timed = call->timed,
			.stack_depth = stack_depth(trace, call->raw.argument[0]),
		};
	}
}

void wait_probe_describe(struct wait_probe *probe, const struct snapshot *snapshot,
			 const struct backtrace *trace, struct wait *wait)
{
	if (!probe->host->now_ns)
		wait_probe_begin_round(probe, monotonic_ns());
	if (!probe->host->first_ns)
		probe->host->first_ns = probe->host->now_ns;

	struct watch_entry watch = {
		.key = snapshot->tid,
		.site = site_of(trace),
		.since_ns = probe->host->now_ns,
		.call = call_decode(&probe->calls, probe->target, probe->profile,
				    &snapshot->syscall),
	};
	begin_watch(probe, trace, &watch);
	*wait = (struct wait){ .syscall = watch.call.name, .timed = watch.call.timed };
	describe(probe, &watch, wait);
	if (watch.is_named && wait->owner == OWNER_NONE)
		(void)hmdel(probe->watches, watch.key);
	else
		hmputs(probe->watches, watch);
}

bool wait_probe_watches(struct wait_probe *probe, pid_t tid)
{
	return hmlen(probe->watches) && hmgeti(probe->watches, tid) >= 0;
}

void wait_probe_refresh(struct wait_probe *probe, pid_t tid, struct wait *wait)
{
	struct watch_entry *watch = hmgetp_null(probe->watches, tid);

	if (!watch)
		return;
	describe(probe, watch, wait);
	if (watch->is_named && wait->owner == OWNER_NONE)
		(void)hmdel(probe->watches, tid);
}
