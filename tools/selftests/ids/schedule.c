// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of when an id is due, and in which slot it waits. KUnit tries other geometries. */
#include "wheel.h"

static void assert_place(int fd, uint64_t id, int level, uint32_t slot, uint64_t rounds)
{
	struct tickwheel_status status = wheel_query(fd, id).status;

	assert_int_equal(status.level, level);
	assert_int_equal(status.slot, slot);
	assert_int_equal(status.rounds, rounds);
}

TEST(delay_counts_from_now_and_not_from_the_last_tick)
{
	int fd = wheel_open_manual();
	uint64_t id;

	wheel_advance(fd, 100900 * USEC);
	id = wheel_add(fd, 50 * MSEC, 0);
	assert_int_equal(wheel_expect_at(fd, id, 151 * MSEC).deadline_ns, 150900 * USEC);
}

TEST(reached_deadline_fires_once_at_once)
{
	int fd = wheel_open(.tick_ns = HOUR);
	const struct tickwheel_op adds[] = {
		OP_ADD(.deadline_ns = 0),
		OP_ADD(.flags = TICKWHEEL_ABSOLUTE, .deadline_ns = 0),
		OP_ADD(.flags = TICKWHEEL_ABSOLUTE, .deadline_ns = clock_ns(CLOCK_MONOTONIC) - SEC),
	};

	for (size_t i = 0; i < ARRAY_SIZE(adds); i++) {
		uint64_t id = wheel_do(fd, adds[i]).id;

		assert_int_equal(wheel_take(fd).id, id);
		assert_silent(fd);
	}
}

TEST(huge_deadlines_saturate_to_never)
{
	static const uint64_t huge[] = { INT64_MAX, 1ULL << 63, UINT64_MAX };
	int fd = wheel_open_manual();

	wheel_advance(fd, SEC);
	for (size_t i = 0; i < ARRAY_SIZE(huge); i++) {
		uint64_t ids[] = { wheel_add(fd, huge[i], 0), wheel_add_at(fd, huge[i], 0),
				   wheel_add(fd, SEC, 0) };

		assert_int_equal(wheel_reset(fd, ids[2], huge[i]), 0);
		for (size_t k = 0; k < ARRAY_SIZE(ids); k++) {
			assert_int_equal(wheel_query(fd, ids[k]).deadline_ns, TICKWHEEL_NEVER);
			assert_place(fd, ids[k], 0, 0, 0);
		}
	}
	/* This deadline's tick lies beyond the last time that the clock can show. */
	wheel_add_at(fd, TICKWHEEL_NEVER - 1, 0);
	wheel_advance_to(fd, TICKWHEEL_NEVER - 1);
	assert_silent(fd);
}

TEST(timer_set_to_never_can_be_brought_back)
{
	int fd = wheel_open_manual();
	uint64_t id = wheel_add(fd, TICKWHEEL_NEVER, 0);

	assert_int_equal(wheel_reset(fd, id, SEC), 0);
	wheel_expect_at(fd, id, SEC);
}

TEST(textbook_hashed_wheel_of_8_slots)
{
	static const int seconds[] = { 3, 3, 8, 10, 16 };
	static const int slots[] = { 3, 3, 0, 2, 0 }, rounds[] = { 0, 0, 1, 1, 2 };
	int fd = wheel_open_manual(.tick_ns = SEC, .slots = 8, .levels = 1), fired = 0;

	for (int i = 0; i < 5; i++)
		assert_place(fd, wheel_add(fd, seconds[i] * SEC, seconds[i]), 0, slots[i],
			     rounds[i]);
	for (int now = 1; now <= 24; now++) {
		wheel_advance(fd, SEC);
		for (; fired < 5 && seconds[fired] == now; fired++)
			assert_int_equal(wheel_take(fd).user_data, now);
		assert_silent(fd);
	}
}

TEST(textbook_three_levels_of_256_slots)
{
	static const uint64_t delays[] = { 200 * MSEC, 30 * SEC, 2 * HOUR, 10 * HOUR };
	int fd = wheel_open_manual(.levels = 3);
	uint64_t ids[4];

	for (int i = 0; i < 4; i++)
		ids[i] = wheel_add(fd, delays[i], 0);
	assert_place(fd, ids[0], 0, 200, 0);
	assert_place(fd, ids[1], 1, 117, 0);
	assert_place(fd, ids[2], 2, 109, 0);
	assert_place(fd, ids[3], 2, 37, 2);
	for (int i = 0; i < 4; i++)
		wheel_expect_at(fd, ids[i], delays[i]);
}

TEST(textbook_timers_are_demoted_as_they_near)
{
	static const uint64_t delays[] = { 2 * MSEC, 350 * MSEC, 450 * MSEC, 9 * SEC };
	static const int levels[] = { 0, 1, 1, 2 };
	static const int slots[][3] = { { 2 }, { 30, 10 }, { 2, 14 }, { 8, 25, 8 } };
	int fd = wheel_open_manual(.slots = 20, .levels = 3);
	uint64_t ids[4];

	assert_int_equal(wheel_info(fd).slots, 32);
	for (int i = 0; i < 4; i++) {
		ids[i] = wheel_add(fd, delays[i], 0);
		assert_place(fd, ids[i], levels[i], slots[i][levels[i]], 0);
	}
	for (int i = 0; i < 4; i++) {
		for (int level = levels[i] - 1; level >= 0; level--) {
			wheel_advance_to(fd, delays[i] - (level ? 1000 : 30) * MSEC);
			assert_place(fd, ids[i], level, slots[i][level], 0);
		}
		wheel_expect_at(fd, ids[i], delays[i]);
	}
}

TEST(rounds_count_down_and_a_due_timer_has_no_place)
{
	int fd = wheel_open_manual(.tick_ns = SEC, .slots = 8, .levels = 1);
	uint64_t id = wheel_add(fd, 18 * SEC, 0);

	for (int left = 18; left; left--) {
		assert_place(fd, id, 0, 2, left / 8);
		wheel_advance(fd, SEC);
	}
	assert_place(fd, id, 0, 0, 0);
}

TEST_MAIN()
