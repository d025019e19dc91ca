// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/*
 * Tests of steps of the real-time clock that an id wheel misses, because it is throttled or
 * has an unread event and so has no hrtimer running. Until the clock has stepped back, these
 * cases make no call in which the wheel would read the time.
 */
#include "either.h"

#define DAY	(24 * HOUR)
#define CROWD	(8 * SLICE)

/* Opens a wheel with an unread event, and with timers that are due in 1, 3, 5, ... hours. */
static struct either open_unread(uint32_t timers, uint64_t *ids)
{
	struct either wheel = either_open(.flags = TICKWHEEL_CLOCK_REALTIME);

	wheel_fill(wheel.fd, timers, clock_ns(CLOCK_REALTIME) + HOUR, 2 * HOUR, ids);
	wheel_add_at(wheel.fd, 0, 0);
	assert_true(wheel_readable(wheel.fd, PATIENCE_MS));
	return wheel;
}

static void step_there_and_back(int64_t ns)
{
	step_wall_clock(ns);
	sleep_ns(10 * MSEC);
	step_wall_clock(-ns);
}

TEST(timers_due_behind_an_unread_event_stay_due_after_a_step_back)
{
	struct either wheel = open_unread(5, NULL);
	uint64_t expiries = wheel_fdinfo(wheel.fd, "expiries");

	step_there_and_back(4 * HOUR);
	assert_int_equal(wheel_fdinfo(wheel.fd, "expiries"), expiries);
	assert_int_equal(wheel_drain(wheel.fd), 1 + 2);
	assert_int_equal(wheel_info(wheel.fd).live, 3);
}

TEST(the_latest_time_counts_among_many_steps)
{
	struct either wheel = open_unread(5, NULL);

	for (int i = 0; i < 40; i++)
		step_there_and_back(i == 20 ? 6 * HOUR : 2 * HOUR);
	assert_int_equal(wheel_drain(wheel.fd), 1 + 3);
}

TEST(a_step_from_before_the_backpressure_makes_nothing_due)
{
	struct either wheel;

	step_there_and_back(DAY);
	wheel = open_unread(5, NULL);
	step_there_and_back(2 * HOUR);
	assert_int_equal(wheel_drain(wheel.fd), 1 + 1);
}

TEST(a_long_run_of_steps_back_makes_nothing_early)
{
	struct either wheel = open_unread(30, NULL);
	uint64_t due;

	step_wall_clock(40 * HOUR);
	for (int i = 0; i < 40; i++)
		step_wall_clock(-HOUR);
	/* The last 16 steps are remembered. The timers that only earlier ones reached may wait. */
	due = wheel_drain(wheel.fd);
	assert_in_range(due, 1 + 8, 1 + 20);
	step_wall_clock(3 * DAY);
	assert_int_equal(due + wheel_drain(wheel.fd), 1 + 30);
}

TEST(timers_due_on_a_throttled_wheel_stay_due_after_a_step_back)
{
	struct either wheel = either_open(.flags = TICKWHEEL_CLOCK_REALTIME);
	uint64_t now = clock_ns(CLOCK_REALTIME);

	either_fill_postponed(&wheel, CROWD, now + HOUR, 0, now + DAY);
	either_fill(&wheel, 2, now + 3 * HOUR, 2 * HOUR);
	step_wall_clock(2 * HOUR);
	assert_eventually(wheel_fdinfo(wheel.fd, "visits"));
	step_wall_clock(2 * HOUR);
	step_wall_clock(-4 * HOUR);
	assert_int_equal(wheel_wait(wheel.fd).deadline_ns, now + 3 * HOUR);
	assert_int_equal(wheel_drain(wheel.fd), 0);
}

/* The clock has been past the new deadline, and the wheel has not yet learnt of that step. */
TEST(a_timer_postponed_after_a_step_back_waits_for_the_clock)
{
	uint64_t ids[2], deadline = clock_ns(CLOCK_REALTIME) + 2 * HOUR;
	struct either wheel = open_unread(ARRAY_SIZE(ids), ids);

	step_there_and_back(4 * HOUR);
	assert_int_equal(tickwheel_reset(wheel.tw, ids[0], deadline, 0, TICKWHEEL_ABSOLUTE), 0);
	assert_int_equal(wheel_drain(wheel.fd), 1 + 1);
	assert_int_equal(wheel_query(wheel.fd, ids[0]).status.state, TICKWHEEL_STATE_PENDING);

	step_wall_clock(2 * HOUR + SEC);
	assert_int_equal(wheel_wait(wheel.fd).id, ids[0]);
}

TEST(a_timer_added_after_a_step_back_waits_for_the_clock)
{
	struct either wheel = open_unread(2, NULL);
	uint64_t id;

	step_there_and_back(4 * HOUR);
	id = wheel_add(wheel.fd, HOUR, 0);
	assert_int_equal(wheel_drain(wheel.fd), 1 + 2);
	assert_int_equal(wheel_query(wheel.fd, id).status.state, TICKWHEEL_STATE_PENDING);
}

TEST_MAIN()
