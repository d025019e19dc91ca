// SPDX-License-Identifier: GPL-2.0
/* The life of one timer: its states, its id and its deadline. */
#include "fixture.h"
#include "model.h"

static struct tw_wheel *default_wheel(struct kunit *test)
{
	return new_wheel(test, MS, 256, 4);
}

static void deadline_rounds_up_to_a_tick(struct kunit *test)
{
	u64 id;

	default_wheel(test);
	advance_to(test, 100900000);
	id = add(test, 150900000);
	EXPECT_EQ(query(test, id).deadline_ns, 150900000);
	expect_fires_at(test, id, 151 * MS);
}

static void deadline_already_reached_is_due_at_once(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);

	advance_to(test, SEC + 5);
	add(test, 0);
	add(test, SEC + 5);
	add(test, SEC + 6);
	EXPECT_EQ(wheel->due, 2);
}

static void late_wheel_delivers_in_tick_order(struct kunit *test)
{
	u32 i;

	new_wheel(test, MS, 4, 3);
	for (i = 0; i < 1009; i++)
		add(test, (1 + i * 389 % 1009) * MS);
	advance_to(test, HOUR);
	for (i = 1; i <= 1009; i++)
		ASSERT_EQ(take(test).deadline_ns, i * MS);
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

static void reset_withdraws_a_due_event(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);
	u64 id = add(test, MS);

	advance_to(test, MS);
	EXPECT_EQ(tw_ids_reset(wheel, id, SEC, 0), 0);
	expect_fires_at(test, id, SEC);
}

static void reset_moves_both_ways(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);
	u64 sooner = add(test, HOUR), later = add(test, MS);

	EXPECT_EQ(tw_ids_reset(wheel, sooner, 7 * MS, 0), 0);
	EXPECT_EQ(tw_ids_reset(wheel, later, 2 * HOUR, 0), 0);
	expect_fires_at(test, sooner, 7 * MS);
	expect_fires_at(test, later, 2 * HOUR);
}

static void kept_timer_idles_until_reset(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);
	u64 id = add_full(test, MS, 0, true);

	expect_fires_at(test, id, MS);
	EXPECT_EQ(query(test, id).deadline_ns, MS);
	EXPECT_EQ(tw_ids_reset(wheel, id, SEC, 0), 0);
	expect_fires_at(test, id, SEC);
	EXPECT_EQ(wheel->live, 1);
}

static void periodic_timer_keeps_its_phase(struct kunit *test)
{
	struct tickwheel_event event;
	u64 i;

	default_wheel(test);
	add_full(test, 10 * MS, 10 * MS, false);
	for (i = 1; i <= 1000; i++) {
		advance_to(test, i * 10 * MS + 3 * MS);
		event = take(test);
		ASSERT_EQ(event.deadline_ns, i * 10 * MS);
		ASSERT_EQ(event.count, 1);
	}
}

static void unread_periodic_timer_counts_for_free(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);
	u64 id = add_full(test, 1, 1, false);

	advance_to(test, MS);
	EXPECT_EQ(tw_wheel_next_tick(wheel, true), TW_NO_TICK);
	EXPECT_EQ(advance_to(test, HOUR), 0);
	EXPECT_EQ(take(test).count, HOUR);
	EXPECT_EQ(query(test, id).deadline_ns, HOUR + 1);
}

static void huge_deadlines_saturate(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);
	u64 periodic = add_full(test, MS, TICKWHEEL_NEVER, false);

	add(test, TICKWHEEL_NEVER);
	add(test, TICKWHEEL_NEVER - 1);
	expect_fires_at(test, periodic, MS);
	EXPECT_EQ(query(test, periodic).deadline_ns, TICKWHEEL_NEVER);
	advance_to(test, TICKWHEEL_NEVER - 1);
	EXPECT_EQ(wheel->due, 0);
}

