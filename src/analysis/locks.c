/*
 * Waits that last to the end of a profile. Each waiter has one edge, to its lock's holder, so
 * following the edges ends in a cycle, at a holder that is gone, or at one that does not wait.
 */
#include "inquiry.h"

#include "analysis/groups.h"
#include "base/clock.h"
#include "base/containers.h"

/* Threads are read at different moments, so a cycle must outlast any handover under contention. */
#define STILL_NS (100 * NS_PER_MS)
/* Longer for waiters that wake, as signals make them do; and for a holder that may yet let go. */
#define LONG_NS (500 * NS_PER_MS)

enum { MIN_WAKING_SAMPLES = 8 }; /* Too many for the same holder to be a coincidence. */

struct waiter {
	struct place place; /* With no wait if the thread does not end in a lasting one. */
	uint64_t first_ns, last_ns;
	uint64_t samples, wakes;
	thread_id holder;
	thread_id first_behind, next_behind; /* Lists of the waiters for each thread. */
	thread_id walk;			     /* The search for cycles that came by first. */
	bool listed;			     /* It is part of a finding. */
	bool in_cycle;			     /* In one that may resolve by itself, */
	bool breaks_cycle;		     /* through this wait. */
};

struct graph {
	struct inquiry *inquiry;
	const struct profile *profile;
	struct waiter *waiters;
	thread_id count;
};

static const struct wait *wait_of(const struct graph *graph, thread_id thread)
{
	return profile_wait(graph->profile, graph->waiters[thread].place.wait);
}

/* These locks' waiters wake on a timer only to wait again. */
static bool retries_forever(const struct wait *wait)
{
	return wait->kind == WAIT_GIL || wait->kind == WAIT_MONITOR;
}

static bool is_lasting(const struct profile_header *header, uint64_t still_ns)
{
	/* A dump has checked that its waiters did not move. A short run is all that there is. */
	return header->is_dump || (still_ns && still_ns >= MIN(STILL_NS, header->duration_ns / 4));
}

static struct waiter last_wait(struct inquiry *inquiry, thread_id thread)
{
	const struct profile *profile = inquiry->profile;
	const struct span *spans = profile->threads[thread].spans;
	struct waiter waiter = { 0 };
	size_t end = profile->threads[thread].folded ? 0 : arrlenu(spans);
	uint64_t moves = 0;

	if (end > 1 && state_is_busy(spans[end - 1].place.state) && spans[end - 1].samples == 1 &&
	    retries_forever(profile_wait(profile, spans[end - 2].place.wait)))
		end--;
	if (!end || !wait_has_holder(profile_wait(profile, spans[end - 1].place.wait)))
		return waiter;

	waiter.place = spans[end - 1].place;
	waiter.last_ns = spans[end - 1].last_ns;
	path_id site = paths_site_of(inquiry->paths, waiter.place.stack);
	for (const struct span *span = spans + end; span-- > spans;) {
		if ((span->place.wait != waiter.place.wait && !state_is_busy(span->place.state)) ||
		    paths_site_of(inquiry->paths, span->place.stack) != site)
			break;
		/* The move that brought it here does not count. */
		waiter.wakes = moves + span->moves - (span->moves > 0);
		if (state_is_busy(span->place.state)) {
			moves += span->samples;
			continue;
		}
		moves += span->moves;
		waiter.first_ns = span->first_ns;
		waiter.samples += span->samples;
	}
	return waiter;
}

/* Whenever so many wakes fell in a time, they left a stretch this long without one. */
static uint64_t certain_stillness(const struct waiter *waiter, uint64_t length_ns, uint64_t wakes)
{
	uint64_t step_ns = (waiter->last_ns - waiter->first_ns) / MAX(waiter->samples - 1, 1);
	uint64_t still_ns = (length_ns - MIN(length_ns, wakes * step_ns)) / (wakes + 1);

	return wakes && still_ns < step_ns ? 0 : still_ns;
}

/* `wakes` counts those of all the threads that must have been waiting at once. */
static bool has_waited(const struct graph *graph, thread_id thread, uint64_t length_ns,
		       uint64_t wakes)
{
	const struct waiter *waiter = &graph->waiters[thread];

	return is_lasting(profile_header_of(graph->profile, thread),
			  certain_stillness(waiter, length_ns, waiter->wakes ? wakes : 0)) ||
	       (waiter->samples >= MIN_WAKING_SAMPLES && length_ns >= LONG_NS);
}

