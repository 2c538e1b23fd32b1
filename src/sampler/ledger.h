/*
 * One thread's samples on their way into the profile. A round may count a sample before its stack
 * is known, so samples are first owed and then paid. The latest stay is kept back, which makes a
 * thread that does not move cost two additions a round.
 */
#pragma once

#include "profile/profile.h"

struct ledger {
	struct span stay;
	struct span owed_running, owed_blocked; /* In that order of time. They have no place. */
	thread_id thread;
	uint32_t unverified; /* The last samples of `stay`, which only found that it had not run. */

	/*
	 * /proc cannot tell a thread on a CPU from one that waits for it, nor a sleeper from one
	 * that has been woken and waits. But it does add up the time spent waiting. This is what
	 * remains of that time, to be spent on calling samples runnable.
	 */
	int64_t preempted_ns, woken_ns;
};

/* What a ledger needs of the run. */
struct ledger_clock {
	struct profile *profile;
	uint64_t now_ns;    /* Of this round. */
	uint64_t weight_ns; /* The mean time between rounds. */
};

static inline void ledger_repeat(struct ledger *ledger, uint64_t now_ns)
{
	if (!ledger->stay.samples++)
		ledger->stay.first_ns = now_ns;
	ledger->stay.last_ns = now_ns;
	ledger->unverified++;
}

static inline bool ledger_owes(const struct ledger *ledger)
{
	return ledger->owed_running.samples || ledger->owed_blocked.samples;
}

void ledger_owe(struct ledger *ledger, const struct ledger_clock *clock, bool running, bool moved);

/* The thread turned out to be running before it could be read where it was blocked. */
void ledger_owe_as_running(struct ledger *ledger);

void ledger_credit(struct ledger *ledger, const struct ledger_clock *clock, uint64_t woken_ns,
		   uint64_t preempted_ns);

/* Settles every debt. Running samples take the stack of `place`, and its state only if runnable. */
void ledger_pay(struct ledger *ledger, const struct ledger_clock *clock, struct place place);

/* Later samples of the same stay have another wait. */
void ledger_change_wait(struct ledger *ledger, struct profile *profile, wait_id wait);

void ledger_flush(struct ledger *ledger, struct profile *profile);
