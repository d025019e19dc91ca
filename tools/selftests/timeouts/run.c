// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of running timeouts: their order, the limit, what callbacks may do, and shutting down. */
#include "probe.h"

static int run(size_t most)
{
	return tickwheel_timeouts_run(rig.loop, most, 0);
}

static void start_each(const char *letters, int64_t delay_ns)
{
	while (*letters)
		probe_start(*letters++, delay_ns);
}

TEST(equal_deadlines_run_in_the_order_of_their_starts)
{
	rig_open_manual();
	start_each("cab", SEC);
	assert_runs_after(SEC, "cab");
	start_each("cab", 0);
	assert_runs_after(0, "cab");
	start_each("abca", SEC);
	assert_runs_after(SEC, "bca");
}

TEST(deadlines_within_one_tick_run_in_order_and_the_queued_among_them)
{
	rig_open_manual(.tick_ns = SEC);
	probe_start('a', 30);
	probe_start('b', 10);
	probe_start('c', 20);
	handle_advance(rig.tw, SEC);
	tickwheel_timeouts_refresh(rig.loop);
	probe_start('d', 0);
	tickwheel_timeout_start_at(rig.loop, TIMEOUT('e'), 20);
	tickwheel_timeout_start_at(rig.loop, TIMEOUT('f'), 5);
	assert_runs_after(0, "fbcead");
}

TEST(an_overdue_timeout_follows_an_earlier_one_whose_tick_has_not_come)
{
	rig_open_manual();
	probe_start('a', 10200 * USEC);
	probe_start('c', 10450 * USEC);
	probe_start('d', 10800 * USEC);
	assert_runs_after(10500 * USEC, "");
	tickwheel_timeout_start_at(rig.loop, TIMEOUT('b'), 10400 * USEC);
	assert_runs_after(0, "ab");

	probe_start('e', 100 * USEC);
	assert_runs_after(200 * USEC, "");
	probe_start('f', 0);
	assert_runs_after(0, "cef");
	assert_false(tickwheel_timeouts_more(rig.loop));
	assert_int_equal(tickwheel_timeout_left(rig.loop, TIMEOUT('d')), 100 * USEC);

	handle_advance(rig.tw, 300 * USEC);
	assert_true(wheel_readable(tickwheel_fd(rig.tw), PATIENCE_MS));
	assert_runs_after(0, "d");
}

TEST(a_timeout_that_was_skipped_for_an_overdue_one_still_wakes_the_loop)
{
	rig_open(.tick_ns = 50 * MSEC);
	for (int i = 0; i < 4; i++) {
		probe_start('a', 20 * MSEC);
		probe_start('b', 0);
		while (tickwheel_timeouts_count(rig.loop))
			assert_in_range(tickwheel_timeouts_run(rig.loop, 2, PATIENCE_NS), 0, 1);
		assert_string_equal(rig_trail(), "ba");
	}
	assert_at_most(handle_info(rig.tw).events, 16);
}

TEST(a_call_stops_at_its_limit_and_says_whether_there_is_more)
{
	rig_open_manual();
	start_each("edcba", SEC);
	handle_advance(rig.tw, SEC);
	assert_int_equal(run(0), 1);
	assert_string_equal(rig_trail(), "");
	assert_int_equal(run(2), 1);
	assert_string_equal(rig_trail(), "ed");
	assert_true(tickwheel_timeouts_more(rig.loop));
	assert_int_equal(run(3), 0);
	assert_string_equal(rig_trail(), "cba");
	assert_false(tickwheel_timeouts_more(rig.loop));
}

TEST(a_timeout_that_restarts_itself_with_no_delay_runs_once_a_call)
{
	rig_open_manual();
	PROBE('a')->action = restart_at_once;
	start_each("ab", SEC);
	assert_runs_after(SEC, "ab");
	for (int i = 0; i < 3; i++) {
		assert_int_equal(tickwheel_timeouts_run(rig.loop, SIZE_MAX, -1), 1);
		assert_string_equal(rig_trail(), "a");
	}
}

static void start_d_long_ago(struct probe *probe UNUSED)
{
	tickwheel_timeout_start_at(rig.loop, TIMEOUT('d'), 0);
}

