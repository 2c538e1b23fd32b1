/*
 * What was sampled, as tables of integers. Every report is drawn from this alone, whether it was
 * just sampled or read from a recording.
 *
 * Tables are stb_ds containers, indexed by id. Read them freely; add to them through the functions.
 * Entry 0 of strings, binaries, frames, stacks and waits means "none". Pointers into a table last
 * until it next grows. A frame or stack that no span leads to is not part of the result.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef uint32_t string_id;
typedef uint32_t binary_id;
typedef uint32_t frame_id;
typedef uint32_t stack_id;
typedef uint32_t wait_id;
typedef uint32_t process_id; /* An index, not a PID. */
typedef uint32_t thread_id;  /* An index, not a TID. */

struct profile_binary {
	string_id path;
	string_id build_id; /* Lower-case hex; empty if it has none. */
	bool lacks_symbols; /* A sampled address in it has no name. */
};

enum frame_kind {
	FRAME_NATIVE,
	FRAME_KERNEL,
	FRAME_JAVA,
	FRAME_PYTHON,
	FRAME_JS,
	FRAME_JIT,	 /* Named by a perf map or jitdump. */
	FRAME_TRUNCATED, /* A root that stands for missing callers: "[truncated: REASON]". */
};

/* One function activation. A frame has several where code was inlined. */
struct frame_line {
	string_id function;
	string_id file; /* Empty without --lines. */
	uint32_t line;	/* 0 without --lines. */
};

struct frame_key {
	uint64_t file_vaddr; /* With a binary: inside the instruction, so return address - 1. */
	binary_id binary;
	uint32_t kind;		 /* enum frame_kind */
	struct frame_line given; /* Without a binary: the name that it came with. */
	uint32_t zero;		 /* In place of padding. */
};

struct frame {
	struct frame_key key;
	uint32_t first_line; /* Index into `lines`, where the outermost function comes first. */
	uint32_t line_count; /* 0 until the frame is named. */
	bool anonymous;	     /* Named "binary+0xoffset", for want of a symbol. */
};

struct stack_key {
	stack_id caller; /* Always less than this stack's own id; 0 at a root. */
	frame_id frame;
};

struct stack {
	struct stack_key key;
	stack_id last_callee; /* Of `profile_intern_call`, which tries it first. */
};

enum thread_state {
	STATE_RUNNING,
	STATE_RUNNABLE, /* Waiting for a CPU. */
	STATE_SLEEPING,
	STATE_UNINTERRUPTIBLE,
	STATE_STOPPED,
	STATE_COUNT,
};

enum wait_kind {
	WAIT_OTHER, /* Only the system call is known. */
	WAIT_FILE,
	WAIT_SOCKET,
	WAIT_ACCEPT,
	WAIT_PIPE,
	WAIT_POLL, /* poll, select or epoll; the object lists the descriptors inside. */
	WAIT_CHILD,
	WAIT_TIMER,
	WAIT_SIGNAL,
	WAIT_FUTEX, /* One of no recognised kind. */
	WAIT_CONDITION,
	WAIT_SEMAPHORE,
	WAIT_MUTEX,
	WAIT_RWLOCK,
	WAIT_JOIN,
	WAIT_FILE_LOCK,
	WAIT_MONITOR, /* Java's `synchronized`. */
	WAIT_GIL,
	WAIT_KIND_COUNT,
};

enum wait_owner {
	OWNER_NONE,	  /* Not a lock. */
	OWNER_UNRECORDED, /* A lock that does not say who holds it, or that is changing hands. */
	OWNER_READERS,	  /* A rwlock held for reading. */
	OWNER_THREAD,	  /* owner_pid and owner_tid. */
	OWNER_PROCESS,	  /* owner_pid alone, as with file locks. */
	OWNER_EXITED,	  /* owner_tid, which no longer exists. */
};

/* What a blocked thread waits for. It is its own key, so it has no padding. */
struct wait {
	uint64_t address; /* Of the lock or futex, in the waiter's process; else 0. */
	uint32_t kind;	  /* enum wait_kind */
	string_id syscall;
	string_id object; /* "/srv/db/4.log", "tcp 127.0.0.1:5432", a lock's symbol; or empty. */
	uint32_t owner;	  /* enum wait_owner */
	pid_t owner_pid;  /* Both as wallprof's PID namespace numbers them. */
	pid_t owner_tid;
	string_id owner_name; /* So that a holder outside the profile can be named. */
	uint32_t timed;	      /* 1 if the wait gives up by itself. */
};

/* Where a sample found a thread. */
struct place {
	stack_id stack;
	wait_id wait;
	uint32_t state; /* enum thread_state */
};

/* Samples of one thread at one place. Times count from the start of the profile. */
struct span {
	uint64_t first_ns, last_ns; /* Of its first and last sample; in a merged window, bounds. */
	struct place place;
	uint32_t samples;
	uint32_t moves; /* How many of them found that the thread had run since the one before. */
};

struct profile_process {
	pid_t pid;
	pid_t parent_pid;
	string_id name;
	string_id title;	     /* argv[0], cut before any word that starts with a dash. */
	uint32_t unsampled_children; /* Child processes that were left out. */
	bool ended;		     /* Set when it is retired; not part of a recording. */
	uint32_t recording;	     /* Index into `recordings`, if there are any. */
};

struct profile_thread {
	process_id process;
	pid_t tid;
	string_id name;
	uint32_t folded;    /* If not 0, it stands for this many threads that have ended. */
	struct span *spans; /* By first_ns. They overlap only if `folded` or `resolution_ns`. */
};

