// SPDX-License-Identifier: GPL-2.0
// runs: local stock
/*
 * Tests that each call on timeouts does little however many there are, and that coming due
 * takes no memory.
 */
#include "probe.h"

#define CROWD		100000
/* This counts visits to lines. Visiting all the CROWD timeouts once takes 6,667. */
#define FEW_VISITS	4096
#define MB		(1024 * 1024ULL)

static struct tickwheel_timeout *crowd;
static uint64_t *deadlines;
static size_t runs, last;

/* Timeouts were started in the order of their numbers, which therefore breaks ties. */
static void expect_in_order(struct tickwheel_timeouts *loop UNUSED,
			    struct tickwheel_timeout *timeout)
{
	size_t number = timeout - crowd;
	uint64_t least = number > last ? deadlines[last] : deadlines[last] + 1;

	if (runs++ && deadlines[number] < least)
		fail();
	last = number;
}

static void start_crowd(uint64_t first, uint64_t span)
{
	uint64_t seed = random_seed();

	crowd = crowd ?: guarded_alloc(CROWD * sizeof(*crowd));
	deadlines = deadlines ?: guarded_alloc(CROWD * sizeof(*deadlines));
	runs = 0;
	for (size_t i = 0; i < CROWD; i++) {
		deadlines[i] = first + random_below(&seed, span);
		if (tickwheel_timeout_init(rig.loop, &crowd[i], expect_in_order))
			fail();
		tickwheel_timeout_start_at(rig.loop, &crowd[i], deadlines[i]);
	}
}

/* Run with a limit of 1 until one has run, or none is due. Returns the calls that it took. */
static unsigned int run_to_first(void)
{
	uint64_t visits = handle_info(rig.tw).visits;
	unsigned int calls = 0;

	for (int more = 1; more && !runs; calls++) {
		uint64_t before = visits;

		more = tickwheel_timeouts_run(rig.loop, 1, 0);
		assert_in_range(more, 0, 1);
		visits = handle_info(rig.tw).visits;
		assert_at_most(visits - before, FEW_VISITS);
	}
	return calls;
}

static void run_rest(void)
{
	while (tickwheel_timeouts_run(rig.loop, 256, 0))
		;
	assert_int_equal(runs, CROWD);
}

TEST(a_crowd_that_is_due_runs_in_order_in_short_calls_and_no_more_memory)
{
	static const uint64_t spans[] = { 1, MSEC, 10 * SEC };

	for (size_t i = 0; i < ARRAY_SIZE(spans); i++) {
		uint64_t waiting;

		rig_open_manual();
		start_crowd(SEC + 1, spans[i]);
		handle_advance(rig.tw, MSEC);
		waiting = resident_bytes();
		handle_advance(rig.tw, HOUR);
		run_to_first();
		assert_int_equal(runs, 1);
		assert_at_most(resident_bytes(), waiting + MB);
		run_rest();
		rig_close();
	}
}

TEST(a_driven_loop_calls_back_before_it_has_seen_the_later_ticks)
{
	uint64_t now;

	rig_open(.flags = TICKWHEEL_LOCAL | TICKWHEEL_DRIVEN);
	now = tickwheel_timeouts_now(rig.loop);
	start_crowd(now + SEC, 10 * SEC);
	for (int call = 0; call < 20; call++)
		assert_int_equal(tickwheel_timeouts_run_at(rig.loop, now + HOUR, 1), 1);
	assert_at_least(runs, 1);
	while (tickwheel_timeouts_run_at(rig.loop, now + HOUR, 256))
		;
	assert_int_equal(runs, CROWD);
}

TEST(sorting_the_timeouts_of_one_tick_is_spread_over_calls)
{
	rig_open_manual();
	start_crowd(SEC + 1, MSEC);
	handle_advance(rig.tw, HOUR);
	/* The sort takes ten rounds of merging, and a call makes a few thousand steps. */
	assert_at_least(run_to_first(), CROWD * 10 / 4096);
}

TEST(timeouts_that_are_stopped_in_the_middle_of_a_sort_leave_the_others_in_order)
{
	uint64_t seed = random_seed();
	size_t stopped = 0;

	rig_open_manual();
	start_crowd(SEC + 1, MSEC);
	handle_advance(rig.tw, HOUR);
	while (!runs && tickwheel_timeouts_run(rig.loop, 1, 0)) {
		for (int i = 0; i < 200; i++) {
			struct tickwheel_timeout *timeout = &crowd[random_below(&seed, CROWD)];

			stopped += tickwheel_timeout_is_active(timeout);
			tickwheel_timeout_stop(rig.loop, timeout);
		}
	}
	assert_at_least(stopped, CROWD / 10);
	assert_int_equal(runs, 1);
	runs += stopped;
	run_rest();
}

TEST(a_crowd_that_was_stopped_is_cleared_away_in_short_calls)
{
	rig_open(.flags = TICKWHEEL_CLOCK_MANUAL);
	probe_start('a', SEC);
	probe_start('b', 3 * SEC);
	start_crowd(2 * SEC, 1);
	handle_advance(rig.tw, MSEC);
	for (size_t i = 0; i < CROWD; i++)
		tickwheel_timeout_stop(rig.loop, &crowd[i]);
	handle_advance(rig.tw, HOUR);
	run_to_first();
	assert_string_equal(rig_trail(), "ab");
}

/* Otherwise an edge-triggered loop would never hear from the descriptor again. */
TEST(a_run_reports_more_until_a_crowd_is_filed)
{
	rig_open_manual();
	start_crowd(HOUR, 1);
	run_to_first();
	assert_false(wheel_readable(tickwheel_fd(rig.tw), 0));
	assert_at_least(handle_info(rig.tw).visits, CROWD / TICKWHEEL_LINE_KEYS * 9 / 10);
}

TEST(a_crowd_that_is_restarted_at_once_in_every_turn_still_runs)
{
	rig_open_manual();
	start_crowd(HOUR, 1);
	for (size_t turn = 1; turn <= 3; turn++) {
		for (size_t i = turn; i < CROWD / 10; i++)
			tickwheel_timeout_start(rig.loop, &crowd[i], 0);
		assert_int_equal(tickwheel_timeouts_run(rig.loop, 1, 0), 1);
		assert_int_equal(runs, turn);
	}
}

TEST(memory_goes_back_a_little_at_a_time)
{
	uint64_t held, full;

	rig_open_manual();
	start_crowd(HOUR, 1);
	full = handle_info(rig.tw).memory_bytes;
	held = full;
	for (size_t i = 0; i < CROWD; i++) {
		uint64_t before = held;

		tickwheel_timeout_release(rig.loop, &crowd[i]);
		if (i % 1024)
			continue;
		held = handle_info(rig.tw).memory_bytes;
		/* The crowd's lines are under 1 MB. The rest of a huge page may go at once. */
		if (before < held + MB)
			assert_at_most(before, held + 2 * getpagesize() + MB / 8);
	}
	assert_at_most(held, full / 2);
}

TEST_MAIN()
