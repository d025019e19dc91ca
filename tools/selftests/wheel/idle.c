// SPDX-License-Identifier: GPL-2.0
// runs: icount
/*
 * Tests that a wheel with nothing to do takes few interrupts. The guest skips idle time, so
 * waiting an hour is cheap.
 */
#include <inttypes.h>

#include "wheel.h"

TEST(empty_wheel_takes_no_expiry)
{
	int fresh = wheel_open(), emptied = wheel_open();

	assert_int_equal(wheel_cancel(emptied, wheel_add(emptied, SEC, 0)), 0);
	sleep_ns(10 * SEC);
	assert_int_equal(wheel_info(fresh).expiries, 0);
	assert_int_equal(wheel_info(emptied).expiries, 0);
}

TEST(lone_timer_an_hour_away_takes_at_most_ten_expiries)
{
	static const struct tickwheel_setup setups[] = {
		{ .slots = 256, .levels = 1 },
		{ .slots = 2, .levels = 1 },
		{ .slots = 65536, .levels = 1 },
		{ .slots = 256, .levels = 2 },
		{ .slots = 256, .levels = 4 },
		{ .slots = 8, .levels = 8, .tick_ns = TICKWHEEL_MIN_TICK_NS },
	};
	int fds[ARRAY_SIZE(setups)];

	for (size_t i = 0; i < ARRAY_SIZE(setups); i++) {
		fds[i] = wheel_open_with(setups[i]);
		wheel_add(fds[i], HOUR + SEC, 0);
	}
	sleep_ns(HOUR);
	for (size_t i = 0; i < ARRAY_SIZE(setups); i++)
		assert_silent(fds[i]);
	for (size_t i = 0; i < ARRAY_SIZE(setups); i++) {
		struct tickwheel_info info;

		wheel_wait(fds[i]);
		info = wheel_info(fds[i]);
		note("%u slots, %u levels: %" PRIu64 " expiries", info.slots, info.levels,
		     (uint64_t)info.expiries);
		assert_in_range(info.expiries, 1, 10);
		assert_at_most(info.kernel_lateness.max_ns, MSEC);
	}
}

TEST_MAIN()
