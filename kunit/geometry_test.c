// SPDX-License-Identifier: GPL-2.0
/* Tests of tick arithmetic, and of the tree that finds the earliest slot. */
#include "fixture.h"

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

static struct kunit_case cases[] = {
	KUNIT_CASE(reciprocal_divides_exactly),
	KUNIT_CASE(mintree_finds_the_least_leaf),
	{}
};

struct kunit_suite tw_geometry_suite = {
	.name = "tickwheel_geometry",
	.test_cases = cases,
};
