/* The lifetimes of a capture, of its threads' descriptors and of a snapshot. */
#include "thread.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define TRIPWIRE_BURST_NS (8 * NS_PER_MS)

enum {
	/* Each event pins 68 KB. Beyond these, an event is opened for one copy and closed. */
	MOST_EVENTS = 512,
	/* Each is a mapping, of which a process may have 65,530. */
	MOST_TRIPWIRES = 40000,
	/* Laying them takes no more than one part in this many of the time, after a first burst. */
	TRIPWIRE_TIME_SHARE = 4,
	/* Where a stack of unknown size is likely to end. */
	FIRST_STACK_SIZE = 4096,
	/* A running thread's first far walks are thrown away, to find the restless words. */
	TRIAL_WALKS = 10,
};

/* The file is missing, or all zeros, in kernels built or booted without scheduler statistics. */
static bool schedstat_works(void)
{
	AUTO_FREE char *text = file_read_at(AT_FDCWD, "/proc/self/schedstat", NULL);
	struct schedstat own;

	return text && proc_parse_schedstat(text, &own) && own.slices;
}

struct capture *capture_create(long descriptors)
{
	struct capture *capture = XCNEW(struct capture);

	capture->spare_events = MIN(descriptors / 8, MOST_EVENTS);
	capture->spare_files = descriptors - capture->spare_events;
	capture->spare_tripwires = MOST_TRIPWIRES;
	capture->has_schedstat = schedstat_works();
	capture->last_stack_size = FIRST_STACK_SIZE;
	return capture;
}

void capture_destroy(struct capture *capture)
{
	enum capture_outcome outcome;
	struct snapshot snapshot;

	/* With every thread destroyed, this only frees the stops that were under way. */
	capture_release_all(capture);
	capture_collect(capture, &outcome, &snapshot);
	if (capture->stopper)
		stopper_destroy(capture->stopper);
	peeker_destroy(capture->peeker);
	arrfree(capture->queued);
	arrfree(capture->copying);
	windows_deinit(&capture->copy.far);
	windows_deinit(&capture->exact);
	free(capture);
}

struct capture_cost capture_cost(const struct capture *capture)
{
	return capture->cost;
}

struct capture_thread *capture_thread_create(struct capture *capture, struct process *process,
					     pid_t tid, void *owner)
{
	struct capture_thread *thread = XCNEW(struct capture_thread);

	*thread = (struct capture_thread){
		.capture = capture,
		.files = { -1, -1, -1 },
		.process = process,
		.owner = owner,
		.tid = tid,
	};
	return thread;
}

void capture_thread_destroy(struct capture_thread *thread)
{
	capture_cancel(thread);
	request_close_event(thread);
	preempted_close(thread);
	if (thread->stop)
		thread->stop->owner = NULL;
	thread_remove_tripwire(thread);
	task_files_close(thread);
	windows_deinit(&thread->witness.before);
	arrfree(thread->witness.restless);
	free(thread);
}

bool task_file_read(struct capture_thread *thread, enum task_file file, char *text, size_t size)
{
	int *fd = &thread->files[file];

	if (*fd < 0) {
		const char *const names[TASK_FILE_COUNT] = {
			[FILE_ACTIVITY] = thread->capture->has_schedstat ? "schedstat" : "status",
			[FILE_SYSCALL] = "syscall",
			[FILE_STAT] = "stat",
		};
		char path[32];

		snprintf(path, sizeof path, "task/%d/%s", thread->tid, names[file]);
		if ((*fd = openat(thread->process->folder_fd, path, O_RDONLY | O_CLOEXEC)) < 0)
			return false;
		thread->capture->spare_files--;
	}

	ssize_t count = pread(*fd, text, size - 1, 0);
	if (count < 0)
		return false;
	text[count] = '\0';
	return true;
}

static void close_file(struct capture_thread *thread, enum task_file file)
{
	if (thread->files[file] < 0)
		return;
	close(thread->files[file]);
	thread->files[file] = -1;
	thread->capture->spare_files++;
}

void task_files_trim(struct capture_thread *thread, bool idle)
{
	if (idle || thread->capture->spare_files < 0) {
		close_file(thread, FILE_STAT);
		close_file(thread, FILE_SYSCALL);
	}
	if (thread->capture->spare_files < 0)
		close_file(thread, FILE_ACTIVITY);
}

void task_files_close(struct capture_thread *thread)
{
	for (enum task_file file = 0; file < TASK_FILE_COUNT; file++)
		close_file(thread, file);
}

