// SPDX-License-Identifier: GPL-2.0
// runs: icount
/*
 * Tests of how late a repeating key may be beside a million others. The limits hold only in a
 * guest that counts time in instructions.
 */
#include <inttypes.h>

#include "keyed.h"

#define CROWD	1000000
#define LINES	((CROWD + LINE_KEYS - 1) / LINE_KEYS)
#define BEAT	(2 * CROWD)

/* Repeats the key BEAT every millisecond until @end, and returns its worst lateness. */
static uint64_t beat_until(const struct keyed *wheel, uint64_t end)
{
	uint64_t next = tick_of(clock_ns(CLOCK_MONOTONIC), MSEC) + MSEC, worst = 0;

	for (; next < end; next += MSEC) {
		uint64_t late;

		keyed_set(wheel, BEAT, next);
		assert_int_equal(keyed_wait(wheel).key, BEAT);
		late = clock_ns(CLOCK_MONOTONIC) - next;
		assert_at_most(late, INT64_MAX);
		worst = late > worst ? late : worst;
	}
	return worst;
}

TEST(million_keys_postponed_out_of_one_tick_cost_a_visit_a_line)
{
	struct keyed wheel = keyed_open();
	uint64_t tick, visits, worst;

	/* Boot work may still be running. */
	sleep_ns(5 * SEC);
	tick = tick_of(clock_ns(CLOCK_MONOTONIC) + 2 * SEC, MSEC);
	keyed_fill(&wheel, CROWD, tick, 0);

	/* By then the lines have come down to the tick's own slot. */
	beat_until(&wheel, tick - 50 * MSEC);
	keyed_fill(&wheel, CROWD, tick + HOUR, 0);
	assert_at_most(clock_ns(CLOCK_MONOTONIC), tick - MSEC);

	visits = wheel_info(wheel.fd).visits;
	worst = beat_until(&wheel, tick + 100 * MSEC);
	visits = wheel_info(wheel.fd).visits - visits;
	note("the beat was at most %" PRIu64 " us late, behind %" PRIu64 " visits", worst / 1000,
	     visits);
	/* The repeating key's own line is visited when it is marked and when it is due. */
	assert_at_most(visits, LINES + 2 * 150);
	assert_at_most(wheel_info(wheel.fd).max_slice, 256);
}

TEST(keys_come_within_half_a_tick_of_theirs_and_a_far_one_costs_no_interrupt)
{
	struct keyed wheel = keyed_open();
	uint64_t rng = random_seed(), start = clock_ns(CLOCK_MONOTONIC), expiries;

	for (uint32_t key = 0; key < 500; key++)
		keyed_set(&wheel, key * 3, start + 50 * MSEC + random_below(&rng, 10 * SEC));
	for (int i = 0; i < 500; i++) {
		uint64_t due = tick_of(keyed_wait(&wheel).deadline_ns, MSEC);

		assert_in_range(clock_ns(CLOCK_MONOTONIC), due, due + MSEC / 2);
	}
	keyed_set(&wheel, 0, clock_ns(CLOCK_MONOTONIC) + HOUR);
	expiries = wheel_info(wheel.fd).expiries;
	assert_false(wheel_readable(wheel.fd, 10000));
	assert_at_most(wheel_info(wheel.fd).expiries, expiries + 1);
}

TEST_MAIN()
