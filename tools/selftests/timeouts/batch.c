// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of runs that call back straight from their tickets, and of those that outgrow that. */
#include "probe.h"

#define MOST 3000

static struct tickwheel_timeout crowd[MOST];
static uint32_t started[MOST];
static size_t runs;

static void expect_order_of_starts(struct tickwheel_timeouts *loop UNUSED,
				   struct tickwheel_timeout *timeout)
{
	assert_int_equal(timeout - crowd, started[runs++]);
}

/* Start @count timeouts in an order that is not their keys', in tens that share a deadline. */
static void start_shuffled(size_t count)
{
	uint64_t seed = random_seed();

	for (size_t i = 0; i < count; i++) {
		size_t other = random_below(&seed, i + 1);

		assert_ok(tickwheel_timeout_init(rig.loop, &crowd[i], expect_order_of_starts));
		started[i] = started[other];
		started[other] = i;
	}
	for (size_t i = 0; i < count; i++)
		tickwheel_timeout_start(rig.loop, &crowd[started[i]], SEC + 1 + i / 10);
}

TEST(timeouts_of_one_tick_run_in_order_however_many_there_are_and_a_call_may_run)
{
	static const size_t counts[] = { 2, 3, 100, 896, 897, 1025, MOST };
	static const size_t limits[] = { 1, 64, MOST };

	for (size_t i = 0; i < ARRAY_SIZE(counts) * ARRAY_SIZE(limits); i++) {
		size_t count = counts[i / ARRAY_SIZE(limits)];
		size_t most = limits[i % ARRAY_SIZE(limits)];
		int more;

		rig_open_manual();
		start_shuffled(count);
		handle_advance(rig.tw, 2 * SEC);
		runs = 0;
		do {
			size_t before = runs;

			more = tickwheel_timeouts_run(rig.loop, most, 0);
			assert_at_most(runs - before, most);
		} while (more == 1);
		assert_int_equal(runs, count);
		rig_close();
	}
}

static void postpone_b(struct probe *probe UNUSED)
{
	assert_int_equal(tickwheel_timeouts_more(rig.loop), 1);
	probe_start('b', HOUR);
	assert_int_equal(tickwheel_timeouts_more(rig.loop), 0);
}

TEST(in_a_callback_more_tells_whether_others_are_still_due)
{
	rig_open_manual();
	PROBE('a')->action = postpone_b;
	probe_start('a', SEC);
	probe_start('b', SEC);
	assert_runs_after(SEC, "a");
}

static void refresh(struct probe *probe UNUSED)
{
	tickwheel_timeouts_refresh(rig.loop);
}

/* The run is handed a time an hour ahead, so to the callback's refresh the clock has gone back. */
TEST(timeouts_wait_again_if_a_callback_finds_that_the_clock_stepped_back)
{
	uint64_t later;

	rig_open(.flags = TICKWHEEL_LOCAL | TICKWHEEL_DRIVEN);
	later = tickwheel_timeouts_now(rig.loop) + HOUR;
	PROBE('a')->action = refresh;
	probe_start('a', 100 * SEC);
	probe_start('b', 200 * SEC);
	assert_int_equal(tickwheel_timeouts_run_at(rig.loop, later, 256), 0);
	assert_string_equal(rig_trail(), "a");
	assert_at_most(tickwheel_timeouts_next(rig.loop), later);
	assert_int_equal(tickwheel_timeouts_run_at(rig.loop, later, 256), 0);
	assert_string_equal(rig_trail(), "b");
}

TEST(deadlines_that_no_active_timeout_has_are_cleared_and_run_nothing)
{
	const uint32_t idle = 1, never_given = 100, without_a_slot = 100000;

	rig_open_manual();
	assert_int_equal(TIMEOUT('b')->key, idle);
	probe_start('a', SEC);
	probe_start('c', 3 * SEC);
	tickwheel_key_set(rig.tw, idle, 2 * SEC);
	tickwheel_key_set(rig.tw, never_given, 2 * SEC);
	tickwheel_key_set(rig.tw, without_a_slot, 2 * SEC);
	assert_runs_after(HOUR, "ac");
	assert_int_equal(key_deadline(rig.tw, idle), TICKWHEEL_NEVER);
	assert_int_equal(key_deadline(rig.tw, never_given), TICKWHEEL_NEVER);
	assert_int_equal(key_deadline(rig.tw, without_a_slot), TICKWHEEL_NEVER);
}

TEST_MAIN()