static void graph_init(struct graph *graph, struct inquiry *inquiry)
{
	thread_id count = (thread_id)arrlen(inquiry->profile->threads);
	struct waiter *waiters = xcalloc(count, sizeof(*waiters));

	*graph = (struct graph){ inquiry, inquiry->profile, waiters, count };
	for (thread_id thread = 0; thread < count; thread++) {
		struct waiter *waiter = &waiters[thread];

		*waiter = last_wait(inquiry, thread);
		if (waiter->place.wait &&
		    !has_waited(graph, thread, waiter->last_ns - waiter->first_ns, waiter->wakes))
			waiter->place.wait = 0;
		waiter->holder = holder_of(inquiry, thread, waiter->place.wait);
		waiter->first_behind = waiter->walk = NO_THREAD;
	}
	for (thread_id thread = count; thread--;) {
		if (waiters[thread].holder != NO_THREAD) {
			waiters[thread].next_behind = waiters[waiters[thread].holder].first_behind;
			waiters[waiters[thread].holder].first_behind = thread;
		}
	}
}

/*
 * Any thread of a process may release its file lock, so such an edge holds only if none can run.
 * A new array says so of each process.
 */
static bool *processes_that_can_run(const struct graph *graph)
{
	const struct profile *profile = graph->profile;
	bool *can_run = xcalloc(arrlenu(profile->processes), sizeof(*can_run));

	for (thread_id id = 0; id < graph->count; id++) {
		const struct profile_thread *thread = &profile->threads[id];
		thread_id holder = graph->waiters[id].holder;

		if (arrlen(thread->spans) && !thread->folded &&
		    lasts_to_end(profile_header_of(profile, id), arrlast(thread->spans).last_ns) &&
		    (holder == NO_THREAD || !graph->waiters[holder].place.wait ||
		     wait_of(graph, id)->timed))
			can_run[thread->process] = true;
	}
	return can_run;
}

static bool may_resolve(const struct graph *graph, thread_id thread, const bool *can_run)
{
	const struct wait *wait = wait_of(graph, thread);
	const struct profile_thread *holder =
		&graph->profile->threads[graph->waiters[thread].holder];

	return (wait->timed && !retries_forever(wait)) ||
	       (wait->owner == OWNER_PROCESS && can_run[holder->process]);
}

static void account_for(struct graph *graph, struct finding *finding, thread_id thread)
{
	graph->waiters[thread].listed = true;
	arrput(finding->threads, ((struct sighting){ thread, graph->waiters[thread].place }));
}

static void add_cycle(struct graph *graph, thread_id member, const bool *can_run)
{
	AUTO_ARRAY thread_id *cycle = NULL;
	uint64_t first_ns = 0, last_ns = UINT64_MAX, wakes = 0;

	do {
		arrput(cycle, member);
		graph->waiters[member].in_cycle = true;
		first_ns = MAX(first_ns, graph->waiters[member].first_ns);
		last_ns = MIN(last_ns, graph->waiters[member].last_ns);
		wakes += graph->waiters[member].wakes;
		member = graph->waiters[member].holder;
	} while (member != cycle[0]);

	uint64_t length_ns = last_ns - MIN(first_ns, last_ns);

	threads_sort(graph->profile, cycle);
	array_for_each(thread, cycle) {
		if (may_resolve(graph, *thread, can_run) ||
		    !has_waited(graph, *thread, length_ns, wakes)) {
			graph->waiters[*thread].breaks_cycle = true;
			return;
		}
	}

	struct finding finding = { FINDING_DEADLOCK, .start_ns = first_ns, .length_ns = length_ns,
				   .ongoing = true };
	member = cycle[0];
	do {
		account_for(graph, &finding, member);
		member = graph->waiters[member].holder;
	} while (member != cycle[0]);
	arrput(graph->inquiry->list, finding);
}

static void find_cycles(struct graph *graph)
{
	AUTO_FREE bool *can_run = processes_that_can_run(graph);

	for (thread_id start = 0; start < graph->count; start++) {
		thread_id at = start;

		for (; at != NO_THREAD && graph->waiters[at].walk == NO_THREAD;
		     at = graph->waiters[at].holder)
			graph->waiters[at].walk = start;
		if (at != NO_THREAD && graph->waiters[at].walk == start)
			add_cycle(graph, at, can_run);
	}
}

static void add_waiters_for(struct graph *graph, struct finding *finding, thread_id holder)
{
	for (thread_id thread = graph->waiters[holder].first_behind; thread != NO_THREAD;
	     thread = graph->waiters[thread].next_behind) {
		if (!graph->waiters[thread].listed) {
			graph->waiters[thread].listed = true;
			arrput(finding->behind, thread);
		}
	}
}

