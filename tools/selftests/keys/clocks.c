// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of keys on the running clocks, across steps of real time, and in time namespaces. */
#include "keyed.h"

#define MONOTONIC_AHEAD	(-(int64_t)(900 * MSEC))
#define BOOTTIME_AHEAD	((int64_t)(30 * HOUR + 100 * MSEC))

static struct keyed open_real_time(void)
{
	return keyed_open(.flags = TICKWHEEL_CLOCK_REALTIME);
}

static uint64_t real_time(void)
{
	return clock_ns(CLOCK_REALTIME);
}

static void check_clock(uint32_t flag, clockid_t clock, int64_t offset)
{
	struct keyed wheel = keyed_open(.flags = flag);
	uint64_t first = clock_ns(clock) + 30 * MSEC, cursor = 0;
	struct tickwheel_timer timer;

	assert_int_equal(wheel_info(wheel.fd).flags, flag | TICKWHEEL_KEYED);
	assert_int_equal(wheel_info(wheel.fd).offset_ns, offset);
	keyed_fill(&wheel, 40, first - offset, MSEC / 2);

	/* A listing is in the caller's time, and a ticket in the host's. */
	assert_int_equal(wheel_list(wheel.fd, &cursor, &timer, 1), 1);
	assert_int_equal(timer.deadline_ns, first + timer.id * MSEC / 2);
	for (int i = 0; i < 40; i++) {
		struct tickwheel_ticket ticket = keyed_wait(&wheel);

		assert_int_equal(ticket.deadline_ns, first - offset + ticket.key * MSEC / 2);
		assert_at_least(clock_ns(clock), ticket.deadline_ns + offset);
	}
	assert_int_equal(wheel.header->manual_ns, 0);
	keyed_close(&wheel);
}

static void check_clocks(void *arg UNUSED)
{
	check_clock(0, CLOCK_MONOTONIC, MONOTONIC_AHEAD);
	check_clock(TICKWHEEL_CLOCK_BOOTTIME, CLOCK_BOOTTIME, BOOTTIME_AHEAD);
	check_clock(TICKWHEEL_CLOCK_REALTIME, CLOCK_REALTIME, 0);
}

TEST(keys_follow_each_running_clock_in_a_time_namespace)
{
	in_time_namespace(MONOTONIC_AHEAD, BOOTTIME_AHEAD, check_clocks, NULL);
}

TEST(step_forward_makes_real_time_keys_due_in_order)
{
	struct keyed real = open_real_time(), monotonic = keyed_open();

	keyed_fill(&real, 1000, real_time() + HOUR / 2, SEC);
	keyed_set(&monotonic, 0, clock_ns(CLOCK_MONOTONIC) + HOUR / 2);
	step_wall_clock(HOUR);
	for (uint32_t key = 0; key < 1000; key++)
		assert_int_equal(keyed_wait(&real).key, key);
	assert_int_equal(keyed_drain(&monotonic), 0);
}

TEST(key_set_after_a_step_back_is_neither_early_nor_forgotten)
{
	struct keyed wheel = open_real_time();
	uint64_t deadline;

	keyed_set(&wheel, 0, real_time() + HOUR);
	step_wall_clock(-HOUR);
	deadline = real_time() + 30 * MSEC;
	keyed_set(&wheel, 1, deadline);
	assert_int_equal(keyed_wait(&wheel).key, 1);
	assert_at_least(real_time(), deadline);
}

TEST(keys_not_yet_offered_wait_for_the_clock_again_after_a_step_back)
{
	struct keyed wheel = open_real_time();
	uint64_t won;

	keyed_fill(&wheel, 10000, real_time() + HOUR / 2, MSEC);
	step_wall_clock(HOUR);
	keyed_wait(&wheel);
	step_wall_clock(-HOUR);
	/* Tickets that the wheel had already made may still come. */
	won = keyed_drain(&wheel);
	assert_at_most(won, 1000);
	step_wall_clock(HOUR);
	for (won++; won < 10000; won += keyed_drain(&wheel))
		assert_true(wheel_readable(wheel.fd, PATIENCE_MS));
}

/*
 * After two quick kicks the wheel plans a scan for the next tick. The step back moves that
 * tick far away.
 */
TEST(step_back_before_a_planned_scan_forgets_no_key)
{
	struct keyed wheel = keyed_open(.flags = TICKWHEEL_CLOCK_REALTIME, .tick_ns = 200 * MSEC);

	for (uint32_t i = 0; i < 4; i++)
		keyed_set(&wheel, i * LINE_KEYS, real_time() + (10 - i) * HOUR);
	step_wall_clock(-HOUR);
	keyed_set(&wheel, 1000, real_time() + MSEC);
	assert_int_equal(keyed_wait(&wheel).key, 1000);
}

TEST_MAIN()
