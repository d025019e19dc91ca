// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of when keys come due and in what order, without the library, on the manual clock. */
#include "keyed.h"

TEST(deadline_already_past_is_due_by_the_next_tick)
{
	const uint64_t past[] = { 0, 1, HOUR - MSEC, HOUR };
	struct keyed wheel = keyed_open_manual();

	wheel_advance(wheel.fd, HOUR);
	/* Key 1 keeps the line filed, so each set below meets a bound that the last visit left. */
	keyed_set(&wheel, 1, 2 * HOUR);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(past); i++) {
		keyed_set(&wheel, 0, past[i / 2]);
		wheel_advance(wheel.fd, MSEC);
		assert_int_equal(keyed_take(&wheel).deadline_ns, past[i / 2]);
	}
}

TEST(never_and_reserved_words_are_not_due_at_the_end_of_time)
{
	struct keyed wheel = keyed_open_manual(.tick_ns = HOUR);

	keyed_set(&wheel, 0, TICKWHEEL_NEVER);
	*keyed_word(&wheel, 1) = 1ULL << 63;
	*keyed_word(&wheel, 2) = UINT64_MAX;
	keyed_set(&wheel, 3, TICKWHEEL_NEVER - 1);
	keyed_set(&wheel, 4, TICKWHEEL_NEVER / HOUR * HOUR);
	keyed_expect_at(&wheel, 4, TICKWHEEL_NEVER / HOUR * HOUR);
	wheel_advance_to(wheel.fd, TICKWHEEL_NEVER - 1);
	keyed_rescan(&wheel);
	assert_no_ticket(&wheel);
	assert_int_equal(*keyed_word(&wheel, 2), UINT64_MAX);
}

TEST(order_holds_when_more_lines_are_marked_than_a_slice_takes)
{
	const uint32_t lines = 3000;
	struct keyed wheel = keyed_open_manual();

	/*
	 * Nothing kicks the wheel, and the last line that its scan reaches has the first
	 * deadline.
	 */
	for (uint32_t line = 0; line < lines; line++) {
		keyed_swap(&wheel, line * LINE_KEYS, (lines - line) * MSEC);
		keyed_mark(&wheel, line * LINE_KEYS, TICKWHEEL_MARK_LEVELS);
	}
	wheel_advance(wheel.fd, HOUR);
	for (uint32_t line = lines; line--;)
		assert_int_equal(keyed_take(&wheel).key, line * LINE_KEYS);
}

TEST_MAIN()
