// SPDX-License-Identifier: GPL-2.0
/* Tests of a keyed wheel's marks, visits, kick threshold and trims, and of what they cost. */
#include "fixture.h"
#include "key_client.h"

#define LINE TICKWHEEL_LINE_KEYS

static struct tw_wheel *keyed_wheel(struct kunit *test, u32 clock)
{
	struct tickwheel_setup setup = { .flags = TICKWHEEL_KEYED | clock };

	return new_wheel_as(test, &tw_keys_kind, setup);
}

/* Does all the work short of a read. Returns the visits made. */
static u32 settle(struct tw_wheel *wheel)
{
	struct tw_slice slice;
	u32 visits = 0;

	do {
		slice = tw_wheel_run(wheel, true);
		visits += slice.visits;
		tw_keys_publish(wheel);
	} while (tw_slice_full(slice));
	return visits;
}

static void set(struct tw_wheel *wheel, u32 key, u64 deadline)
{
	if (key_set(wheel, key, deadline)) {
		tw_keys_kick(wheel);
		settle(wheel);
	}
}

static u32 kick(struct tw_wheel *wheel)
{
	tw_keys_kick(wheel);
	return settle(wheel);
}

static u32 run_at(struct tw_wheel *wheel, u64 now)
{
	tw_wheel_set_time(wheel, now);
	return settle(wheel);
}

/* Returns the next ticket's key, or -1. */
static int next_key(struct tw_wheel *wheel)
{
	u32 count = key_offer(wheel, 1);
	int key = count ? tw_keys_of(wheel)->tickets->key : -1;

	tw_keys_kind.accept(wheel, count, 0);
	tw_keys_publish(wheel);
	return key;
}

static u64 bound(struct tw_wheel *wheel, u32 key)
{
	return TICKWHEEL_NEVER - key_line(wheel, key)->bound;
}

static void line_is_filed_under_its_earliest_deadline(struct kunit *test)
{
	struct tw_wheel *wheel = keyed_wheel(test, 0);

	key_set(wheel, 0, 9 * MS);
	key_set(wheel, 14, 5 * MS - 1);
	EXPECT_EQ(kick(wheel), 1);
	EXPECT_EQ(bound(wheel, 0), 5 * MS - 1);
	EXPECT_EQ(tw_wheel_next_tick(wheel, true), 5);

	run_at(wheel, 5 * MS);
	EXPECT_EQ(next_key(wheel), 14);
	EXPECT_EQ(bound(wheel, 0), 9 * MS);
}

static void one_visit_pays_for_all_of_a_lines_postpones_and_clears(struct kunit *test)
{
	struct tw_wheel *wheel = keyed_wheel(test, 0);
	u32 i;

	set(wheel, 0, 5 * MS);
	for (i = 0; i < 1000; i++)
		EXPECT_EQ(key_set(wheel, i % LINE, i % 2 ? SEC + i * MS : TICKWHEEL_NEVER), false);
	EXPECT_EQ(tw_marks_any(&tw_keys_lines(wheel)->marks, &tw_keys_lines(wheel)->map), false);
	EXPECT_EQ(run_at(wheel, 5 * MS), 1);
	EXPECT_EQ(wheel->due, 0);
}

static void emptied_line_leaves_the_buckets(struct kunit *test)
{
	struct tw_wheel *wheel = keyed_wheel(test, 0);

	set(wheel, 0, SEC);
	set(wheel, 0, TICKWHEEL_NEVER);
	run_at(wheel, SEC);
	EXPECT_EQ(tw_wheel_next_tick(wheel, true), TW_NO_TICK);
	EXPECT_EQ(bound(wheel, 0), TICKWHEEL_NEVER);
	EXPECT_EQ(key_header(wheel)->next_look_ns, TICKWHEEL_NEVER);
}

static void visit_offers_a_line_whole_and_stops_there(struct kunit *test)
{
	struct tw_wheel *wheel = keyed_wheel(test, 0);
	u32 key;

	for (key = 0; key < 3 * LINE; key++)
		set(wheel, key, SEC);
	kick(wheel);
	run_at(wheel, SEC);
	EXPECT_EQ(wheel->due, LINE);
	EXPECT_EQ(key_header(wheel)->next_look_ns, 0);
}

static void unclaimed_key_is_repeated_only_if_its_line_is_marked(struct kunit *test)
{
	struct tw_wheel *wheel = keyed_wheel(test, 0);

	set(wheel, 0, 2 * MS);
	set(wheel, 1, 4 * MS);
	run_at(wheel, 4 * MS);
	EXPECT_EQ(next_key(wheel), 0);
	EXPECT_EQ(next_key(wheel), 1);
	EXPECT_EQ(next_key(wheel), -1);

	set(wheel, 1, SEC);
	EXPECT_EQ(next_key(wheel), 0);
	EXPECT_EQ(next_key(wheel), -1);
}

