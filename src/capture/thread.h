/* The state that looks and requests share. */
#pragma once

#include "capture/capture.h"
#include "peek.h"
#include "perf_copy.h"
#include "stack_copy.h"
#include "stopper.h"
#include "tripwire.h"

enum task_file { FILE_ACTIVITY, FILE_SYSCALL, FILE_STAT, TASK_FILE_COUNT };

struct capture {
	/* How many more descriptors may be kept open. Past that, each use opens its file anew. */
	long spare_files, spare_events;
	long spare_tripwires;
	uint64_t next_tripwire_ns;
	const struct process *awake; /* One that was neither stopped nor frozen, */
	uint64_t awake_ns;	     /* at this time. */
	bool has_schedstat;
	bool perf_refused, ever_copied, ever_held;

	struct peeker *peeker; /* Tried once some thread switches too often for perf events. */
	bool tried_peeker;
	struct peek peek;   /* Of the thread that is being looked at. */
	bool peek_is_fresh; /* It was taken in this look, and has yet to be used. */
	bool look_peeked;   /* The look's answer came from it. */

	struct capture_thread **copying; /* Those whose perf event is awaited. */
	struct stopper *stopper;	 /* Started on first need. */
	struct stop **queued;		 /* Until it has room for them. */
	size_t stops_under_way, stops_awaited;
	struct capture_cost cost;

	/* The one snapshot that is being walked. */
	struct stack_copy copy;
	enum snapshot_source source;
	enum { HELD_BY_US, HELD_AS_SWITCHED, HELD_AS_PEEKED } hold; /* Why it stands still. */
	uint64_t reads_at_copy;
	struct windows exact; /* Copied along with `top`, from a thread that had no CPU. */
	uint8_t top[PERF_STACK_SIZE];
	size_t last_stack_size; /* A guess for a thread that has no history. */
	char syscall_text[SYSCALL_TEXT_SIZE];
};

/* Where a thread was blocked. */
struct resting_place {
	struct syscall call;
	uint64_t sp, pc;
};

struct capture_thread {
	/* All that a look at an unmoved thread touches. */
	struct capture *capture;
	struct tripwire tripwire;
	struct stop *stop;		     /* Under way. */
	int files[TASK_FILE_COUNT];	     /* -1 while closed. */
	uint32_t unmoved_looks, moved_looks; /* In a row. */
	uint32_t calm_looks; /* Since it was last found to switch too often for a tripwire. */
	bool resting;	     /* The last look found it blocked. */
	bool queued;	     /* Its peek found it waiting for a CPU. */
	bool state_assumed;
	bool disturbed; /* We woke it, by a stop, and it should be back at `place` by now. */
	bool copying;	/* Its timer's copy is awaited. */
	struct schedstat activity;

	uint64_t activity_ns; /* When that was last taken in. */
	struct process *process;
	void *owner;
	pid_t tid;
	enum thread_state state;
	struct resting_place place;
	uint64_t stack_end; /* Of its last walk: how far the next copy should reach. */

	/* Rung 3. */
	struct perf_copy event, switches;
	uint64_t switches_ns;	/* While it is closed: when to try again. */
	struct witness witness; /* Its windows are those that the last walk needed. */
	unsigned far_walks;	/* How many walks the witness has seen, up to a few. */
	uint64_t preempted_ns;	/* When it lost its CPU, if the last look found it without one. */
	bool hung_up, waits_long;
	bool waits_much; /* For a CPU, as a share of the time in which it wants one. */
	struct task_address address;
	bool lacked_link; /* A walk of it, asleep, has needed more registers than /proc gives. */

	/* Rung 4. */
	bool stop_awaited, stop_answered, stop_refused, ever_stopped;
	bool cut_short;	      /* A stop has cost it a short count, or an EINTR. */
	uint64_t delicate_ns; /* When it last left a call that a stop would have failed for good. */
	unsigned lapsed_holds;
	uint64_t foreseen_walks; /* In a row, that opened no far window of their own. */
	struct syscall transfer; /* The last one that it was seen in, */
	uint64_t transfer_ns;	 /* and when. */
};

/* Reads a small file of the thread's into `text`, with a NUL. On failure errno says why. */
bool task_file_read(struct capture_thread *thread, enum task_file file, char *text, size_t size);

/* Closes what the budget has no room for; with `idle`, all that an idle thread does not need. */
void task_files_trim(struct capture_thread *thread, bool idle);
void task_files_close(struct capture_thread *thread);

/* How much of a stack that starts at `sp` is worth copying at once. */
size_t thread_stack_size(const struct capture_thread *thread, uint64_t sp);

/* Copies the far windows of its last walk, so that the next need not outrun the thread. */
void thread_copy_far(struct capture_thread *thread);

/* Makes the stack in `top` the snapshot that is being walked. */
void thread_begin_snapshot(struct capture_thread *thread, enum snapshot_source source,
			   const uint8_t *top, size_t size, struct snapshot *snapshot);

/* The same for a thread that was caught running, whose system call is not known. */
void thread_begin_running(struct capture_thread *thread, enum snapshot_source source,
			  const uint8_t *top, size_t size, struct snapshot *snapshot);

/* A perf event's work at each switch is a trifle only if switches are this far apart. */
enum { TRIPWIRE_CYCLE_NS = 2000 * 1000, COPY_CYCLE_NS = 4000 * 1000 };

static inline bool switches_too_often(uint64_t slices, uint64_t elapsed_ns, uint64_t cycle_ns)
{
	enum { FEW_SWITCHES = 3 };

	return slices > FEW_SWITCHES && slices * cycle_ns > elapsed_ns;
}

void thread_lay_tripwire(struct capture_thread *thread);
void thread_remove_tripwire(struct capture_thread *thread);

void request_close_event(struct capture_thread *thread);

/* Lets a stopped thread go after its walk. False if it had gone before the walk's last read. */
bool request_end_hold(struct capture_thread *thread, bool read_no_more);

/* Takes in how often it got a CPU since the last look, and how long it waited for one. */
void preempted_observe(struct capture_thread *thread, uint64_t slices, uint64_t waited_ns);
bool preempted_still(struct capture_thread *thread);
bool preempted_read(struct capture_thread *thread, struct glance *glance);

/* Takes in that a sleeper's walk needs a register, and whether a stop can get it. */
void preempted_want_registers(struct capture_thread *thread, bool may_stop);

/* Every register of a thread that sleeps at `place`, if it was copied as it left its CPU. */
bool preempted_registers(struct capture_thread *thread, const struct resting_place *place,
			 struct registers *registers);
void preempted_close(struct capture_thread *thread);
