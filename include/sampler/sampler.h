/* Rounds of samples, from every thread of a set of live processes, into a profile. */
#pragma once

#include "base/error.h"
#include "capture/capture.h"
#include "sampler/locator.h"

struct sampler_options {
	enum unwind_backend backend;
	uint64_t interval_ns;
	size_t pid_count; /* How many will be added. */
	bool lines, kernel, children;
	bool once; /* There will be a single round. */
};

/* Borrows the profile and the binaries. SIGCHLD must be blocked from now on. */
struct sampler *sampler_create(struct profile *profile, struct binary_set *binaries,
			       const struct sampler_options *options);
void sampler_destroy(struct sampler *sampler);

/* Adds a process, or a single thread by its id. */
bool sampler_add(struct sampler *sampler, pid_t id, struct error *error);

/* Gives every thread one sample, at `now_ns` from the start. Some stacks arrive later. */
void sampler_round(struct sampler *sampler, uint64_t now_ns);

/*
 * Takes in stacks as they arrive, until a monotonic deadline or until one of `fds` is ready. It
 * polls at least once.
 */
void sampler_wait(struct sampler *sampler, uint64_t deadline_ns, struct pollfd *fds, size_t count);

/* Whether a process is still sampled; with 0, whether any is. */
bool sampler_has(const struct sampler *sampler, pid_t pid);

/* Brings the profile up to date with every settled sample, and its header with the cost. */
void sampler_flush(struct sampler *sampler);

/* Reads names and titles again, where they may have changed. */
void sampler_refresh_names(struct sampler *sampler);

/* Returns once no thread is stopped or traced by us. Rounds may follow. */
void sampler_release(struct sampler *sampler);

/* Waits briefly for the last stacks, lets everything go and flushes. */
void sampler_finish(struct sampler *sampler);
