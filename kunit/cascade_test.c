// SPDX-License-Identifier: GPL-2.0
/* Tests of levels, rounds and cascades, and of what they cost in visits and wake-ups. */
#include "fixture.h"

/* Try one tick either side of one, two and three rotations of every level. */
static void check_boundaries(struct kunit *test, u32 shift, u32 levels, u64 start)
{
	struct tw_wheel *wheel = new_wheel(test, MS, 1 << shift, levels);
	u64 last = 0;
	u32 level, i;

	advance_to(test, start * MS);
	for (level = 1; level <= levels; level++) {
		for (i = 0; i < 9; i++) {
			u64 span = BIT_ULL(shift * level), wait = (1 + i / 3) * span - 1 + i % 3;

			add(test, (start + wait) * MS);
			add(test, (round_up(start + 1, span) + wait) * MS);
		}
	}

	/* Sleep as the hrtimer would: each event must come in its own tick. */
	while (wheel->live) {
		u64 now = tw_wheel_next_tick(wheel, true) * MS;

		ASSERT_LE(last + 1, now);
		advance_to(test, now);
		while (wheel->due)
			ASSERT_EQ(take(test).deadline_ns, now);
		last = now;
	}
}

static void every_level_boundary_is_exact(struct kunit *test)
{
	static const u32 shapes[][2] = { { 1, 1 }, { 1, 8 }, { 3, 1 }, { 3, 3 }, { 8, 4 } };
	int i, j;

	for (i = 0; i < ARRAY_SIZE(shapes); i++) {
		u64 slots = BIT_ULL(shapes[i][0]), span = BIT_ULL(shapes[i][0] * shapes[i][1]);
		u64 starts[] = { 0, 1, slots - 1, slots, span - 1, span, 5 * span + slots + 1 };

		for (j = 0; j < ARRAY_SIZE(starts); j++)
			check_boundaries(test, shapes[i][0], shapes[i][1], starts[j]);
	}
}

static void lone_timer_takes_one_wake_up(struct kunit *test)
{
	u32 levels;

	for (levels = 1; levels <= TICKWHEEL_MAX_LEVELS; levels++) {
		struct tw_wheel *wheel = new_wheel(test, MS, 8, levels);

		EXPECT_EQ(tw_wheel_next_tick(wheel, true), TW_NO_TICK);
		add(test, HOUR);
		EXPECT_EQ(tw_wheel_next_tick(wheel, true), 3600000);
		EXPECT_EQ(advance_to(test, HOUR), 1);
	}
}

/* Spread @count timers over the @span ticks from @first, then step through them. */
static void check_pace(struct kunit *test, u32 count, u32 first, u32 span, u32 most_extra,
		       u32 most_each)
{
	struct tw_wheel *wheel = &((struct fixture *)test->priv)->wheel;
	u32 total = 0, fired = 0, i;

	for (i = 0; i < count; i++)
		add(test, (first + i * 7919 % span) * MS);
	for (i = 1; i < first + span; i++) {
		u32 visits = advance_to(test, i * MS);

		ASSERT_LE(visits - wheel->due, most_extra);
		total += visits;
		for (; wheel->due; fired++)
			ASSERT_EQ(take(test).deadline_ns, i * MS);
	}
	EXPECT_EQ(fired, count);
	ASSERT_LE(total, most_each * count);
}

static void cascade_runs_ahead_in_slices(struct kunit *test)
{
	new_wheel(test, MS, 16, 4);
	check_pace(test, 40000, 3 * 256, 256, 2 * TW_SLICE, 3);
}

static void cascade_of_the_hashed_top_runs_ahead(struct kunit *test)
{
	new_wheel(test, MS, 16, 2);
	check_pace(test, 4000, 5 * 256, 16, TW_SLICE, 2);
}

static void cascade_speeds_up_to_finish_in_time(struct kunit *test)
{
	new_wheel(test, MS, 16, 3);
	check_pace(test, 16000, 48, 32, 500, 2);
}

/* Put 4,000 timers in the slot for ticks 48 to 63, which cascades from tick 32. */
static u64 fill_a_slot(struct kunit *test)
{
	u64 id = 0;
	u32 i;

	for (i = 0; i < 4000; i++)
		id = add(test, 50 * MS);
	return id;
}

static void cascade_makes_up_for_ticks_slept_through(struct kunit *test)
{
	new_wheel(test, MS, 16, 3);
	fill_a_slot(test);
	EXPECT_EQ(advance_to(test, 31 * MS), 0);
	EXPECT_EQ(advance_to(test, 39 * MS), 2000);
	EXPECT_EQ(advance_to(test, 47 * MS), 2000);
	EXPECT_EQ(advance_to(test, 48 * MS), 0);
}

static void due_timer_goes_before_a_cascade(struct kunit *test)
{
	struct tw_wheel *wheel = new_wheel(test, MS, 16, 3);

	fill_a_slot(test);
	add(test, 40 * MS);
	tw_wheel_set_time(wheel, 40 * MS);
	EXPECT_EQ(tw_wheel_run(wheel, false).visits, 1);
	EXPECT_EQ(wheel->due, 1);
}

static void cancel_reaches_into_a_cascade(struct kunit *test)
{
	struct tw_wheel *wheel = new_wheel(test, MS, 16, 3);
	u64 last = fill_a_slot(test);
	u32 i;

	EXPECT_EQ(advance_to(test, 32 * MS), TW_SLICE);
	for (i = 0; i < 4000; i++)
		ASSERT_EQ(tw_ids_cancel(wheel, last - i), 0);
	EXPECT_EQ(tw_wheel_next_tick(wheel, true), TW_NO_TICK);
}

static void many_postpones_cost_one_visit(struct kunit *test)
{
	struct tw_wheel *wheel = new_wheel(test, MS, 256, 4);
	u64 id = add(test, 10 * MS);
	u32 i;

	for (i = 1; i <= 100; i++)
		ASSERT_EQ(tw_ids_reset(wheel, id, i * SEC, 0), 0);
	EXPECT_EQ(advance_to(test, 100 * SEC - 1), 1);
	expect_fires_at(test, id, 100 * SEC);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_level_boundary_is_exact),
	KUNIT_CASE(lone_timer_takes_one_wake_up),
	KUNIT_CASE(cascade_runs_ahead_in_slices),
	KUNIT_CASE(cascade_of_the_hashed_top_runs_ahead),
	KUNIT_CASE(cascade_speeds_up_to_finish_in_time),
	KUNIT_CASE(cascade_makes_up_for_ticks_slept_through),
	KUNIT_CASE(due_timer_goes_before_a_cascade),
	KUNIT_CASE(cancel_reaches_into_a_cascade),
	KUNIT_CASE(many_postpones_cost_one_visit),
	{}
};

struct kunit_suite tw_cascade_suite = {
	.name = "tickwheel_cascade",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};
