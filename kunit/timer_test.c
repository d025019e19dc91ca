// SPDX-License-Identifier: GPL-2.0
/* Tests of the parts of an id's life that ioctls cannot show or arrange. Selftests do the rest. */
#include "fixture.h"
#include "model.h"

static struct tw_wheel *default_wheel(struct kunit *test)
{
	return new_wheel(test, MS, 256, 4);
}

static void cancel_is_final_in_every_state(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);
	u64 id[] = {
		add_full(test, MS, 0, true),	/* idle */
		add(test, 2 * MS),		/* due */
		add_full(test, 2 * MS, MS, false),
		add(test, 4 * MS),		/* past its tick, and not yet found */
		add(test, 9 * MS),		/* pending */
		add(test, HOUR),
		add(test, TICKWHEEL_NEVER),
	};
	int i;

	advance_to(test, 2 * MS);
	EXPECT_EQ(take(test).id, id[0]);
	tw_wheel_set_time(wheel, 5 * MS);
	EXPECT_EQ(query(test, id[0]).status.state, TICKWHEEL_STATE_IDLE);
	EXPECT_EQ(query(test, id[3]).status.state, TICKWHEEL_STATE_DUE);

	for (i = 0; i < ARRAY_SIZE(id); i++) {
		EXPECT_EQ(tw_ids_cancel(wheel, id[i]), 0);
		EXPECT_EQ(tw_ids_cancel(wheel, id[i]), -ENOENT);
	}
	EXPECT_EQ(tw_wheel_next_tick(wheel, true), TW_NO_TICK);
	EXPECT_EQ(advance_to(test, 2 * HOUR), 0);
	EXPECT_EQ(wheel->live + wheel->due, 0);
}

static void entry_out_of_tags_is_retired(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);
	u64 id[3];
	int i;

	tw_ids_table(wheel)->first_tag = TW_TAG_LAST - 1;
	for (i = 0; i < 3; i++) {
		id[i] = add(test, SEC);
		EXPECT_EQ(tw_ids_cancel(wheel, id[i]), 0);
	}
	EXPECT_EQ(id[1], id[0] + BIT_ULL(32));
	EXPECT_EQ(id[2], id[0] + 1);
	EXPECT_EQ(tw_ids_cancel(wheel, id[1]), -ENOENT);
}

static void close_loses_to_a_postpone(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);
	u64 id = add(test, MS);
	struct tickwheel_cell *cell = tw_table_cell(tw_ids_table(wheel), TICKWHEEL_ID_CELL(id));
	u64 seen = tw_cell_load(cell, id);

	KUNIT_EXPECT_TRUE(test, tw_model_postpone(wheel, id, SEC));
	KUNIT_EXPECT_FALSE(test, tw_cell_try_close(cell, id, seen));
	expect_fires_at(test, id, SEC);
}

static void listing_skips_free_entries_a_slice_at_a_time(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);
	struct tickwheel_timer timer;
	u64 cursor = 0, last = 0;
	u32 i;

	for (i = 0; i < 300; i++)
		last = add(test, SEC);
	for (i = 1; i < 300; i++)
		ASSERT_EQ(tw_ids_cancel(wheel, last - i), 0);

	EXPECT_EQ(tw_ids_list(wheel, &cursor, &timer, 1), 0);
	EXPECT_EQ(cursor, TW_SLICE);
	ASSERT_EQ(tw_ids_list(wheel, &cursor, &timer, 1), 1);
	EXPECT_EQ(timer.id, last);
	KUNIT_EXPECT_TRUE(test, tw_wheel_list_done(wheel, cursor));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(cancel_is_final_in_every_state),
	KUNIT_CASE(entry_out_of_tags_is_retired),
	KUNIT_CASE(close_loses_to_a_postpone),
	KUNIT_CASE(listing_skips_free_entries_a_slice_at_a_time),
	{}
};

struct kunit_suite tw_timer_suite = {
	.name = "tickwheel_timer",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};
