/* From a wait to the thread that holds the lock, and to what that thread was doing. */
#include "inquiry.h"

#include "base/containers.h"

/* Enough of the newest spans to tell where a holder spends its time, however many locks it has. */
enum { HOLDER_SPANS = 4096 };

/* An id may be used again: the later thread has it, and a process goes by its main thread. */
static void claim(struct inquiry *inquiry, pid_t id, thread_id thread, bool preferred)
{
	const struct profile_thread *threads = inquiry->profile->threads;
	struct task_key key = { recording_of(inquiry->profile, thread), id };
	const struct task_entry *known = hmgetp_null(inquiry->tasks, key);

	if (!known || (preferred && arrlast(threads[thread].spans).last_ns >=
					    arrlast(threads[known->value].spans).last_ns))
		hmput(inquiry->tasks, key, thread);
}

void index_tasks(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->profile;

	for (thread_id id = 0; id < arrlenu(profile->threads); id++) {
		const struct profile_thread *thread = &profile->threads[id];

		if (!arrlen(thread->spans) || thread->folded)
			continue;

		pid_t pid = profile->processes[thread->process].pid;
		claim(inquiry, thread->tid, id, true);
		if (pid > 0)
			claim(inquiry, -pid, id, thread->tid == pid);
	}
}

thread_id holder_of(struct inquiry *inquiry, thread_id waiter, wait_id id)
{
	const struct wait *wait = profile_wait(inquiry->profile, id);
	pid_t owner = wait->owner == OWNER_THREAD    ? wait->owner_tid
		      : wait->owner == OWNER_PROCESS ? wait->owner_pid
						     : 0;

	if (owner <= 0)
		return NO_THREAD;

	struct task_key key = { recording_of(inquiry->profile, waiter),
				wait->owner == OWNER_THREAD ? owner : -owner };
	const struct task_entry *task = hmgetp_null(inquiry->tasks, key);
	return task ? task->value : NO_THREAD;
}

/* Adds the holder's spans before `*end` that overlap `wait`, and moves `*end` back past them. */
static void add_overlaps(struct visit **visits, const struct span *held, size_t *end,
			 const struct span *wait, uint64_t interval_ns)
{
	/* The two were sampled at different moments of each round. */
	uint64_t from_ns = wait->first_ns - MIN(wait->first_ns, interval_ns / 4);
	uint64_t to_ns = wait->last_ns + interval_ns / 4;

	for (; *end && arrlenu(held) - *end < HOLDER_SPANS; --*end) {
		const struct span *span = &held[*end - 1];

		if (span->first_ns <= to_ns && span->last_ns >= from_ns) {
			uint64_t overlap_ns =
				MIN(span->last_ns, to_ns) - MAX(span->first_ns, from_ns);

			visits_add(visits, span->place,
				   MIN(span->samples, 1 + overlap_ns / MAX(interval_ns, 1)), 0);
		}
		if (span->first_ns < from_ns)
			break;
	}
}

struct sighting holder_meanwhile(struct inquiry *inquiry, thread_id waiter, wait_id wait)
{
	const struct profile *profile = inquiry->profile;
	struct sighting holder = { .thread = holder_of(inquiry, waiter, wait) };

	if (holder.thread == NO_THREAD)
		return holder;

	const struct profile_header *header = profile_header_of(profile, waiter);
	const struct span *waits = profile->threads[waiter].spans;
	const struct span *held = profile->threads[holder.thread].spans;
	struct visit *visits = NULL;
	size_t end = arrlenu(held);

	if (arrlen(held) == 1) {
		holder.place = held[0].place;
		return holder;
	}
	for (size_t i = arrlenu(waits); i-- && arrlenu(waits) - i <= HOLDER_SPANS;)
		if (waits[i].place.wait == wait)
			add_overlaps(&visits, held, &end, &waits[i], mean_round_ns(header));
	if (hmlen(visits))
		holder.place = visits_typical(inquiry->paths, visits);
	else
		holder.thread = NO_THREAD;
	hmfree(visits);
	return holder;
}
