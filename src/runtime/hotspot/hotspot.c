/* Java, on the HotSpot JVM of OpenJDK and its builds. */
#include "../kinds.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "locks.h"
#include "walk.h"

#include <elf.h>
#include <string.h>

/* Reading the tables takes half a millisecond, and a JVM some tens of milliseconds to start. */
#define RETRY_NS (5 * NS_PER_MS)

struct hotspot {
	struct runtime runtime;
	struct runtime_image image;
	enum { STARTING, READABLE, UNKNOWN_VERSION } state;
	uint64_t tried_ns;
	struct vm vm;
	struct threads threads;
	struct heap heap;
	struct locks locks;
	struct walk walk;
};

/* The short-lived releases between 11 and 17 are halfway through several changes of layout. */
static bool is_known_version(unsigned version)
{
	return version == 11 || (version >= 17 && version <= 25);
}

static void note_unknown_version(const struct vm *vm)
{
	char release[64];

	vm_c_string(vm, vm_static(vm, vm->layout.release), release, sizeof release);
	profile_note(vm->host->profile,
		     "Unknown Java version (HotSpot %s): only native frames are shown. "
		     "JDK 11, and 17 to 25, can be read.",
		     release);
}

static void try_to_start(struct hotspot *hotspot)
{
	struct vm *vm = &hotspot->vm;
	bool complete = layout_read(&vm->layout, &hotspot->image, vm->host->memory);

	/* Its first thread is listed after its flags are settled and its heaps reserved. */
	if (!vm_static(vm, vm->layout.thread_count))
		return;
	vm->version = (unsigned)vm_static(vm, vm->layout.major_version);
	if (!complete || !is_known_version(vm->version)) {
		hotspot->state = UNKNOWN_VERSION;
		note_unknown_version(vm);
		return;
	}
	vm_read_settings(vm);
	hotspot->state = READABLE;
}

/* Comes before each walk and each question. */
static bool begin(struct hotspot *hotspot)
{
	if (hotspot->state == STARTING && monotonic_ns() - hotspot->tried_ns >= RETRY_NS) {
		try_to_start(hotspot);
		hotspot->tried_ns = monotonic_ns();
	}
	if (hotspot->state != READABLE)
		return false;
	vm_begin(&hotspot->vm);
	return true;
}

static void begin_walk(struct runtime *runtime, const struct snapshot *snapshot)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;

	(void)snapshot;
	if (begin(hotspot))
		walk_begin(&hotspot->walk);
}

static enum foreign_step step(struct runtime *runtime, const struct snapshot *snapshot,
			      struct unwind_cursor *cursor, struct backtrace *trace)
{
	return walk_step(&((struct hotspot *)runtime)->walk, snapshot, cursor, trace);
}

static bool resume(struct runtime *runtime, const struct snapshot *snapshot, uint64_t sp,
		   struct registers *registers)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;

	return hotspot->state == READABLE && walk_resume(&hotspot->walk, snapshot, sp, registers);
}

static string_id thread_name(struct runtime *runtime, pid_t tid)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;

	if (!begin(hotspot))
		return 0;
	return heap_thread_name(&hotspot->heap, threads_find(&hotspot->threads, tid));
}

static bool describe_wait(struct runtime *runtime, pid_t tid, const struct syscall *syscall,
			  struct wait *wait)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;
	const char *call = hotspot->vm.host->target->arch->syscall_name(syscall->number);

	/* A timed wait that a stop has interrupted goes on as restart_syscall. */
	if (!call || (strcmp(call, "futex") != 0 && strcmp(call, "restart_syscall") != 0) ||
	    !begin(hotspot))
		return false;
	return locks_describe(&hotspot->locks, threads_find(&hotspot->threads, tid), wait);
}

static void destroy(struct runtime *runtime)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;

	walk_deinit(&hotspot->walk);
	locks_deinit(&hotspot->locks);
	threads_deinit(&hotspot->threads);
	free(hotspot);
}

static struct runtime *attach(const struct runtime_host *host, const struct runtime_image *image)
{
	static const struct runtime_ops ops = {
		.destroy = destroy,
		.begin_walk = begin_walk,
		.step = step,
		.resume = resume,
		.thread_name = thread_name,
		.describe_wait = describe_wait,
	};

	if (!runtime_export(image, "JNI_CreateJavaVM"))
		return NULL;
	if (!runtime_export(image, "gHotSpotVMStructs") ||
	    host->target->arch->elf_machine != EM_X86_64) {
		profile_note(host->profile,
			     "This JVM is not HotSpot on x86-64: only native frames are shown.");
		return NULL;
	}

	struct hotspot *hotspot = XCNEW(struct hotspot);
	hotspot->runtime.ops = &ops;
	hotspot->image = *image;
	hotspot->vm.host = host;
	hotspot->heap.vm = &hotspot->vm;
	hotspot->locks = (struct locks){ .heap = &hotspot->heap, .threads = &hotspot->threads };
	threads_init(&hotspot->threads, &hotspot->vm);
	walk_init(&hotspot->walk, &hotspot->vm, &hotspot->threads);
	return &hotspot->runtime;
}

const struct runtime_kind hotspot_kind = { "libjvm.so", attach };
