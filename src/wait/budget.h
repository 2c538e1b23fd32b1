/* A share of the run's time, for work that grows with the machine and not with the samples. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>
#include <sys/param.h>

struct budget {
	int64_t credit_ns;  /* Work that cannot stop half way leaves a debt. */
	int64_t ceiling_ns; /* Of what can be saved up. The first round's may be above it. */
	unsigned one_in;    /* It earns one nanosecond in so many. */
};

static inline void budget_earn(struct budget *budget, uint64_t elapsed_ns)
{
	int64_t earned = (int64_t)(elapsed_ns / budget->one_in);

	budget->credit_ns = MIN(budget->credit_ns + earned, budget->ceiling_ns);
}

static inline bool budget_allows(const struct budget *budget)
{
	return budget->credit_ns > 0;
}

/* CPU time, so that a busy machine does not cost us names. */
static inline uint64_t budget_clock_ns(void)
{
	return thread_cpu_ns();
}

static inline void budget_charge(struct budget *budget, uint64_t started_ns)
{
	budget->credit_ns -= (int64_t)(budget_clock_ns() - started_ns);
}