static void add_those_behind(struct graph *graph, struct finding *finding)
{
	for (size_t i = 0; i < arrlenu(finding->threads); i++)
		add_waiters_for(graph, finding, finding->threads[i].thread);
	for (size_t i = 0; i < arrlenu(finding->behind); i++)
		add_waiters_for(graph, finding, finding->behind[i]);
	threads_sort(graph->profile, finding->behind);
}

/* Whether its wait is worth a finding. To join is no fault. */
static bool is_stuck(const struct graph *graph, thread_id thread)
{
	const struct waiter *waiter = &graph->waiters[thread];
	const struct wait *wait = wait_of(graph, thread);
	const struct profile_header *header = profile_header_of(graph->profile, thread);

	if (!waiter->place.wait || wait->kind == WAIT_JOIN)
		return false;
	return wait->owner == OWNER_EXITED ||
	       (!header->is_dump && (!waiter->wakes || retries_forever(wait)) &&
		waiter->last_ns - waiter->first_ns >= LONG_NS);
}

/* Whether a thread is stuck at the head of its queue of holders. */
static bool heads_chain(const struct graph *graph, thread_id thread)
{
	const struct waiter *waiter = &graph->waiters[thread];

	return !waiter->listed && is_stuck(graph, thread) &&
	       (waiter->holder == NO_THREAD || waiter->breaks_cycle ||
		!is_stuck(graph, waiter->holder));
}

struct lock_entry {
	struct lock_key {
		uint64_t address;
		uint32_t recording;
		string_id object;
		pid_t owner_pid, owner_tid;
	} key;
	size_t value; /* Its finding. */
};

static void add_head(struct graph *graph, struct lock_entry **locks, thread_id thread)
{
	struct inquiry *inquiry = graph->inquiry;
	const struct waiter *waiter = &graph->waiters[thread];
	const struct wait *wait = wait_of(graph, thread);
	struct lock_key key = { wait->address, recording_of(graph->profile, thread), wait->object,
				wait->owner_pid, wait->owner_tid };

	if (hmgeti(*locks, key) < 0) {
		hmput(*locks, key, arrlenu(inquiry->list));
		arrput(inquiry->list,
		       ((struct finding){ wait->owner == OWNER_EXITED ? FINDING_ABANDONED
								      : FINDING_BLOCKED,
					  .ongoing = true }));
	}

	struct finding *finding = &inquiry->list[hmget(*locks, key)];
	if (finding->threads && waiter->first_ns >= finding->start_ns) {
		graph->waiters[thread].listed = true;
		arrput(finding->behind, thread);
		return;
	}
	if (finding->threads)
		arrput(finding->behind, arrpop(finding->threads).thread);
	account_for(graph, finding, thread);
	finding->start_ns = waiter->first_ns;
	finding->length_ns = waiter->last_ns - waiter->first_ns;
}

static void find_chains(struct graph *graph)
{
	struct inquiry *inquiry = graph->inquiry;
	struct lock_entry *locks = NULL;

	for (thread_id thread = 0; thread < graph->count; thread++)
		if (heads_chain(graph, thread))
			add_head(graph, &locks, thread);
	for (ptrdiff_t i = 0; i < hmlen(locks); i++) {
		struct finding *finding = &inquiry->list[locks[i].value];
		struct sighting head = finding->threads[0];
		struct sighting holder = holder_meanwhile(inquiry, head.thread, head.place.wait);

		/* In a cycle that may resolve, the holder is behind its own waiter too. */
		if (graph->waiters[head.thread].in_cycle)
			graph->waiters[graph->waiters[head.thread].holder].listed = true;
		add_those_behind(graph, finding);
		if (holder.thread != NO_THREAD)
			arrput(finding->threads, holder);
	}
	hmfree(locks);
}

void find_lasting_waits(struct inquiry *inquiry)
{
	struct graph graph;

	graph_init(&graph, inquiry);
	find_cycles(&graph);
	array_for_each(finding, inquiry->list)
		add_those_behind(&graph, finding);
	for (thread_id thread = 0; thread < graph.count; thread++)
		inquiry->deadlocked[thread] = graph.waiters[thread].listed;
	/* To a hang detector, every other long wait is a stall. */
	if (!inquiry->profile->header.stall_ns)
		find_chains(&graph);
	free(graph.waiters);
}
