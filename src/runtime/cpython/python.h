/*
 * One CPython inside a target. Addresses are the target's, and a read that fails gives 0, so
 * pointers can be followed first and the object at their end checked by its type.
 */
#pragma once

#include "../script.h"
#include "layout.h"

/* One activation of a Python function. */
struct python_frame {
	uint64_t address, code;
	uint64_t instruction; /* An index up to 3.10, then a pointer. */
	uint64_t anchor;      /* From 3.11, an address inside the native frame that runs it. */
	ptrdiff_t native;     /* That frame's index in the trace. */
	frame_id name;
};

enum chain_end { CHAIN_COMPLETE, CHAIN_BROKEN, CHAIN_TOO_DEEP };

/* A PyThreadState, and whose it was when it was found. */
struct python_state {
	pid_t key; /* The inner tid. */
	uint64_t address, interpreter;
};

/* What is kept for each thread that was asked about. */
struct python_thread {
	pid_t key; /* The tid. */
	pid_t inner_tid;
	string_id name;	   /* As last read. */
	uint64_t position; /* A hash of where it was last seen running. */
	uint32_t calm;	   /* How many samples in a row have found it there. */
};

enum role { ROLE_NAMELESS, ROLE_PLUMBING, ROLE_SHOWN };

struct plumbing_entry {
	uint64_t key; /* A file_vaddr. */
	enum role value;
};

/* A program that compiles code for ever must not fill our memory. */
enum { PYTHON_MAX_REMEMBERED = 1 << 16 };

/* All that must be unchanged for a frame to keep its name: addresses, and what they lead to. */
struct code_key {
	uint64_t code, instruction, name, filename, line_table;
	struct frame_line definition;
	uint32_t zero;
};

struct named_entry {
	struct code_key key;
	frame_id value;
};

/* The first answer stands, so that a function keeps one name throughout a profile. */
struct qualname_entry {
	struct {
		uint64_t code;
		struct frame_line definition;
		uint32_t zero;
	} key;
	string_id value;
};

struct python {
	struct runtime base;
	const struct runtime_host *host;
	struct python_layout layout;
	uint64_t runtime;
	struct {
		uint64_t bytes, code, dict, frame, function, module, str;
	} types;

	/* plumbing.c */
	struct binary *binary;
	struct symbol eval;
	bool shares_binary; /* It is linked statically into another program. */
	struct plumbing_entry *plumbing;

	/* states.c */
	struct python_thread *threads;
	struct python_state *states;
	uint64_t next_scan_ns;
	uint64_t active_threads, names_interpreter;

	/* gil.c */
	struct tids *tids;

	/* code.c and qualname.c */
	struct named_entry *named;
	struct qualname_entry *qualnames;

	/* weave.c, which reuses its vectors from walk to walk. */
	frame_id unknown;
	uint32_t patience; /* How calm a running thread must be to go unstopped. */
	struct python_frame *frames, *reread;
	ptrdiff_t *evals;
	struct backtrace_frame *woven;
};

/* object.c */

uint64_t python_uint(const struct python *python, uint64_t address, size_t size);

static inline uint64_t python_word(const struct python *python, uint64_t address)
{
	return python_uint(python, address, sizeof(uint64_t));
}

/* A word at an offset from the end of an object's header. */
static inline uint64_t python_field(const struct python *python, uint64_t object, int64_t offset)
{
	return object ? python_word(python, object + python->layout.object_size + (uint64_t)offset)
		      : 0;
}

static inline bool python_is(const struct python *python, uint64_t object, uint64_t type)
{
	return type && python_field(python, object, OB_TYPE) == type;
}

/* Interns a str; 0 if it is not one. Only for the names of functions, files and threads. */
string_id python_string(const struct python *python, uint64_t object);

/* `dict[key]`, for an ASCII key and for a positive int; `object.__dict__[name]`. 0 if missing. */
uint64_t python_dict_get(const struct python *python, uint64_t dict, const char *key);
uint64_t python_dict_get_int(const struct python *python, uint64_t dict, uint64_t key);
uint64_t python_attribute(const struct python *python, uint64_t object, const char *name);

/* states.c */

/* The record lasts until the next call. */
struct python_thread *python_thread(struct python *python, pid_t tid);

/*
 * A thread's state, by preference one that has frames; NULL if it has none. It lasts until the next
 * call. `expected` says that the thread is known to be running Python, which is worth any search.
 */
const struct python_state *python_state_of(struct python *python, pid_t tid, bool expected);

/* The thread to which a state belongs, as its own PID namespace numbers it; 0 if none. */
pid_t python_state_inner_tid(const struct python *python, uint64_t state);

string_id python_thread_name(struct runtime *runtime, pid_t tid);

/* gil.c */

bool python_describe_wait(struct runtime *runtime, pid_t tid, const struct syscall *syscall,
			  struct wait *wait);

/* chain.c */

bool python_has_frames(const struct python *python, uint64_t state);

/* Replaces the vector `*frames` with a thread state's frames, innermost first. */
enum chain_end python_read_chain(const struct python *python, uint64_t state,
				 struct python_frame **frames);

/* code.c */

/* Names each of `python->frames`. Those that are the interpreter's own get no name. */
void python_name_frames(struct python *python);

/* qualname.c */

/* For 3.9 and 3.10, whose code has only a plain name: the qualified one, or else the plain one. */
string_id python_qualname(struct python *python, const struct python_frame *frame,
			  struct frame_line definition);

/* plumbing.c */

/* Replaces `python->evals` with the indexes of the native frames that run bytecode. */
void python_find_evals(struct python *python, const struct backtrace *trace, size_t expected);

/* Whether a native frame is the interpreter's machinery, of no interest to the reader. */
bool python_is_plumbing(struct python *python, const struct backtrace *trace, ptrdiff_t index);

/* weave.c */

bool python_needs_stop(struct runtime *runtime, pid_t tid);
void python_weave(struct runtime *runtime, const struct snapshot *snapshot,
		  struct backtrace *trace);
