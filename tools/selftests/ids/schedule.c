// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* When a timer is due: never early, exactly once, in order, on any geometry. */
#include "wheel.h"

static const struct tickwheel_setup geometries[] = {
	{ .slots = 256, .levels = 4 },
	{ .slots = 256, .levels = 1 },
	{ .slots = 2, .levels = 1 },
	{ .slots = 2, .levels = 8 },
	{ .slots = 8, .levels = 3 },
	{ .slots = 4096, .levels = 2 },
};

static int open_geometry(size_t i)
{
	return wheel_open_manual(.slots = geometries[i].slots, .levels = geometries[i].levels);
}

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

TEST(odd_ticks_divide_exactly_at_large_times)
{
	static const uint64_t ticks[] = { 10007, 16666667, HOUR - 1 };

	for (size_t i = 0; i < ARRAY_SIZE(ticks); i++) {
		uint64_t tick = ticks[i], edge = (TICKWHEEL_NEVER / tick - 2) * tick;
		int fd = wheel_open_manual(.tick_ns = tick);
		uint64_t after = wheel_add(fd, edge + 1, 0);

		wheel_expect_at(fd, wheel_add(fd, edge, 0), edge);
		wheel_expect_at(fd, after, edge + tick);
	}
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

TEST(delay_beyond_the_span_waits_its_rounds)
{
	for (size_t i = 0; i < ARRAY_SIZE(geometries); i++) {
		int fd = open_geometry(i);
		uint64_t span = MSEC, near, far;

		for (uint32_t level = 0; level < geometries[i].levels; level++)
			span *= geometries[i].slots;
		near = wheel_add(fd, span + 5 * MSEC, 0);
		far = wheel_add(fd, 3 * span + 5 * MSEC, 0);
		wheel_advance(fd, 5 * MSEC);
		assert_silent(fd);
		wheel_expect_at(fd, near, span + 5 * MSEC);
		wheel_expect_at(fd, far, 3 * span + 5 * MSEC);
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

TEST(geometry_never_changes_the_due_tick)
{
	static const uint64_t ticks[] = { 1, 2, 7, 8, 9, 255, 256, 257, 511, 512, 4096, 65535,
					  65536, 65537, 1 << 24, 1ULL << 32 };

	for (size_t i = 0; i < ARRAY_SIZE(geometries); i++) {
		uint64_t ids[ARRAY_SIZE(ticks)];
		int fd = open_geometry(i);

		for (size_t k = 0; k < ARRAY_SIZE(ticks); k++)
			ids[k] = wheel_add(fd, ticks[k] * MSEC - 1, 0);
		for (size_t k = 0; k < ARRAY_SIZE(ticks); k++)
			wheel_expect_at(fd, ids[k], ticks[k] * MSEC);
	}
}

/* Each timer must come in the very step that crosses its tick, and then be gone. */
static void random_run(int fd, uint32_t count, int deadline_bits, int step_bits, uint64_t *seed)
{
	struct tickwheel_event *events = calloc(count, sizeof(*events));
	struct tickwheel_op *ops = calloc(count, sizeof(*ops));
	uint64_t now = 0, previous = 0;

	for (uint32_t i = 0; i < count; i++)
		ops[i] = OP_ADD(.deadline_ns = 1 + random_below(seed, 1ULL << deadline_bits),
				.user_data = i);
	wheel_do_all(fd, ops, count);

	while (count) {
		uint64_t before = now;
		int got;

		now += 1 + random_below(seed, 1ULL << step_bits);
		wheel_advance_to(fd, now);
		if (!wheel_readable(fd, 0))
			continue;
		got = wheel_read(fd, events, count);
		assert_in_range(got, 1, count);
		for (int i = 0; i < got; i++) {
			struct tickwheel_op *op = &ops[events[i].user_data];
			uint64_t due = (op->deadline_ns + MSEC - 1) / MSEC * MSEC;

			assert_int_equal(events[i].id, op->id);
			assert_in_range(due, before + 1, now);
			assert_at_least(due, previous);
			previous = due;
			op->id = 0;
		}
		count -= got;
	}
	assert_int_equal(wheel_info(fd).live, 0);
	free(events);
	free(ops);
}

TEST(random_timers_fire_once_in_the_step_that_crosses_them)
{
	uint64_t seed = random_seed();

	random_run(open_geometry(0), 10000, 52, 48, &seed);
	random_run(open_geometry(1), 1000, 52, 48, &seed);
	random_run(open_geometry(3), 1000, 30, 23, &seed);
	random_run(open_geometry(4), 3000, 32, 27, &seed);
	random_run(open_geometry(5), 1000, 44, 39, &seed);
}

TEST(real_hrtimer_is_never_early)
{
	int fd = wheel_open(.tick_ns = 100 * USEC, .slots = 8, .levels = 3);
	uint64_t first = clock_ns(CLOCK_MONOTONIC) + 20 * MSEC;

	wheel_fill(fd, 100, first, 1234567, NULL);
	for (int i = 0; i < 100; i++) {
		struct tickwheel_event event = wheel_wait(fd);

		assert_at_least(clock_ns(CLOCK_MONOTONIC), event.deadline_ns);
		assert_int_equal(event.deadline_ns, first + event.user_data * 1234567);
	}
	assert_int_equal(wheel_info(fd).live, 0);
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
	int fd = wheel_open_manual(.slots = 20, .levels = 3);
	uint64_t ids[4];

	assert_int_equal(wheel_info(fd).slots, 32);
	for (int i = 0; i < 4; i++) {
		ids[i] = wheel_add(fd, delays[i], 0);
		assert_int_equal(wheel_query(fd, ids[i]).status.level, levels[i]);
	}
	for (int i = 0; i < 4; i++) {
		for (int level = levels[i] - 1; level >= 0; level--) {
			wheel_advance_to(fd, delays[i] - (level ? 1000 : 30) * MSEC);
			assert_int_equal(wheel_query(fd, ids[i]).status.level, level);
		}
		wheel_expect_at(fd, ids[i], delays[i]);
	}
}

TEST(rounds_count_down_and_a_due_timer_has_no_place)
{
	int fd = wheel_open_manual(.tick_ns = SEC, .slots = 8, .levels = 1);
	uint64_t id = wheel_add(fd, 18 * SEC, 0);

	for (int rounds = 2; rounds >= 0; rounds--) {
		assert_place(fd, id, 0, 2, rounds);
		wheel_advance(fd, 8 * SEC);
	}
	assert_place(fd, id, 0, 0, 0);
}

TEST_MAIN()
