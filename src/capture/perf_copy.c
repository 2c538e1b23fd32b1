#include "perf_copy.h"

#include "base/containers.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

enum {
	RING_SIZE = 64 * 1024,
	PERIOD_NS = 1, /* The kernel rounds it up to 10 µs, except for a new event's first shot. */
};

static size_t mapping_size(void)
{
	return (size_t)getpagesize() + RING_SIZE;
}

bool perf_copy_open(struct perf_copy *event, pid_t tid, const struct arch *arch,
		    enum perf_trigger trigger)
{
	/*
	 * Kernel time is not excluded, though that needs more rights: an event that fired only in
	 * user code would give a system call's share to whatever follows it.
	 */
	struct perf_event_attr attributes = {
		.size = sizeof attributes,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = PERIOD_NS,
		.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = arch->perf_register_mask,
		.sample_stack_user = PERF_STACK_SIZE,
		.disabled = true,
		.wakeup_events = 1,
	};
	int protection = PROT_READ | PROT_WRITE;

	if (trigger == PERF_ON_SWITCH) {
		attributes.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		attributes.sample_period = 1;
		attributes.sample_type |= PERF_SAMPLE_TIME | PERF_SAMPLE_READ;
		attributes.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
		attributes.use_clockid = attributes.write_backward = true;
		attributes.clockid = CLOCK_MONOTONIC;
		attributes.disabled = false;
		attributes.wakeup_events = 0;
		/* The kernel overwrites a ring that we cannot write to. */
		protection = PROT_READ;
	}

	int fd = (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return false;

	void *ring = mmap(NULL, mapping_size(), protection, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED) {
		close(fd);
		return false;
	}
	*event = (struct perf_copy){ .ring = ring, .fd = fd };
	return true;
}

void perf_copy_close(struct perf_copy *event)
{
	if (!event->ring)
		return;
	munmap(event->ring, mapping_size());
	close(event->fd);
	*event = (struct perf_copy){ 0 };
}

static uint64_t ring_head(const struct perf_copy *event)
{
	return __atomic_load_n(&event->ring->data_head, __ATOMIC_ACQUIRE);
}

bool perf_copy_has_fired(const struct perf_copy *event)
{
	return ring_head(event) != event->ring->data_tail;
}

static void empty_ring(struct perf_copy *event)
{
	__atomic_store_n(&event->ring->data_tail, ring_head(event), __ATOMIC_RELEASE);
	event->armed = false;
}

bool perf_copy_arm(struct perf_copy *event)
{
	if (perf_copy_has_fired(event))
		empty_ring(event);
	/* The kernel disables a spent event just after its copy shows, which would undo this. */
	if (!event->armed)
		event->armed = !ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0) &&
			       !ioctl(event->fd, PERF_EVENT_IOC_REFRESH, 1);
	return event->armed;
}

/* Reads at `*position`, around the ring's end if need be, and moves on. */
static void ring_read(const struct perf_copy *event, uint64_t *position, void *buffer, size_t size)
{
	const uint8_t *data = (const uint8_t *)event->ring + getpagesize();
	size_t offset = *position % RING_SIZE, first = MIN(size, RING_SIZE - offset);

	memcpy(mempcpy(buffer, data + offset, first), data, size - first);
	*position += size;
}

static uint64_t ring_read_word(const struct perf_copy *event, uint64_t *position)
{
	uint64_t word;

	ring_read(event, position, &word, sizeof word);
	return word;
}

static void read_sample(const struct perf_copy *event, uint64_t position, const struct arch *arch,
			struct perf_sample *sample)
{
	uint64_t values[64];

	*sample->registers = (struct registers){ 0 };
	sample->stack_size = 0;
	if (ring_read_word(event, &position) == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	ring_read(event, &position, values,
		  sizeof *values * (size_t)__builtin_popcountll(arch->perf_register_mask));
	arch->from_perf(values, sample->registers);
	if (!sample->stack)
		return;

	/* The room for the stack, then the stack, then how much of the room it fills. */
	uint64_t room = ring_read_word(event, &position), after = position + room;
	uint64_t filled = room ? ring_read_word(event, &after) : 0;
	sample->stack_size = MIN(filled, PERF_STACK_SIZE);
	ring_read(event, &position, sample->stack, sample->stack_size);
}

bool perf_copy_take(struct perf_copy *event, const struct arch *arch, struct perf_sample *sample)
{
	bool found = false;

	/* Notices of throttling and of lost records may come first. */
	for (uint64_t record = event->ring->data_tail; !found && record < ring_head(event);) {
		struct perf_event_header header;
		uint64_t position = record;

		ring_read(event, &position, &header, sizeof header);
		if ((found = header.type == PERF_RECORD_SAMPLE))
			read_sample(event, position, arch, sample);
		record += header.size;
	}
	empty_ring(event);
	return found;
}

/* The page says how long the thread had run when it last got a CPU; a copy, when it lost one. */
bool perf_copy_is_current(const struct perf_copy *event)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return __atomic_load_n(&event->ring->time_running, __ATOMIC_ACQUIRE) < event->ran_ns &&
	       ring_head(event) == event->head;
}

bool perf_copy_read_latest(struct perf_copy *event, const struct arch *arch,
			   struct perf_sample *sample)
{
	struct {
		struct perf_event_header header;
		uint64_t time_ns, switches, ran_ns;
	} start;
	uint64_t position = event->head = ring_head(event);

	ring_read(event, &position, &start, sizeof start);
	event->ran_ns = start.ran_ns;
	if (start.header.type != PERF_RECORD_SAMPLE || !perf_copy_is_current(event))
		return false;
	sample->time_ns = start.time_ns;
	read_sample(event, position, arch, sample);
	return perf_copy_is_current(event);
}