static void dead_id_misses_the_next_occupant(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);
	u64 dead = add(test, SEC), heir;

	EXPECT_EQ(tw_ids_cancel(wheel, dead), 0);
	EXPECT_EQ(tw_ids_cancel(wheel, dead + BIT_ULL(32)), -ENOENT);
	heir = add(test, SEC);
	EXPECT_EQ(TICKWHEEL_ID_CELL(heir), TICKWHEEL_ID_CELL(dead));
	EXPECT_EQ(tw_ids_reset(wheel, dead, MS, 0), -ENOENT);
	EXPECT_EQ(tw_ids_cancel(wheel, heir | BIT_ULL(63)), -ENOENT);
	EXPECT_EQ(tw_ids_cancel(wheel, 0), -ENOENT);
	EXPECT_EQ(tw_ids_cancel(wheel, U64_MAX), -ENOENT);
	KUNIT_EXPECT_FALSE(test, tw_model_postpone(wheel, dead, HOUR));
	expect_fires_at(test, heir, SEC);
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

static void cap_counts_unread_events(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);
	u64 id;

	wheel->max_timers = 1;
	add(test, 0);
	EXPECT_EQ(tw_ids_add(wheel, SEC, 0, 0, false, &id), -ENOSPC);
	take(test);
	EXPECT_EQ(tw_ids_add(wheel, SEC, 0, 0, false, &id), 0);
}

static void only_a_pending_one_shot_is_open_to_postponing(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);
	u64 due = add(test, MS), periodic = add_full(test, HOUR, SEC, false);
	u64 pending = add(test, 2 * MS);

	advance_to(test, MS);
	KUNIT_EXPECT_FALSE(test, tw_model_postpone(wheel, due, SEC));
	KUNIT_EXPECT_FALSE(test, tw_model_postpone(wheel, periodic, 2 * HOUR));
	KUNIT_EXPECT_TRUE(test, tw_model_postpone(wheel, pending, SEC));
	EXPECT_EQ(take(test).id, due);
	expect_fires_at(test, pending, SEC);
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

static void due_timers_stay_due_when_the_clock_goes_back(struct kunit *test)
{
	struct tw_wheel *wheel = default_wheel(test);
	u64 pending = add(test, 2 * HOUR), fresh;
	u32 i;

	for (i = 0; i < 1000; i++)
		add(test, HOUR - i * MS);
	tw_wheel_set_time(wheel, HOUR);
	while (!tw_wheel_set_time(wheel, SEC))
		tw_wheel_run(wheel, false);
	for (i = 0; i < 1000; i++)
		take(test);

	fresh = add(test, 2 * SEC);
	expect_fires_at(test, fresh, 2 * SEC);
	expect_fires_at(test, pending, 2 * HOUR);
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
	KUNIT_CASE(deadline_rounds_up_to_a_tick),
	KUNIT_CASE(deadline_already_reached_is_due_at_once),
	KUNIT_CASE(late_wheel_delivers_in_tick_order),
	KUNIT_CASE(cancel_is_final_in_every_state),
	KUNIT_CASE(reset_withdraws_a_due_event),
	KUNIT_CASE(reset_moves_both_ways),
	KUNIT_CASE(kept_timer_idles_until_reset),
	KUNIT_CASE(periodic_timer_keeps_its_phase),
	KUNIT_CASE(unread_periodic_timer_counts_for_free),
	KUNIT_CASE(huge_deadlines_saturate),
	KUNIT_CASE(dead_id_misses_the_next_occupant),
	KUNIT_CASE(entry_out_of_tags_is_retired),
	KUNIT_CASE(cap_counts_unread_events),
	KUNIT_CASE(only_a_pending_one_shot_is_open_to_postponing),
	KUNIT_CASE(close_loses_to_a_postpone),
	KUNIT_CASE(due_timers_stay_due_when_the_clock_goes_back),
	KUNIT_CASE(listing_skips_free_entries_a_slice_at_a_time),
	{}
};

struct kunit_suite tw_timer_suite = {
	.name = "tickwheel_timer",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};
