// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/*
 * Tests of when setting a key must kick the wheel, what wakes the reader, and what a rescan
 * brings back.
 */
#include "keyed.h"

#define KEYS 100000

static uint64_t kicks(const struct keyed *wheel)
{
	return wheel_info(wheel->fd).rings;
}

static uint64_t from_now(uint64_t ns)
{
	return clock_ns(CLOCK_MONOTONIC) + ns;
}

TEST(set_kicks_only_a_wheel_that_would_sleep_past_it)
{
	struct keyed wheel = keyed_open(.levels = 1);
	uint64_t hour = tick_of(from_now(HOUR), MSEC);

	keyed_set(&wheel, 0, hour);
	assert_int_equal(kicks(&wheel), 1);
	assert_int_equal(wheel.header->next_look_ns, hour - MSEC + 1);
	keyed_set(&wheel, 100, hour + SEC);
	keyed_set(&wheel, 200, hour - MSEC + 1);
	assert_int_equal(kicks(&wheel), 1);
	keyed_set(&wheel, 300, hour - MSEC);
	assert_int_equal(kicks(&wheel), 2);
}

TEST(equal_timeouts_kick_once_for_hundreds_of_lines_and_postpones_never)
{
	struct keyed wheel = keyed_open_manual();
	uint64_t before;

	keyed_fill(&wheel, KEYS, HOUR, USEC);
	assert_in_range(kicks(&wheel), KEYS / LINE_KEYS / TICKWHEEL_RING_LINES,
			KEYS / LINE_KEYS / TICKWHEEL_RING_LINES + 2);
	wheel_advance(wheel.fd, SEC);
	before = kicks(&wheel);
	keyed_fill(&wheel, KEYS, 2 * HOUR, USEC);
	assert_int_equal(kicks(&wheel), before);
	assert_int_equal(wheel.header->marked, 0);
}

TEST(falling_deadlines_kick_at_most_twice_a_tick)
{
	struct keyed wheel = keyed_open(.tick_ns = SEC);
	uint64_t start = from_now(0);

	for (uint32_t i = 0; i < 1000; i++)
		keyed_set(&wheel, i, start + HOUR - i * 2 * SEC);
	assert_in_range(kicks(&wheel), 1, 2 * (from_now(0) / SEC - start / SEC + 1));
}

TEST(postponed_and_cleared_keys_do_not_wake_the_reader)
{
	struct keyed wheel = keyed_open(.flags = TICKWHEEL_CLOCK_REALTIME);
	uint64_t first = clock_ns(CLOCK_REALTIME) + HOUR, visits;

	keyed_fill(&wheel, 50 * LINE_KEYS, first, USEC);
	assert_ok(ioctl(wheel.fd, TICKWHEEL_IOC_RING, 0));
	assert_no_ticket(&wheel);
	for (uint32_t key = 0; key < 50 * LINE_KEYS; key++)
		keyed_set(&wheel, key, key % 2 ? first + HOUR : TICKWHEEL_NEVER);
	visits = wheel_info(wheel.fd).visits;

	/* Stepping the clock reaches the old deadlines, so the sets above need not race them. */
	step_wall_clock(HOUR + SEC);
	assert_eventually(wheel_info(wheel.fd).visits >= visits + 50);
	step_wall_clock(-HOUR - SEC);
	assert_int_equal(wheel_info(wheel.fd).wakeups, 0);
}

TEST(more_postponed_lines_than_a_slice_fall_to_the_reader)
{
	struct keyed wheel = keyed_open();
	uint64_t first = from_now(300 * MSEC);

	keyed_fill(&wheel, KEYS, first, 0);
	keyed_fill(&wheel, KEYS, first + HOUR, 0);
	keyed_set(&wheel, KEYS, first + 2 * MSEC);
	assert_int_equal(keyed_wait(&wheel).key, KEYS);
	assert_at_most(wheel_info(wheel.fd).max_slice, 256);
}

TEST(no_ticket_comes_before_the_quiet_time)
{
	struct keyed wheel = keyed_open_manual();
	uint64_t rng = random_seed(), now = 0, skipped = 0;

	for (int i = 0; i < 1000; i++) {
		uint64_t quiet;

		keyed_set(&wheel, random_below(&rng, 300), now + 1 + random_below(&rng, 50 * MSEC));
		now += random_below(&rng, MSEC);
		wheel_advance_to(wheel.fd, now);
		assert_int_equal(wheel.header->manual_ns, now);
		quiet = wheel.header->quiet_ns;
		assert_true(!keyed_drain(&wheel) || now >= quiet);
		skipped += now < quiet;
	}
	assert_at_least(skipped, 100);
}

TEST(rescan_finds_a_set_that_stopped_after_any_step)
{
	for (int levels = 0; levels <= TICKWHEEL_MARK_LEVELS; levels++) {
		struct keyed wheel = keyed_open();

		keyed_swap(&wheel, 5000000, from_now(5 * MSEC));
		keyed_mark(&wheel, 5000000, levels);
		keyed_rescan(&wheel);
		assert_int_equal(keyed_wait(&wheel).key, 5000000);
		keyed_close(&wheel);
	}
}

TEST(set_that_stopped_delays_no_other_key_of_its_line)
{
	for (int levels = 0; levels <= TICKWHEEL_MARK_LEVELS; levels++) {
		struct keyed wheel = keyed_open();

		keyed_swap(&wheel, 30, from_now(HOUR));
		keyed_mark(&wheel, 30, levels);
		keyed_set(&wheel, 31, from_now(5 * MSEC));
		assert_int_equal(keyed_wait(&wheel).key, 31);
		keyed_close(&wheel);
	}
}

TEST(rescan_mends_the_header_and_the_bounds)
{
	struct keyed wheel = keyed_open_manual();
	struct tickwheel_key_header before;

	keyed_set(&wheel, 0, HOUR);
	wheel_advance(wheel.fd, SEC);
	before = *wheel.header;
	memset(wheel.header, 0x55, sizeof(before));
	/* With this bound no set would mark the line, which the wheel has never filed. */
	wheel.lines[1].bound = TICKWHEEL_NEVER;
	keyed_rescan(&wheel);
	assert_int_equal(wheel.header->lines_offset, before.lines_offset);
	assert_memory_equal(wheel.header->marks_offset, before.marks_offset,
			    sizeof(before.marks_offset));
	keyed_set(&wheel, LINE_KEYS, 2 * SEC);
	keyed_expect_at(&wheel, LINE_KEYS, 2 * SEC);
	keyed_expect_at(&wheel, 0, HOUR);
}

TEST_MAIN()
