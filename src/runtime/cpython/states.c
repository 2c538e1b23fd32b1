/* Which thread state belongs to which thread, and what Python calls that thread. */
#include "base/clock.h"
#include "base/containers.h"
#include "python.h"
#include "target/thread_descriptor.h"

#include <elf.h>

enum {
	/* Bounds on lists that may be corrupt, and on records of threads that may be gone. */
	MAX_STATES = 1 << 17,
	MAX_THREADS = 1 << 17,
	/* Searches for threads that may well have no state get a twentieth of the time at most. */
	SCAN_REST_FACTOR = 20,
};

static struct python_thread new_thread(const struct python *python, pid_t tid)
{
	return (struct python_thread){ .key = tid,
				       .inner_tid = target_inner_tid(python->host->target, tid) };
}

struct python_thread *python_thread(struct python *python, pid_t tid)
{
	struct python_thread *known = hmgetp_null(python->threads, tid);
	if (known)
		return known;

	struct python_thread thread = new_thread(python, tid);
	if (hmlen(python->threads) == MAX_THREADS)
		hmfree(python->threads);
	hmputs(python->threads, thread);
	return hmgetp(python->threads, tid);
}

/* A pthread_t points to the thread's descriptor. In musl's, glibc's place for it holds no id. */
static pid_t pthread_tid(const struct python *python, uint64_t pthread)
{
	const struct arch *arch = python->host->target->arch;
	uint64_t tid = python_uint(python, pthread + glibc_tid_offset(arch), sizeof(pid_t));

	if (!is_tid(tid))
		tid = python_uint(python, pthread + musl_tid_offset(arch), sizeof(pid_t));
	return is_tid(tid) ? (pid_t)tid : 0;
}

/* 3.11 records the tid too, but its first releases do not update it after a fork. */
pid_t python_state_inner_tid(const struct python *python, uint64_t state)
{
	const struct python_layout *layout = &python->layout;

	if (layout->minor >= 12)
		return (pid_t)python_uint(python, state + layout->thread.native_thread_id,
					  sizeof(pid_t));
	return pthread_tid(python, python_word(python, state + layout->thread.thread_id));
}

/* The recorded state of a thread, unless its memory has been put to another use since. */
static const struct python_state *recorded_state(struct python *python, pid_t inner_tid)
{
	const struct python_state *state = hmgetp_null(python->states, inner_tid);

	if (state && python_word(python, state->address + TSTATE_INTERP) == state->interpreter &&
	    python_state_inner_tid(python, state->address) == inner_tid)
		return state;
	return NULL;
}

/* A thread has a state in each interpreter it has entered. Returns whether this one is busy. */
static bool record_state(struct python *python, struct python_state state)
{
	const struct python_state *rival = recorded_state(python, state.key);
	bool busy = python_has_frames(python, state.address);

	if (!rival || (busy && !python_has_frames(python, rival->address)))
		hmputs(python->states, state);
	return busy;
}

/*
 * States are listed newest first, so stopping at the wanted thread makes a new one cost little,
 * however many others there are.
 */
static void scan_states(struct python *python, pid_t wanted_tid)
{
	const struct python_layout *layout = &python->layout;
	uint64_t interpreter = python_word(python, python->runtime + layout->runtime.interpreters);
	bool is_first = !python->states;

	for (size_t steps = 0; interpreter && steps++ < MAX_STATES;
	     interpreter = python_word(python, interpreter + layout->interpreter.next)) {
		uint64_t address = python_word(python, interpreter + layout->interpreter.threads);

		for (; address && steps++ < MAX_STATES &&
		       python_word(python, address + TSTATE_INTERP) == interpreter;
		     address = python_word(python, address + TSTATE_NEXT)) {
			struct python_state state = {
				.key = python_state_inner_tid(python, address),
				.address = address,
				.interpreter = interpreter,
			};

			if (record_state(python, state) && state.key == wanted_tid && !is_first)
				return;
		}
	}
}

const struct python_state *python_state_of(struct python *python, pid_t tid, bool expected)
{
	struct python_thread *thread = python_thread(python, tid);
	const struct python_state *state = recorded_state(python, thread->inner_tid);
	uint64_t start_ns = monotonic_ns();

	if (state && python_has_frames(python, state->address))
		return state;
	if (!expected && start_ns < python->next_scan_ns)
		return state;

	/* The tid may have gone to a new thread. */
	if (expected && !state)
		*thread = new_thread(python, tid);
	if (hmlen(python->states) >= MAX_THREADS)
		hmfree(python->states);
	scan_states(python, thread->inner_tid);
	if (!expected)
		python->next_scan_ns = start_ns + SCAN_REST_FACTOR * (monotonic_ns() - start_ns);
	return thread->inner_tid ? recorded_state(python, thread->inner_tid) : NULL;
}

/* The dict `threading._active`, which maps each pthread_t to its Thread. */
static uint64_t find_active_threads(struct python *python, uint64_t interpreter)
{
	if (python->names_interpreter == interpreter &&
	    python_is(python, python->active_threads, python->types.dict))
		return python->active_threads;

	uint64_t modules = python_word(python, interpreter + python->layout.interpreter.modules);
	uint64_t threading = python_dict_get(python, modules, "threading");

	if (!python_is(python, threading, python->types.module))
		return 0;
	python->names_interpreter = interpreter;
	python->active_threads =
		python_dict_get(python, python_field(python, threading, MD_DICT), "_active");
	return python->active_threads;
}

string_id python_thread_name(struct runtime *runtime, pid_t tid)
{
	struct python *python = (struct python *)runtime;
	const struct python_state *state = python_state_of(python, tid, false);

	if (!state)
		return 0;

	uint64_t pthread = python_word(python, state->address + python->layout.thread.thread_id);
	uint64_t thread = python_dict_get_int(
		python, find_active_threads(python, state->interpreter), pthread);
	string_id name =
		thread ? python_string(python, python_attribute(python, thread, "_name")) : 0;
	struct python_thread *known = python_thread(python, tid);

	/* `threading` forgets a thread a moment before it ends. */
	if (name)
		known->name = name;
	return known->name;
}
