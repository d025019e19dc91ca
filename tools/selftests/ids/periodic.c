// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests that a periodic id keeps its phase and counts the periods that it missed. */
#include "wheel.h"

static uint64_t add_periodic(int fd, uint64_t period)
{
	return wheel_do(fd, OP_ADD(.deadline_ns = period, .interval_ns = period)).id;
}

TEST(unread_periods_make_one_event_with_a_count)
{
	int fd = wheel_open_manual();
	uint64_t id = add_periodic(fd, 100 * MSEC);
	struct tickwheel_event event;

	for (int step = 0; step < 21; step++)
		wheel_advance(fd, 50 * MSEC);
	event = wheel_take(fd);
	assert_int_equal(event.count, 10);
	assert_int_equal(event.deadline_ns, 100 * MSEC);
	assert_int_equal(event.flags, 0);
	assert_int_equal(wheel_expect_at(fd, id, 1100 * MSEC).deadline_ns, 1100 * MSEC);
}

TEST(late_reads_cause_no_drift)
{
	int fd = wheel_open_manual();

	add_periodic(fd, 10 * MSEC);
	for (uint64_t deadline = 10 * MSEC; deadline <= 10 * SEC; deadline += 10 * MSEC) {
		struct tickwheel_event event;

		wheel_advance_to(fd, deadline + 3 * MSEC);
		event = wheel_take(fd);
		assert_int_equal(event.deadline_ns, deadline);
		assert_int_equal(event.count, 1);
	}
}

TEST(period_that_is_no_multiple_of_the_tick_keeps_phase)
{
	int fd = wheel_open_manual();
	uint64_t id = add_periodic(fd, 2500 * USEC);

	for (uint64_t n = 1; n <= 20; n++)
		assert_int_equal(wheel_expect_at(fd, id, (5 * n + 1) / 2 * MSEC).deadline_ns,
				 n * 2500 * USEC);
}

TEST(interval_below_the_tick_gives_a_64_bit_count)
{
	int fd = wheel_open_manual();
	uint64_t id = add_periodic(fd, 1);

	assert_int_equal(wheel_expect_at(fd, id, MSEC).count, MSEC);
	wheel_advance(fd, HOUR);
	assert_int_equal(wheel_take(fd).count, HOUR);
}

TEST(interval_below_the_tick_takes_one_interrupt_a_tick)
{
	int fd = wheel_open(.tick_ns = 10 * MSEC);
	uint64_t next = wheel_query(fd, add_periodic(fd, USEC)).deadline_ns;

	for (int i = 0; i < 10; i++) {
		struct tickwheel_event event = wheel_wait(fd);

		assert_int_equal(event.deadline_ns, next);
		next += event.count * USEC;
		assert_at_least(clock_ns(CLOCK_MONOTONIC), next - USEC);
	}
	assert_at_most(wheel_info(fd).expiries, 11);
}

TEST(first_deadline_in_the_past_counts_from_there)
{
	int fd = wheel_open_manual();
	uint64_t id;

	wheel_advance(fd, 10 * SEC);
	id = wheel_do(fd, OP_ADD(.flags = TICKWHEEL_ABSOLUTE, .deadline_ns = SEC,
				 .interval_ns = 2 * SEC)).id;
	assert_int_equal(wheel_take(fd).count, 5);
	wheel_expect_at(fd, id, 11 * SEC);
}

TEST(huge_interval_saturates_to_never)
{
	int fd = wheel_open_manual();
	uint64_t id = wheel_do(fd, OP_ADD(.deadline_ns = SEC, .interval_ns = UINT64_MAX)).id;

	assert_int_equal(wheel_expect_at(fd, id, SEC).count, 1);
	assert_int_equal(wheel_query(fd, id).interval_ns, TICKWHEEL_NEVER);
	assert_int_equal(wheel_query(fd, id).deadline_ns, TICKWHEEL_NEVER);
	wheel_advance_to(fd, TICKWHEEL_NEVER - 1);
	assert_silent(fd);
}

TEST(reset_switches_between_one_shot_and_periodic)
{
	int fd = wheel_open_manual();
	uint64_t id = wheel_add(fd, SEC, 0);

	wheel_do(fd, OP_RESET(id, .deadline_ns = 2 * SEC, .interval_ns = 3 * SEC));
	wheel_expect_at(fd, id, 2 * SEC);
	wheel_expect_at(fd, id, 5 * SEC);
	assert_int_equal(wheel_reset(fd, id, SEC), 0);
	assert_int_equal(wheel_expect_at(fd, id, 6 * SEC).flags, TICKWHEEL_EVENT_LAST);
}

TEST(cancel_drops_the_unread_periods)
{
	int fd = wheel_open_manual();
	uint64_t id = add_periodic(fd, SEC);

	wheel_advance(fd, HOUR);
	assert_int_equal(wheel_cancel(fd, id), 0);
	wheel_advance(fd, HOUR);
	assert_silent(fd);
}

TEST_MAIN()
