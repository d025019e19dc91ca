// SPDX-License-Identifier: GPL-2.0
/* Geometries, tick arithmetic and the textbook examples. */
#include "fixture.h"

static void expect_place(struct kunit *test, u64 id, u32 level, u32 slot, u64 rounds)
{
	struct tickwheel_status status = query(test, id).status;

	EXPECT_EQ(status.level, level);
	EXPECT_EQ(status.slot, slot);
	EXPECT_EQ(status.rounds, rounds);
}

static void slots_round_up_to_a_power_of_two(struct kunit *test)
{
	static const u32 slots[][2] = { { 1, 2 }, { 2, 2 }, { 3, 4 }, { 257, 512 },
					{ 65535, 65536 }, { 65536, 65536 } };
	struct tw_geometry geo;
	int i;

	for (i = 0; i < ARRAY_SIZE(slots); i++) {
		ASSERT_EQ(tw_geometry_init(&geo, MS, slots[i][0], 1), 0);
		EXPECT_EQ(tw_geometry_slots(&geo), slots[i][1]);
	}
}

static void geometry_out_of_range_is_refused(struct kunit *test)
{
	struct tw_geometry geo;

	EXPECT_EQ(tw_geometry_init(&geo, 9999, 8, 1), -EINVAL);
	EXPECT_EQ(tw_geometry_init(&geo, HOUR + 1, 8, 1), -EINVAL);
	EXPECT_EQ(tw_geometry_init(&geo, MS, 65537, 1), -EINVAL);
	EXPECT_EQ(tw_geometry_init(&geo, MS, 8, 9), -EINVAL);
	EXPECT_EQ(tw_geometry_init(&geo, MS, 256, 8), -EINVAL);
	EXPECT_EQ(tw_geometry_init(&geo, MS, 512, 7), 0);
}

static void reciprocal_divides_exactly(struct kunit *test)
{
	static const u64 ticks[] = { 10000, 10007, 1 << 14, MS, 999999937, HOUR - 1, HOUR };
	struct tw_geometry geo;
	int i, bit;

	for (i = 0; i < ARRAY_SIZE(ticks); i++) {
		ASSERT_EQ(tw_geometry_init(&geo, ticks[i], 2, 1), 0);
		for (bit = 43; bit < 64; bit++) {
			u64 tick = div64_u64(BIT_ULL(bit) - 2, ticks[i]), ns = tick * ticks[i];

			EXPECT_EQ(tw_tick_at(&geo, ns - 1), tick - 1);
			EXPECT_EQ(tw_tick_at(&geo, ns), tick);
			EXPECT_EQ(tw_tick_due(&geo, ns), tick);
			EXPECT_EQ(tw_tick_due(&geo, ns + 1), tick + 1);
		}
	}
}

static void mintree_finds_the_least_leaf(struct kunit *test)
{
	struct tw_mintree tree;
	u64 memory[2 * 11];
	u32 leaf;

	tw_mintree_init(&tree, memory, 11);
	for (leaf = 0; leaf < 11; leaf++)
		tw_mintree_set(&tree, leaf * 7 % 11, 100 + leaf);
	for (leaf = 0; leaf < 11; leaf++) {
		EXPECT_EQ(tw_mintree_min(&tree), 100 + leaf);
		EXPECT_EQ(tw_mintree_min_leaf(&tree), leaf * 7 % 11);
		tw_mintree_set(&tree, leaf * 7 % 11, U64_MAX);
	}
	EXPECT_EQ(tw_mintree_min(&tree), U64_MAX);
}

static void textbook_eight_slots_with_rounds(struct kunit *test)
{
	static const u32 seconds[] = { 3, 3, 8, 10, 16 };
	static const u32 slot[] = { 3, 3, 0, 2, 0 }, rounds[] = { 0, 0, 1, 1, 2 };
	u64 id[5];
	int i;

	new_wheel(test, SEC, 8, 1);
	for (i = 0; i < 5; i++) {
		id[i] = add(test, seconds[i] * SEC);
		expect_place(test, id[i], 0, slot[i], rounds[i]);
	}
	expect_fires_at(test, id[0], 3 * SEC);
	EXPECT_EQ(take(test).id, id[1]);
	expect_place(test, id[3], 0, 2, 0);
	for (i = 2; i < 5; i++)
		expect_fires_at(test, id[i], seconds[i] * SEC);
}

static void textbook_ten_slots(struct kunit *test)
{
	struct tw_wheel *wheel = new_wheel(test, SEC, 10, 1);
	u64 first = add(test, 5 * SEC), second = add(test, 11 * SEC);

	advance_to(test, 4 * SEC);
	EXPECT_EQ(wheel->due, 0);
	advance_to(test, 6 * SEC);
	EXPECT_EQ(take(test).id, first);
	advance_to(test, 10 * SEC);
	EXPECT_EQ(wheel->due, 0);
	advance_to(test, 12 * SEC);
	EXPECT_EQ(take(test).id, second);
}

static void textbook_three_levels(struct kunit *test)
{
	static const u64 when[] = { 200 * MS, 30 * SEC, 2 * HOUR, 10 * HOUR };
	u64 id[4];
	int i;

	new_wheel(test, MS, 256, 3);
	for (i = 0; i < 4; i++)
		id[i] = add(test, when[i]);
	expect_place(test, id[0], 0, 200, 0);
	expect_place(test, id[1], 1, 117, 0);
	expect_place(test, id[2], 2, 109, 0);
	expect_place(test, id[3], 2, 37, 2);
	for (i = 0; i < 4; i++)
		expect_fires_at(test, id[i], when[i]);
}

static void textbook_demotion(struct kunit *test)
{
	u64 a, b, c, d;

	new_wheel(test, MS, 20, 3);
	a = add(test, 2 * MS);
	b = add(test, 350 * MS);
	c = add(test, 450 * MS);
	d = add(test, 9 * SEC);
	expect_place(test, c, 1, 14, 0);
	expect_place(test, d, 2, 8, 0);
	expect_fires_at(test, a, 2 * MS);
	expect_fires_at(test, b, 350 * MS);
	advance_to(test, 440 * MS);
	expect_place(test, c, 0, 2, 0);
	expect_fires_at(test, c, 450 * MS);
	advance_to(test, 8500 * MS);
	expect_place(test, d, 1, 25, 0);
	expect_fires_at(test, d, 9 * SEC);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(slots_round_up_to_a_power_of_two),
	KUNIT_CASE(geometry_out_of_range_is_refused),
	KUNIT_CASE(reciprocal_divides_exactly),
	KUNIT_CASE(mintree_finds_the_least_leaf),
	KUNIT_CASE(textbook_eight_slots_with_rounds),
	KUNIT_CASE(textbook_ten_slots),
	KUNIT_CASE(textbook_three_levels),
	KUNIT_CASE(textbook_demotion),
	{}
};

struct kunit_suite tw_geometry_suite = {
	.name = "tickwheel_geometry",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};
