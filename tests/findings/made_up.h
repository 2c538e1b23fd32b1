/* Profiles made up by a test, with a round every 10 ms. */
#pragma once

#include "support/test.h"

#include "base/clock.h"
#include "base/containers.h"
#include "report/report.h"

#define ROUND_NS (10 * NS_PER_MS)

/* From "main;loop;~epoll_wait", root first. A function with `~` is libc's. */
stack_id made_stack(struct profile *profile, const char *names);

struct place made_busy(struct profile *profile, const char *names);
struct place made_wait(struct profile *profile, const char *names, struct wait wait);

/* A wait in the system call that the stack's last function is named for. */
struct place made_sleep(struct profile *profile, const char *names, enum wait_kind kind);

/* A wait for the mutex at `address`. */
struct place made_lock(struct profile *profile, const char *names, uint64_t address, pid_t holder);

/* Adds its process too, if that is new. */
thread_id made_thread(struct profile *profile, pid_t pid, pid_t tid, const char *name);

/* A thread's next rounds: asleep without waking, or running. */
void made_stay(struct profile *profile, thread_id thread, struct place place, uint32_t rounds);

/* The same for a thread that wakes and comes back between every two samples. */
void made_returns(struct profile *profile, thread_id thread, struct place place, uint32_t rounds);

/* The text report, which lasts until exit. */
char *made_report(const struct profile *profile, struct report_options options);

/* A number below `limit`, from a sequence that the seed decides. */
uint32_t random_below(uint64_t *seed, uint32_t limit);