TEST(what_a_callback_starts_waits_for_the_next_call_and_holds_up_no_other)
{
	rig_open_manual();
	PROBE('a')->action = start_d_long_ago;
	start_each("abdc", SEC);
	assert_runs_after(SEC, "abc");
	assert_runs_after(0, "d");
}

static void start_b_and_dawdle(struct probe *probe UNUSED)
{
	probe_start('b', MSEC);
	handle_advance(rig.tw, SEC);
	tickwheel_timeouts_refresh(rig.loop);
}

TEST(what_a_slow_callback_starts_waits_even_if_it_comes_due_meanwhile)
{
	rig_open_manual();
	PROBE('a')->action = start_b_and_dawdle;
	start_each("ac", SEC);
	assert_runs_after(SEC, "ac");
	assert_runs_after(0, "b");
}

static void stop_self_and_b_and_move_c(struct probe *probe)
{
	tickwheel_timeout_stop(rig.loop, &probe->timeout);
	tickwheel_timeout_stop(rig.loop, TIMEOUT('b'));
	probe_start('c', SEC);
}

TEST(stop_and_start_from_a_callback_are_final_for_those_due_with_it)
{
	rig_open_manual();
	PROBE('a')->action = stop_self_and_b_and_move_c;
	tickwheel_timeout_repeat(rig.loop, TIMEOUT('a'), SEC, SEC);
	start_each("bcd", SEC);
	assert_runs_after(SEC, "ad");
	assert_runs_after(SEC, "c");
	assert_int_equal(tickwheel_timeouts_count(rig.loop), 0);
}

static void run_inside(struct probe *probe UNUSED)
{
	assert_int_equal(run(1), -EDEADLK);
}

TEST(a_callback_cannot_run_the_loop)
{
	rig_open_manual();
	PROBE('a')->action = run_inside;
	start_each("ab", 0);
	assert_runs_after(0, "ab");
}

TEST(a_call_waits_as_long_as_it_is_told_unless_interrupted)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	rig_open_manual();
	probe_start('a', SEC);
	assert_int_equal(tickwheel_timeouts_run(rig.loop, 1, 20 * MSEC), 0);
	assert_at_least(clock_ns(CLOCK_MONOTONIC) - start, 20 * MSEC);
	assert_int_equal(tickwheel_interrupt(rig.tw), 0);
	assert_int_equal(tickwheel_timeouts_run(rig.loop, 1, -1), -ECANCELED);
	assert_runs_after(SEC, "a");
}

static void shut_down(struct probe *probe UNUSED)
{
	struct tickwheel_timeout *timeout;
	unsigned int found = 0;
	uint32_t cursor = 0;

	assert_int_equal(tickwheel_timeouts_count(rig.loop), 4);
	probe_start('f', 0);
	while ((timeout = tickwheel_timeouts_walk(rig.loop, &cursor))) {
		found += 1 << (TICKWHEEL_OWNER(timeout, struct probe, timeout)->letter - 'a');
		tickwheel_timeout_release(rig.loop, timeout);
	}
	assert_int_equal(found, 0x3e);
}

TEST(the_first_of_three_due_together_finds_the_others_when_it_shuts_down)
{
	rig_open_manual();
	PROBE('a')->action = shut_down;
	start_each("abc", SEC);
	probe_start('d', HOUR);
	probe_start('e', INT64_MAX);
	assert_runs_after(SEC, "a");
	assert_int_equal(tickwheel_timeouts_count(rig.loop), 0);
	assert_runs_after(HOUR, "");
}

TEST(freeing_the_loop_ends_its_timeouts_and_touches_none)
{
	struct tickwheel_timeout *gone = guarded_alloc(getpagesize());
	struct tickwheel_timer timer;
	uint64_t cursor = 0;

	rig_open_manual();
	for (int i = 0; i < 3; i++) {
		assert_int_equal(tickwheel_timeout_init(rig.loop, &gone[i], NULL), 0);
		tickwheel_timeout_start(rig.loop, &gone[i], i * SEC);
	}
	handle_advance(rig.tw, SEC);
	assert_int_equal(run(0), 1);
	assert_ok(mprotect(gone, getpagesize(), PROT_NONE));
	rig_free_loop();
	tickwheel_timeouts_free(NULL);
	assert_int_equal(tickwheel_list(rig.tw, &cursor, &timer, 1), 0);
}

TEST_MAIN()
