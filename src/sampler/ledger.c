#include "ledger.h"

#include "base/clock.h"

#include <math.h>
#include <sys/param.h>

/* A thread that is on a CPU answers a request within this. One that took longer had none. */
#define ANSWER_NS (200 * NS_PER_US)

/* A wait is reported whole when it is over. Past the longest likely one, credit is forgotten. */
#define MOST_CREDIT_NS ((int64_t)NS_PER_S)

static void extend(struct span *span, struct span more)
{
	if (!span->samples)
		span->first_ns = more.first_ns;
	span->last_ns = more.last_ns;
	span->samples += more.samples;
	span->moves += more.moves;
}

/* Takes the last `count` samples off a span. Times within it are not kept, so they are spread. */
static struct span split_tail(struct span *span, uint32_t count)
{
	struct span tail = *span;
	uint64_t step_ns = (span->last_ns - span->first_ns) / MAX(span->samples - 1, 1);

	span->samples -= count;
	span->moves = MIN(span->moves, span->samples);
	tail.samples = count;
	tail.moves -= span->moves;
	if (span->samples && count) {
		tail.first_ns = tail.last_ns - (count - 1) * step_ns;
		span->last_ns = tail.first_ns - step_ns;
	}
	return tail;
}

void ledger_flush(struct ledger *ledger, struct profile *profile)
{
	if (ledger->stay.samples)
		profile_add_span(profile, ledger->thread, ledger->stay);
	ledger->stay.samples = ledger->stay.moves = ledger->unverified = 0;
}

static void record(struct ledger *ledger, struct profile *profile, struct span span,
		   struct place place)
{
	if (!span.samples)
		return;
	if (!place_equal(place, ledger->stay.place))
		ledger_flush(ledger, profile);
	ledger->stay.place = place;
	ledger->unverified = 0;
	extend(&ledger->stay, span);
}

void ledger_owe(struct ledger *ledger, const struct ledger_clock *clock, bool running, bool moved)
{
	extend(running && !ledger->owed_blocked.samples ? &ledger->owed_running
							: &ledger->owed_blocked,
	       (struct span){ clock->now_ns, clock->now_ns, .samples = 1, .moves = moved });
}

void ledger_owe_as_running(struct ledger *ledger)
{
	if (ledger->owed_blocked.samples)
		extend(&ledger->owed_running, ledger->owed_blocked);
	ledger->owed_blocked = (struct span){ 0 };
}

/* How many of `most` samples the credit pays for, to the nearest. */
static uint32_t spend(int64_t *credit_ns, uint64_t weight_ns, uint32_t most)
{
	int64_t weight = (int64_t)weight_ns;
	int64_t count = MIN(MAX(*credit_ns + weight / 2, 0) / weight, (int64_t)most);

	*credit_ns = MIN(*credit_ns - count * weight, MAX(MOST_CREDIT_NS, weight));
	return (uint32_t)count;
}

void ledger_credit(struct ledger *ledger, const struct ledger_clock *clock, uint64_t woken_ns,
		   uint64_t preempted_ns)
{
	ledger->preempted_ns += (int64_t)preempted_ns;
	if (!woken_ns)
		return;
	ledger->woken_ns += (int64_t)woken_ns;

	/* The stack is right as it is: a woken thread stays in its call until it has a CPU. */
	uint32_t count = spend(&ledger->woken_ns, clock->weight_ns, ledger->unverified);
	record(ledger, clock->profile, split_tail(&ledger->stay, count),
	       (struct place){ .stack = ledger->stay.place.stack, .state = STATE_RUNNABLE });
}

/* How many were taken well before the answer came, when the thread cannot have had a CPU. */
static uint32_t count_unanswered(struct span owed)
{
	uint64_t length_ns = owed.last_ns - owed.first_ns;

	if (length_ns <= ANSWER_NS)
		return 0;
	return (uint32_t)lround((owed.samples - 1) * (1 - (double)ANSWER_NS / (double)length_ns));
}

static void pay_running(struct ledger *ledger, const struct ledger_clock *clock, struct place place)
{
	stack_id stack = place.stack;
	struct span waiting = ledger->owed_running;
	uint32_t certain =
		place.state == STATE_RUNNABLE ? waiting.samples : count_unanswered(waiting);
	uint32_t open = waiting.samples - certain;
	uint32_t likely = spend(&ledger->preempted_ns, clock->weight_ns, open);

	/* The kernel adds this wait to its total only now that it is over. */
	ledger->preempted_ns -= (int64_t)(certain * clock->weight_ns);

	struct span running = split_tail(&waiting, open - likely);
	record(ledger, clock->profile, waiting,
	       (struct place){ .stack = stack, .state = STATE_RUNNABLE });
	record(ledger, clock->profile, running,
	       (struct place){ .stack = stack, .state = STATE_RUNNING });
}

void ledger_pay(struct ledger *ledger, const struct ledger_clock *clock, struct place place)
{
	if (ledger->owed_running.samples)
		pay_running(ledger, clock, place);
	record(ledger, clock->profile, ledger->owed_blocked, place);
	ledger->owed_running = ledger->owed_blocked = (struct span){ 0 };

	/* If it is found unmoved next, it is here, whether or not a sample was owed for here. */
	if (!state_is_busy(place.state) && !place_equal(place, ledger->stay.place)) {
		ledger_flush(ledger, clock->profile);
		ledger->stay.place = place;
	}
}

void ledger_change_wait(struct ledger *ledger, struct profile *profile, wait_id wait)
{
	if (wait == ledger->stay.place.wait)
		return;
	ledger_flush(ledger, profile);
	ledger->stay.place.wait = wait;
}