struct profile_header {
	uint64_t start_unix_ns;
	uint64_t duration_ns;
	uint64_t rounds;	/* A thread that was there throughout has this many samples. */
	uint64_t interval_ns;	/* The mean that was asked for; 0 is flat out. */
	uint64_t resolution_ns; /* Order is lost within windows this long; 0 if it is exact. */
	uint64_t stall_ns; /* The limit of --on-stall, by which stalls are then judged; or 0. */
	uint64_t stops;	   /* How often a thread was stopped. */
	uint64_t stopped_threads;
	uint64_t longest_pause_ns;
	string_id kernel;
	string_id version; /* Of the wallprof that sampled. */
	bool is_dump;	   /* One round, from `wallprof dump`. */
	bool is_imported;  /* Another tool's: no times, states or waits, and `rounds` may be 0. */
};

struct string_entry {
	char *key;
};

struct wait_entry {
	struct wait key;
};

/* What keeps a long run's memory flat. It is no part of the result. */
struct profile_upkeep {
	size_t compacted_spans;	  /* How many were left by the last compaction. */
	thread_id *ended_threads; /* Retired, but not yet folded. */
	thread_id *free_threads;
	process_id *free_processes;
	uint64_t folded_threads, ended_processes;
};

struct profile {
	struct profile_header header;
	struct profile_header *recordings; /* Of each, if `header` sums up several. */
	string_id *notes;		   /* Lines for the reader: "unknown Python version". */
	struct string_entry *strings;
	struct profile_binary *binaries;
	struct frame *frames;
	struct frame_line *lines;
	struct stack *stacks;
	struct wait_entry *waits;
	struct profile_process *processes;
	struct profile_thread *threads;
	size_t span_count; /* Over all threads. */
	struct profile_upkeep upkeep;
	bool shares_threads; /* In a view whose filter lets everything pass. */
};

void profile_init(struct profile *profile);
void profile_deinit(struct profile *profile);

/* Interning escapes (base/text.h), so every string in a profile is safe to print. */
string_id profile_intern_bytes(struct profile *profile, const char *bytes, size_t size);
string_id profile_intern(struct profile *profile, const char *text);

/* The text lasts as long as the profile. */
static inline const char *profile_string(const struct profile *profile, string_id id)
{
	return profile->strings[id].key;
}

/* Adds a note, unless the same one is there. */
void profile_note(struct profile *profile, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

binary_id profile_add_binary(struct profile *profile, const char *path, const char *build_id);

/* A frame that is an address in a binary, to be named later. */
frame_id profile_intern_address(struct profile *profile, binary_id binary, uint64_t file_vaddr);

/* A frame that comes with its name. */
frame_id profile_intern_named(struct profile *profile, enum frame_kind kind,
			      struct frame_line line);

/* The root "[truncated: REASON]". */
frame_id profile_intern_truncation(struct profile *profile, const char *reason);

/* Gives a frame its functions, outermost first, in place of any that it had. */
void profile_name_frame(struct profile *profile, frame_id frame, const struct frame_line *lines,
			uint32_t count);

stack_id profile_intern_stack(struct profile *profile, stack_id caller, frame_id frame);

/* The same for a frame at an address, and quick if this caller led there last time too. */
stack_id profile_intern_call(struct profile *profile, stack_id caller, binary_id binary,
			     uint64_t file_vaddr);

wait_id profile_intern_wait(struct profile *profile, const struct wait *wait);
process_id profile_add_process(struct profile *profile, struct profile_process process);
thread_id profile_add_thread(struct profile *profile, process_id process, pid_t tid,
			     string_id name);

/*
 * Says that a thread or process has ended and has all its samples; retire a process after its
 * threads. Its id may be given out again. When many have ended, the shortest-lived are folded into
 * one thread for each process and pool. A slot that is free has no spans, or no threads with spans.
 */
void profile_retire_thread(struct profile *profile, thread_id thread);
void profile_retire_process(struct profile *profile, process_id process);

/* `profile_intern`, but once thousands of threads have been folded, a new name is its pool's. */
string_id profile_intern_thread_name(struct profile *profile, const char *name);

/* Appends samples to a thread, extending its last span if that is at the same place. */
void profile_add_span(struct profile *profile, thread_id thread, struct span span);

/* How many samples a thread has, over all its spans. */
uint64_t thread_samples(const struct profile_thread *thread);

/* A new string with `*` for each number in a thread's name, which makes it its pool's name. */
char *pool_name(const char *name);

/* "running", "runnable", "sleeping", "uninterruptible" or "stopped". */
const char *thread_state_name(enum thread_state state);

/* "file", "mutex" and so on. These words are stored in recordings. */
const char *wait_kind_name(enum wait_kind kind);

static inline bool place_equal(struct place a, struct place b)
{
	return a.stack == b.stack && a.wait == b.wait && a.state == b.state;
}

/* Whether a thread in this state has a CPU or wants one. */
static inline bool state_is_busy(uint32_t state)
{
	return state == STATE_RUNNING || state == STATE_RUNNABLE;
}

static inline const struct wait *profile_wait(const struct profile *profile, wait_id id)
{
	return &profile->waits[id].key;
}

/* Whether it says who holds the lock, or who did before it exited. */
static inline bool wait_has_holder(const struct wait *wait)
{
	return wait->owner == OWNER_THREAD || wait->owner == OWNER_PROCESS ||
	       wait->owner == OWNER_EXITED;
}

/* The mean time between the rounds that were taken; 0 if there were none. */
static inline uint64_t mean_round_ns(const struct profile_header *header)
{
	return header->rounds ? header->duration_ns / header->rounds : 0;
}

/* The header that a thread's times and counts go with. */
static inline const struct profile_header *profile_header_of(const struct profile *profile,
							     thread_id thread)
{
	const struct profile_process *process =
		&profile->processes[profile->threads[thread].process];

	return profile->recordings ? &profile->recordings[process->recording] : &profile->header;
}