static void pass_finds_each_marked_line_once_and_in_order(struct kunit *test)
{
	static const u32 marked[] = { 0, 63, 64, 4095, 4096, 262143, 262144, 1118481 };
	struct tw_wheel *wheel = keyed_wheel(test, 0);
	struct tw_lines *lines = tw_keys_lines(wheel);
	u32 found = 0, line, i;

	for (i = 0; i < ARRAY_SIZE(marked); i++)
		key_mark(wheel, marked[i] * LINE, TICKWHEEL_MARK_LEVELS);
	tw_marks_begin(&lines->marks);
	while ((line = tw_marks_next(&lines->marks, &lines->map)) != TW_MARKS_DONE) {
		if (line == TW_MARKS_NOT_YET)
			continue;
		ASSERT_LE(found + 1, ARRAY_SIZE(marked));
		EXPECT_EQ(line, marked[found++]);
		/* The walk has gone past this line, which is so left for the next scan. */
		key_mark(wheel, 0, TICKWHEEL_MARK_LEVELS);
	}
	EXPECT_EQ(found, ARRAY_SIZE(marked));
	EXPECT_EQ(tw_marks_any(&lines->marks, &lines->map), true);
}

static void marks_past_the_last_line_lead_nowhere(struct kunit *test)
{
	struct tickwheel_setup setup = { .flags = TICKWHEEL_KEYED, .max_timers = 70 * LINE };
	struct tw_wheel *wheel = new_wheel_as(test, &tw_keys_kind, setup);
	struct tickwheel_key_header *header = key_header(wheel);

	key_line(wheel, 0);
	key_line(wheel, 40 * LINE);
	key_line(wheel, 69 * LINE);
	memset(header + 1, 0xff, TW_PAGE_SIZE - sizeof(*header));
	EXPECT_EQ(kick(wheel), 70);
	EXPECT_EQ(tw_wheel_next_tick(wheel, true), TW_NO_TICK);
}

static void cursor_waits_for_the_marks_and_stops_at_the_scans_tick(struct kunit *test)
{
	struct tw_wheel *wheel = keyed_wheel(test, 0);
	u32 line;

	for (line = 0; line < 2 * TW_SLICE; line++)
		key_set(wheel, line * LINE, 50 * MS);
	tw_wheel_set_time(wheel, 10 * MS);
	tw_keys_kick(wheel);
	EXPECT_EQ(tw_slice_full(tw_wheel_run(wheel, true)), true);
	EXPECT_EQ(wheel->buckets.cursor, 0);

	/* The walk has been here already, and the clock then jumps over both deadlines. */
	key_set(wheel, 1, 20 * MS);
	tw_wheel_set_time(wheel, SEC);
	EXPECT_EQ(next_key(wheel), 1);
}

static void mark_made_under_an_old_threshold_brings_a_scan(struct kunit *test)
{
	struct tw_wheel *wheel = keyed_wheel(test, 0);

	set(wheel, 0, 0);
	EXPECT_EQ(key_offer(wheel, 8), 1);
	EXPECT_EQ(key_set(wheel, LINE, HOUR), false);
	tw_keys_kind.accept(wheel, 1, 0);
	tw_keys_publish(wheel);
	EXPECT_EQ(tw_wheel_next_tick(wheel, true), 1);
}

static void real_time_wheel_asks_for_kicks_that_a_step_back_could_need(struct kunit *test)
{
	struct tw_wheel *wheel = keyed_wheel(test, TICKWHEEL_CLOCK_REALTIME);

	run_at(wheel, HOUR);
	set(wheel, 0, HOUR + MS);
	EXPECT_EQ(key_header(wheel)->next_look_ns, HOUR + 1);

	wheel = keyed_wheel(test, 0);
	run_at(wheel, HOUR);
	set(wheel, 0, HOUR + MS);
	EXPECT_EQ(key_header(wheel)->next_look_ns, 0);
}

static void crowded_slot_of_lines_cascades_ahead_of_time(struct kunit *test)
{
	struct tw_wheel *wheel = keyed_wheel(test, 0);
	u32 lines = 20 * TW_SLICE, visits = 0, line;
	u64 next;

	for (line = 0; line < lines; line++)
		set(wheel, line * LINE, 10 * SEC);
	kick(wheel);
	while ((next = tw_wheel_next_tick(wheel, true)) < 10000) {
		u32 share = run_at(wheel, next * MS);

		ASSERT_LE(share, TW_SLICE);
		visits += share;
	}
	EXPECT_EQ(visits, lines);
	EXPECT_EQ(wheel->due, 0);
}

static void rescan_visits_only_the_pages_that_are_there(struct kunit *test)
{
	struct tw_wheel *wheel = keyed_wheel(test, 0);

	*key_word(wheel, 9000000) = TICKWHEEL_NEVER - SEC;
	tw_keys_rescan(wheel);
	EXPECT_EQ(settle(wheel), TW_PAGE_LINES);
	EXPECT_EQ(bound(wheel, 9000000), SEC);
}

