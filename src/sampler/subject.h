/* The sampler's state: the run, its processes and their threads. */
#pragma once

#include "ledger.h"
#include "sampler/sampler.h"
#include "target/thread_names.h"

struct sampler {
	struct sampler_options options;
	struct ledger_clock clock;
	struct binary_set *binaries;
	struct unwinder *unwinder;
	struct capture *capture;
	struct wait_host *host;
	struct subject **subjects;
	struct subject **unsettled; /* Those with claims. */
	size_t most_subjects;	    /* That we have descriptors for. */
	uint64_t rounds;
	uint64_t round_monotonic_ns, starved_until_ns;
	uint64_t collecting_ns; /* Spent on answers between rounds. */
	uint64_t owner_seen_ns; /* When a waiter's lock was last found held; or 0. */
	struct pollfd *fds;
};

/* A place that holds if the process turns out not to have changed its mappings or its program. */
struct claim {
	struct sampled_thread *thread;
	struct place place;
};

/* A process that is being sampled. */
struct subject {
	struct sampler *sampler;
	struct process *process;
	struct locator locator; /* Valid while the process has an image. */
	process_id id;
	pid_t *only_tids; /* Empty for every thread. */
	struct sampled_thread **threads;
	struct claim *claims;
	uint32_t ended_threads;	     /* Those in `threads`, until the next sweep. */
	bool main_has_exited;	     /* It stays listed until the process ends. */
	uint64_t churns_until_round; /* Until then, new threads are looked for first. */
	bool is_unsettled;
	bool is_refused; /* We may not read the program that it runs. */
	bool moved;	 /* Since its title was read. */
	/* Some thread has run since the threads were counted; since the children were listed. */
	bool may_have_grown, may_have_forked;
};

struct sampled_thread {
	struct capture_thread *capture;
	struct ledger ledger;
	bool watched; /* Its wait can change while it sleeps. */
	bool ended;
	bool wants_registers; /* `partial` is the best that there is without them. */
	bool moved;	      /* Since its name was read. */
	bool may_have_forked; /* It has run since its children were listed. */
	uint8_t attempts;
	pid_t tid;
	struct subject *subject;
	struct syscall syscall;
	struct place partial;
	uint64_t first_round, name_due_round;
};

/* subject.c */
struct subject *subject_create(struct sampler *sampler, pid_t pid, struct error *error);
void subject_destroy(struct subject *subject);
bool subject_has_ended(const struct subject *subject);
void subject_round(struct subject *subject);
void subject_claim(struct subject *subject, struct sampled_thread *thread, struct place place);
void subject_settle(struct subject *subject);
void subject_refresh_names(struct subject *subject);

static inline bool subject_has_image(const struct subject *subject)
{
	return subject->process->target.space;
}

/* thread.c */
struct sampled_thread *thread_create(struct subject *subject, pid_t tid);
void thread_destroy(struct sampled_thread *thread);
void thread_sample(struct sampled_thread *thread);
void thread_answer(struct sampled_thread *thread, enum capture_outcome outcome,
		   const struct snapshot *snapshot);
void thread_pay(struct sampled_thread *thread, struct place place);

/* Tries again for the samples that are owed, from a fresh look. */
void thread_retake(struct sampled_thread *thread);

/* Reads a thread that owes samples, if it has blocked since they were counted. */
void thread_chase(struct sampled_thread *thread);

/* Pays what is owed with the best that there is, or else as "[truncated: REASON]". */
void thread_write_off(struct sampled_thread *thread, const char *reason);
/* The same, for a thread that gets no more samples. */
void thread_retire(struct sampled_thread *thread, const char *reason);
/* A runtime's name for it comes before the kernel's. */
void thread_set_name(struct sampled_thread *thread, const struct thread_name *kernel_name);
void thread_refresh_name(struct sampled_thread *thread);

/* After a single round: disowns a lock wait that did not last. False if it defers the verdict. */
bool thread_recheck_wait(struct sampled_thread *thread, bool may_defer);