void thread_lay_tripwire(struct capture_thread *thread)
{
	struct capture *capture = thread->capture;

	if (thread->tripwire.page || capture->spare_tripwires <= 0)
		return;

	uint64_t start_ns = monotonic_ns();
	if (start_ns + TRIPWIRE_BURST_NS < capture->next_tripwire_ns)
		return;
	if (tripwire_lay(&thread->tripwire, thread->tid))
		capture->spare_tripwires--;
	else if (errno != ESRCH)
		capture->spare_tripwires = 0;
	capture->next_tripwire_ns = MAX(capture->next_tripwire_ns, start_ns) +
				    (monotonic_ns() - start_ns) * TRIPWIRE_TIME_SHARE;
}

void thread_remove_tripwire(struct capture_thread *thread)
{
	thread->capture->spare_tripwires += thread->tripwire.page != NULL;
	tripwire_remove(&thread->tripwire);
}

size_t thread_stack_size(const struct capture_thread *thread, uint64_t sp)
{
	if (thread->stack_end > sp)
		return MIN(thread->stack_end - sp, PERF_STACK_SIZE);
	return thread->capture->last_stack_size;
}

void thread_copy_far(struct capture_thread *thread)
{
	struct windows *exact = &thread->capture->exact;

	windows_clear(exact);
	windows_plan(exact, thread->witness.before.list);
	windows_fill(exact, &thread->process->target.memory);
}

void thread_begin_snapshot(struct capture_thread *thread, enum snapshot_source source,
			   const uint8_t *top, size_t size, struct snapshot *snapshot)
{
	struct capture *capture = thread->capture;
	struct target *target = &thread->process->target;

	stack_copy_reset(&capture->copy, &target->memory,
			 snapshot->registers.value[target->arch->sp_register], top, size,
			 source == SNAPSHOT_COPIED ? &thread->witness : NULL);
	capture->copy.exact = source == SNAPSHOT_COPIED ? NULL : &capture->exact;
	capture->source = snapshot->source = source;
	capture->hold = HELD_BY_US;
	capture->reads_at_copy = thread->process->reads;
	snapshot->memory = &capture->copy.memory;
	snapshot->arch = target->arch;
	snapshot->tid = thread->tid;
}

void thread_begin_running(struct capture_thread *thread, enum snapshot_source source,
			  const uint8_t *top, size_t size, struct snapshot *snapshot)
{
	snapshot->syscall = (struct syscall){ .number = -1 };
	thread_begin_snapshot(thread, source, top, size, snapshot);
}

/* The kernel's copy ends at a page that was never touched. Once we have read that, it does not. */
static void fill_holes(struct capture *capture)
{
	const struct stack_copy *copy = &capture->copy;
	size_t used = copy->read_end - copy->address;

	if (used > copy->top_size && copy->top_size < PERF_STACK_SIZE)
		copy->source->read(copy->source, copy->address, capture->top,
				   MIN(used, PERF_STACK_SIZE));
}

/* Remembers what the walk read, so that the next snapshot holds it from the start. */
static void learn_from_walk(struct capture_thread *thread, bool confirmed)
{
	struct capture *capture = thread->capture;
	const struct stack_copy *copy = &capture->copy;
	size_t used = copy->read_end - copy->address;

	if (used) {
		/* A walk that was cut short must not shrink what is known of the same stack. */
		if (thread->stack_end - copy->read_end > PERF_STACK_SIZE)
			thread->stack_end = copy->read_end;
		capture->last_stack_size = MIN(used, PERF_STACK_SIZE);
	}
	/* Most sleepers sleep through their walks, and need no windows. */
	if (capture->source == SNAPSHOT_BLOCKED && confirmed && !arrlen(capture->exact.list))
		return;
	windows_clear(&thread->witness.before);
	stack_copy_list_far(copy, &thread->witness.before.list);
	thread->foreseen_walks = arrlen(copy->far.list) ? 0 : thread->foreseen_walks + 1;
}

bool capture_confirm(struct capture_thread *thread)
{
	struct capture *capture = thread->capture;
	/* The look vouched for the first copy already. */
	bool read_no_more = thread->process->reads == capture->reads_at_copy;
	bool confirmed;

	switch (capture->source) {
	case SNAPSHOT_BLOCKED:
		confirmed = read_no_more || capture_is_still(thread);
		task_files_trim(thread, false);
		break;
	case SNAPSHOT_HELD:
		if (capture->hold == HELD_AS_PEEKED)
			confirmed = read_no_more || capture_is_still(thread);
		else if (capture->hold == HELD_AS_SWITCHED)
			confirmed = read_no_more || perf_copy_is_current(&thread->switches);
		else
			confirmed = request_end_hold(thread, read_no_more);
		break;
	default:
		confirmed = !capture->copy.unvouched &&
			    (!arrlen(capture->copy.far.list) || thread->far_walks == TRIAL_WALKS);
		thread->far_walks += !confirmed && thread->far_walks < TRIAL_WALKS;
		fill_holes(capture);
	}
	learn_from_walk(thread, confirmed);
	return confirmed;
}