static void trim_unfiles_and_frees_the_pages_with_no_deadline(struct kunit *test)
{
	struct tw_wheel *wheel = keyed_wheel(test, 0);
	struct tw_lines *lines = tw_keys_lines(wheel);
	u32 kept = TW_PAGE_LINES * LINE;

	key_set(wheel, 0, 5 * MS);
	key_set(wheel, kept, 9 * MS);
	kick(wheel);
	set(wheel, 0, TICKWHEEL_NEVER);
	key_trim(wheel, 0);
	EXPECT_EQ(!tw_lines_find(lines, 0), true);
	EXPECT_EQ(tw_wheel_next_tick(wheel, true), 9);

	set(wheel, kept, TICKWHEEL_NEVER);
	key_trim(wheel, 0);
	EXPECT_EQ(!tw_area_find(&lines->links, 0), true);
	EXPECT_EQ(tw_wheel_next_tick(wheel, true), TW_NO_TICK);
}

static void trim_spares_a_page_that_was_written_after_its_check(struct kunit *test)
{
	struct tw_wheel *wheel = keyed_wheel(test, 0);
	struct tw_lines *lines = tw_keys_lines(wheel);
	u32 pages;

	key_line(wheel, 0);
	pages = tw_lines_idle_pages(lines, 0);
	EXPECT_EQ(pages, 1);
	set(wheel, 7, SEC);
	tw_lines_trim(lines, &wheel->buckets, 0, pages);
	run_at(wheel, SEC);
	EXPECT_EQ(next_key(wheel), 7);
}

/* A read that began in tick 10 goes on only while there is work of that tick or an earlier one. */
static void unfinished_scan_does_not_hide_earlier_ticks(struct kunit *test)
{
	struct tw_wheel *wheel = keyed_wheel(test, 0);
	u32 line;

	for (line = 0; line < 2 * TW_SLICE; line++)
		key_set(wheel, line * LINE, 5 * MS);
	tw_wheel_set_time(wheel, 11 * MS);
	ASSERT_EQ(tw_slice_full(tw_keys_kind.gather(wheel, 1, true)), true);
	ASSERT_EQ(wheel->due, 0);
	ASSERT_LE(tw_wheel_next_tick(wheel, false), 5);
}

/* Filed in the slots at once, each line would go round 125 times on average. */
static void far_lines_sit_out_most_rounds_of_a_cursor_that_is_behind(struct kunit *test)
{
	struct tickwheel_setup setup = { .flags = TICKWHEEL_KEYED, .slots = 4, .levels = 1 };
	struct tw_wheel *wheel = new_wheel_as(test, &tw_keys_kind, setup);
	u32 lines = 1000, visits, i;

	for (i = 0; i < lines; i++)
		key_set(wheel, i * LINE, (i + 1) * MS);
	tw_keys_kick(wheel);
	visits = run_at(wheel, lines * MS);
	for (i = 0; i < lines; i++) {
		ASSERT_EQ(wheel->due, 1);
		ASSERT_EQ(tw_keys_of(wheel)->tickets->key, i * LINE);
		tw_keys_kind.accept(wheel, 1, 0);
		visits += settle(wheel);
	}
	ASSERT_LE(visits, 30 * lines);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(line_is_filed_under_its_earliest_deadline),
	KUNIT_CASE(one_visit_pays_for_all_of_a_lines_postpones_and_clears),
	KUNIT_CASE(emptied_line_leaves_the_buckets),
	KUNIT_CASE(visit_offers_a_line_whole_and_stops_there),
	KUNIT_CASE(unclaimed_key_is_repeated_only_if_its_line_is_marked),
	KUNIT_CASE(pass_finds_each_marked_line_once_and_in_order),
	KUNIT_CASE(marks_past_the_last_line_lead_nowhere),
	KUNIT_CASE(cursor_waits_for_the_marks_and_stops_at_the_scans_tick),
	KUNIT_CASE(mark_made_under_an_old_threshold_brings_a_scan),
	KUNIT_CASE(real_time_wheel_asks_for_kicks_that_a_step_back_could_need),
	KUNIT_CASE(crowded_slot_of_lines_cascades_ahead_of_time),
	KUNIT_CASE(unfinished_scan_does_not_hide_earlier_ticks),
	KUNIT_CASE(far_lines_sit_out_most_rounds_of_a_cursor_that_is_behind),
	KUNIT_CASE(rescan_visits_only_the_pages_that_are_there),
	KUNIT_CASE(trim_unfiles_and_frees_the_pages_with_no_deadline),
	KUNIT_CASE(trim_spares_a_page_that_was_written_after_its_check),
	{}
};

struct kunit_suite tw_keys_suite = {
	.name = "tickwheel_keys",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};
