/*
 * check_unwind PID [SECONDS]: checks the unwinder against the real registers of a live process.
 *
 * It stops each thread in turn, walks it with every register, and walks it again with only those
 * that /proc shows. Unlike wallprof it disturbs its target, so do not point it at production.
 * Without SECONDS, it lists each thread's frames once, as `eu-stack -q` does.
 */
#include "../tests/unwind/probe.h"

#include "base/clock.h"
#include "base/containers.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_EXAMPLES = 3, TIMED_WALKS = 50, STACK_COPY_SIZE = 64 * 1024, PAUSE_US = 5000 };

struct tally {
	uint64_t samples, truncated;
	uint64_t recovered, unrecovered, wrong;
	uint64_t timed_frames, timed_ns;
};

/* So that a walk is timed without system calls, as in wallprof. */
struct stack_copy {
	struct memory memory;
	uint64_t address;
	size_t size;
	uint8_t bytes[STACK_COPY_SIZE];
};

static size_t read_copy(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	const struct stack_copy *copy = (struct stack_copy *)memory;
	uint64_t offset = address - copy->address;

	if (offset > copy->size || size > copy->size - offset)
		return 0;
	memcpy(buffer, copy->bytes + offset, size);
	return size;
}

static void time_walks(struct probe *probe, struct snapshot snapshot, struct backtrace *trace,
		       struct tally *tally)
{
	struct stack_copy copy;

	copy.memory.read = read_copy;
	copy.address = snapshot.registers.value[snapshot.arch->sp_register];
	copy.size =
		snapshot.memory->read(snapshot.memory, copy.address, copy.bytes, STACK_COPY_SIZE);
	snapshot.memory = &copy.memory;

	uint64_t start_ns = thread_cpu_ns();

	for (int i = 0; i < TIMED_WALKS; i++)
		probe_walk(probe, &snapshot, trace);
	tally->timed_ns += thread_cpu_ns() - start_ns;
	tally->timed_frames += TIMED_WALKS * arrlenu(trace->frames);
}

static void count(uint64_t *counter, const char *what, const struct backtrace *trace)
{
	if (++*counter > MAX_EXAMPLES)
		return;
	fprintf(stderr, "%s:\n", what);
	backtrace_print(trace);
}

static void check_thread(struct probe *probe, pid_t tid, struct tally *tally)
{
	struct snapshot held = probe_snapshot(probe, tid), blocked = probe_as_blocked(&held);
	struct backtrace whole = { 0 }, part = { 0 };

	probe_walk(probe, &held, &whole);
	tally->samples++;
	if (whole.end != UNWIND_COMPLETE) {
		count(&tally->truncated, "truncated", &whole);
	} else {
		uint64_t before = unwinder_counts(probe->unwinder).by_recovered_register;

		probe_walk(probe, &blocked, &part);
		tally->recovered += unwinder_counts(probe->unwinder).by_recovered_register - before;
		if (!backtrace_agrees(&part, &whole) || part.end == UNWIND_BAD_FRAME)
			count(&tally->wrong, "wrong", &part);
		else if (part.end != UNWIND_COMPLETE && held.syscall.number >= 0)
			count(&tally->unrecovered, "needs a stop", &part);
		time_walks(probe, held, &part, tally);
	}
	arrfree(whole.frames);
	arrfree(part.frames);
}

static void list_thread(struct probe *probe, pid_t tid, struct tally *tally)
{
	struct snapshot snapshot = probe_snapshot(probe, tid);
	struct backtrace trace = { 0 };

	(void)tally;
	probe_walk(probe, &snapshot, &trace);
	printf("TID %d:\n", tid);
	for (size_t i = 0; i < arrlenu(trace.frames); i++)
		printf("#%zu 0x%" PRIx64 "\n", i, trace.frames[i].pc);
	arrfree(trace.frames);
}

static void each_thread(struct probe *probe, void (*visit)(struct probe *, pid_t, struct tally *),
			struct tally *tally)
{
	AUTO_ARRAY pid_t *tids = NULL;

	process_list_threads(probe->process, &tids);
	array_for_each(tid, tids) {
		if (probe_hold(*tid))
			visit(probe, *tid, tally);
		probe_release(*tid);
	}
	address_space_confirm(probe->process->target.space);
}

static void check(struct probe *probe, uint64_t duration_ns)
{
	struct tally tally = { 0 };

	for (uint64_t start_ns = monotonic_ns(); monotonic_ns() - start_ns < duration_ns;
	     usleep(PAUSE_US))
		each_thread(probe, check_thread, &tally);
	printf("%" PRIu64 " stacks, %" PRIu64 " truncated\n", tally.samples, tally.truncated);
	printf("%" PRIu64 " frame pointers recovered, %" PRIu64 " stacks wrong, %" PRIu64
	       " in a system call would need a stop\n",
	       tally.recovered, tally.wrong, tally.unrecovered);
	printf("%.0f ns a frame\n", (double)tally.timed_ns / (double)tally.timed_frames);
}

int main(int argc, char **argv)
{
	struct probe probe;

	if (argc != 2 && argc != 3)
		errx(2, "usage: check_unwind PID [SECONDS]");
	probe_open(&probe, atoi(argv[1]));
	if (argc == 2)
		each_thread(&probe, list_thread, NULL);
	else
		check(&probe, (uint64_t)atoi(argv[2]) * NS_PER_S);
	probe_close(&probe);
	return 0;
}
