/* Whatever the order of events, each sample reaches the profile once, in order of time. */
#include "support/test.h"

#include "base/containers.h"
#include "sampler/ledger.h"

enum { WEIGHT_NS = 10000000 };

static void take_random_round(struct ledger *ledger, struct ledger_clock *clock, unsigned *seed)
{
	struct place place = { .stack = 1 + rand_r(seed) % 3, .state = STATE_SLEEPING };

	clock->now_ns += WEIGHT_NS / 2 + rand_r(seed) % WEIGHT_NS;
	if (!ledger_owes(ledger) && ledger->stay.place.stack && rand_r(seed) % 2) {
		ledger_repeat(ledger, clock->now_ns);
		return;
	}
	ledger_credit(ledger, clock, rand_r(seed) % (2 * WEIGHT_NS), rand_r(seed) % WEIGHT_NS);
	ledger_owe(ledger, clock, rand_r(seed) % 2, true);
	if (rand_r(seed) % 5 == 0)
		ledger_owe_as_running(ledger);
	if (rand_r(seed) % 2)
		ledger_pay(ledger, clock, place);
	if (rand_r(seed) % 7 == 0)
		ledger_flush(ledger, clock->profile);
}

TEST(samples_are_conserved_and_ordered)
{
	for (unsigned seed = 0, state_seed; (state_seed = seed) < 200; seed++) {
		struct profile profile;
		struct ledger_clock clock = { &profile, 0, WEIGHT_NS };
		struct ledger ledger = { 0 };
		uint64_t samples = 0, last_ns = 0;

		profile_init(&profile);
		profile_add_thread(&profile,
				   profile_add_process(&profile, (struct profile_process){ 0 }), 1,
				   0);
		for (int round = 0; round < 300; round++)
			take_random_round(&ledger, &clock, &state_seed);
		ledger_pay(&ledger, &clock, (struct place){ .stack = 1, .state = STATE_SLEEPING });
		ledger_flush(&ledger, &profile);

		array_for_each(span, profile.threads[0].spans) {
			assert_true(span->first_ns > last_ns && span->last_ns >= span->first_ns);
			assert_in_range(span->moves, 0, span->samples);
			samples += span->samples;
			last_ns = span->last_ns;
		}
		assert_int_equal(samples, 300);
		assert_int_equal(last_ns, clock.now_ns);
		profile_deinit(&profile);
	}
}

TEST(time_spent_waiting_for_a_cpu_becomes_runnable_samples)
{
	struct profile profile;
	struct ledger_clock clock = { &profile, 0, WEIGHT_NS };
	struct ledger ledger = { 0 };
	uint32_t runnable = 0;

	profile_init(&profile);
	profile_add_thread(&profile, profile_add_process(&profile, (struct profile_process){ 0 }),
			   1, 0);
	for (int round = 0; round < 1000; round++) {
		clock.now_ns += WEIGHT_NS;
		ledger_credit(&ledger, &clock, 0, WEIGHT_NS * 3 / 10);
		ledger_owe(&ledger, &clock, true, true);
		ledger_pay(&ledger, &clock, (struct place){ .stack = 1 });
	}
	ledger_flush(&ledger, &profile);
	array_for_each(span, profile.threads[0].spans)
		runnable += span->place.state == STATE_RUNNABLE ? span->samples : 0;
	assert_int_equal(runnable, 300);
	profile_deinit(&profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_are_conserved_and_ordered),
		cmocka_unit_test(time_spent_waiting_for_a_cpu_becomes_runnable_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
