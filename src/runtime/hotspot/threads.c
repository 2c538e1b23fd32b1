#include "threads.h"

#include "base/clock.h"
#include "base/containers.h"
#include "target/tids.h"

/* The stamp can miss a change, when a new thread takes the memory of one that has just ended. */
#define MAX_AGE_NS (250 * NS_PER_MS)

enum {
	MAX_THREADS = 1 << 18,
	/* However fast threads come and go, listing them takes at most this share of the time. */
	COST_FACTOR = 20,
};

void threads_init(struct threads *threads, const struct vm *vm)
{
	*threads = (struct threads){ .vm = vm, .tids = tids_create(vm->host->target) };
}

void threads_deinit(struct threads *threads)
{
	hmfree(threads->list);
	hmfree(threads->inner_tids);
	tids_destroy(threads->tids);
}

static pid_t read_tid(const struct vm *vm, uint64_t thread)
{
	return (pid_t)vm_get(vm, vm_get(vm, thread, vm->layout.thread_os), vm->layout.os_tid);
}

/* The thread at `index` of the list, given the one before it; 0 at the end. */
static uint64_t read_entry(const struct vm *vm, uint64_t index, uint64_t previous)
{
	const struct layout *layout = &vm->layout;
	uint64_t list = vm_static(vm, layout->thread_list);

	if (!layout->list_threads.size)
		return index ? vm_get(vm, previous, layout->thread_next) : list;
	if (index >= vm_get(vm, list, layout->list_length))
		return 0;
	return vm_word(vm, vm_get(vm, list, layout->list_threads) + index * sizeof(uint64_t));
}

/* The count, and the id of the newest thread. */
static uint64_t read_stamp(const struct vm *vm)
{
	uint64_t count = vm_static(vm, vm->layout.thread_count);
	uint64_t newest = read_entry(vm, vm->layout.list_threads.size ? count - 1 : 0, 0);

	return count << 32 | (uint32_t)read_tid(vm, newest);
}

void threads_refresh(struct threads *threads)
{
	const struct vm *vm = threads->vm;
	uint64_t age_ns = vm->now_ns - threads->read_ns;

	if (age_ns < COST_FACTOR * threads->cost_ns)
		return;

	uint64_t stamp = read_stamp(vm), thread = 0;
	if (stamp == threads->stamp && age_ns < MAX_AGE_NS)
		return;

	uint64_t start_ns = thread_cpu_ns();
	hmfree(threads->list);
	hmfree(threads->inner_tids);
	for (uint64_t i = 0; i < MAX_THREADS && (thread = read_entry(vm, i, thread)); i++) {
		pid_t tid = read_tid(vm, thread);

		if (tid > 0)
			hmput(threads->list, tid, thread);
	}
	threads->stamp = stamp;
	threads->read_ns = vm->now_ns;
	threads->cost_ns = thread_cpu_ns() - start_ns;
}

static uint64_t find_listed(struct threads *threads, pid_t inner)
{
	uint64_t thread = hmget(threads->list, inner);

	return thread && read_tid(threads->vm, thread) == inner ? thread : 0;
}

uint64_t threads_find(struct threads *threads, pid_t tid)
{
	pid_t inner = hmget(threads->inner_tids, tid);

	if (!inner) {
		inner = target_inner_tid(threads->vm->host->target, tid);
		hmput(threads->inner_tids, tid, inner);
	}

	uint64_t thread = find_listed(threads, inner);
	if (thread)
		return thread;
	threads_refresh(threads);
	return find_listed(threads, inner);
}

pid_t threads_tid(struct threads *threads, uint64_t thread)
{
	return tids_outer(threads->tids, read_tid(threads->vm, thread));
}
