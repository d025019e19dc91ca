// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of one timeout: its key, starting, repeating, stopping, and the time left. */
#include "probe.h"

#define NEVER	TICKWHEEL_NEVER

_Static_assert(sizeof(struct tickwheel_timeout) <= 32, "a timeout is small enough to embed");

static void assert_inactive(char letter)
{
	assert_false(tickwheel_timeout_is_active(TIMEOUT(letter)));
	assert_int_equal(tickwheel_timeout_deadline(rig.loop, TIMEOUT(letter)), NEVER);
	assert_int_equal(tickwheel_timeout_left(rig.loop, TIMEOUT(letter)), 0);
}

static void assert_active(char letter, uint64_t deadline, uint64_t left)
{
	assert_int_equal(tickwheel_timeout_is_active(TIMEOUT(letter)), 1);
	assert_int_equal(tickwheel_timeout_deadline(rig.loop, TIMEOUT(letter)), deadline);
	assert_int_equal(tickwheel_timeout_left(rig.loop, TIMEOUT(letter)), left);
}

static void expect_inactive(struct probe *probe)
{
	assert_inactive(probe->letter);
}

TEST(a_one_shot_is_active_from_its_start_until_it_runs_once)
{
	rig_open_manual();
	PROBE('a')->action = expect_inactive;
	assert_inactive('a');
	tickwheel_timeout_stop(rig.loop, TIMEOUT('a'));
	assert_int_equal(tickwheel_timeouts_count(rig.loop), 0);

	probe_start('a', SEC);
	assert_active('a', SEC, SEC);
	assert_int_equal(tickwheel_timeouts_count(rig.loop), 1);
	assert_runs_after(SEC - 1, "");
	assert_active('a', SEC, 1);
	assert_runs_after(1, "a");
	assert_int_equal(tickwheel_timeouts_count(rig.loop), 0);
	assert_runs_after(HOUR, "");
}

TEST(a_second_start_replaces_the_first_whichever_is_earlier)
{
	rig_open_manual();
	probe_start('a', SEC);
	probe_start('a', 3 * SEC);
	probe_start('b', 3 * SEC);
	probe_start('b', SEC);
	probe_start('c', 0);
	probe_start('c', 2 * SEC);
	probe_start('d', SEC);
	probe_start('d', 0);
	assert_int_equal(tickwheel_timeouts_count(rig.loop), 4);
	assert_runs_after(0, "d");
	assert_runs_after(SEC, "b");
	assert_runs_after(SEC, "c");
	assert_runs_after(SEC, "a");
}

TEST(delays_count_from_the_time_of_the_loop_until_it_is_refreshed)
{
	rig_open_manual();
	handle_advance(rig.tw, 5 * SEC);
	assert_int_equal(tickwheel_timeouts_now(rig.loop), 0);
	probe_start('a', 2 * SEC);
	assert_active('a', 2 * SEC, 2 * SEC);

	assert_int_equal(tickwheel_timeouts_refresh(rig.loop), 5 * SEC);
	probe_start('b', 2 * SEC);
	assert_active('a', 2 * SEC, 0);
	assert_active('b', 7 * SEC, 2 * SEC);
	assert_runs_after(SEC, "a");
	assert_int_equal(tickwheel_timeouts_now(rig.loop), 6 * SEC);
}

TEST(a_negative_delay_runs_in_the_next_call_and_counts_as_more)
{
	static const int64_t delays[] = { 0, -1, -5 * (int64_t)MSEC, -INT64_MAX, INT64_MIN };

	rig_open_manual(.tick_ns = HOUR);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(delays); i++) {
		assert_false(tickwheel_timeouts_more(rig.loop));
		probe_start('a', delays[i % ARRAY_SIZE(delays)]);
		assert_true(tickwheel_timeouts_more(rig.loop));
		assert_true(tickwheel_timeout_is_active(TIMEOUT('a')));
		assert_int_equal(tickwheel_timeout_left(rig.loop, TIMEOUT('a')), 0);
		assert_string_equal(rig_trail(), "");
		/* The first tries are at time 0, where the deadline would be negative. */
		assert_runs_after(i < ARRAY_SIZE(delays) - 1 ? 0 : SEC, "a");
	}
}

TEST(a_deadline_already_past_does_not_wait_for_the_tick)
{
	rig_open_manual(.tick_ns = HOUR);
	assert_runs_after(SEC, "");
	tickwheel_timeout_start_at(rig.loop, TIMEOUT('a'), SEC);
	tickwheel_timeout_start_at(rig.loop, TIMEOUT('b'), 0);
	tickwheel_timeout_start_at(rig.loop, TIMEOUT('c'), SEC + 1);
	assert_active('a', SEC, 0);
	assert_runs_after(0, "ba");
	assert_runs_after(HOUR - SEC, "c");
}

TEST(stopping_the_only_queued_timeout_leaves_no_more)
{
	rig_open_manual();
	probe_start('a', 0);
	tickwheel_timeout_stop(rig.loop, TIMEOUT('a'));
	assert_inactive('a');
	assert_false(tickwheel_timeouts_more(rig.loop));
	assert_runs_after(SEC, "");
}

TEST(a_huge_timeout_stays_active_and_does_not_wrap_around)
{
	rig_open_manual();
	assert_runs_after(HOUR, "");
	probe_start('a', INT64_MAX);
	probe_start('b', INT64_MAX - HOUR - 1);
	tickwheel_timeout_start_at(rig.loop, TIMEOUT('c'), UINT64_MAX);
	tickwheel_timeout_repeat(rig.loop, TIMEOUT('d'), SEC, UINT64_MAX);
	tickwheel_timeout_repeat(rig.loop, TIMEOUT('e'), SEC, UINT64_MAX - SEC);
	tickwheel_timeout_again(rig.loop, TIMEOUT('e'));
	probe_start('f', MSEC);
	assert_active('a', NEVER, NEVER - HOUR);
	assert_active('b', NEVER - 1, NEVER - HOUR - 1);
	assert_active('c', NEVER, NEVER - HOUR);
	assert_runs_after(SEC, "fd");
	assert_runs_after(1000000 * HOUR, "");
	assert_int_equal(tickwheel_timeouts_count(rig.loop), 5);
	for (char letter = 'a'; letter <= 'e'; letter++)
		tickwheel_timeout_stop(rig.loop, TIMEOUT(letter));
	assert_int_equal(tickwheel_timeouts_count(rig.loop), 0);
}

static void expect_next_period(struct probe *probe)
{
	assert_true(tickwheel_timeout_is_active(&probe->timeout));
	assert_in_range(tickwheel_timeout_left(rig.loop, &probe->timeout), 1, 10 * SEC);
}

TEST(a_repeat_keeps_its_phase_and_skips_what_it_missed)
{
	rig_open_manual();
	PROBE('a')->action = expect_next_period;
	tickwheel_timeout_repeat(rig.loop, TIMEOUT('a'), SEC, 10 * SEC);
	assert_runs_after(SEC, "a");
	assert_runs_after(13 * SEC, "a");
	assert_active('a', 21 * SEC, 7 * SEC);
	assert_runs_after(47 * SEC, "a");
	assert_runs_after(0, "");
	assert_active('a', 71 * SEC, 10 * SEC);
	assert_int_equal(tickwheel_timeouts_count(rig.loop), 1);
}

TEST(a_repeat_with_no_delay_starts_at_once_and_a_tiny_period_runs_once_a_call)
{
	rig_open_manual();
	tickwheel_timeout_repeat(rig.loop, TIMEOUT('a'), 0, SEC);
	tickwheel_timeout_repeat(rig.loop, TIMEOUT('b'), 0, 1);
	assert_runs_after(0, "ab");
	assert_runs_after(MSEC, "b");
	assert_runs_after(SEC - MSEC, "ba");
}

TEST(a_start_turns_a_repeat_into_a_one_shot)
{
	rig_open_manual();
	for (char letter = 'a'; letter <= 'c'; letter++)
		tickwheel_timeout_repeat(rig.loop, TIMEOUT(letter), HOUR, SEC);
	probe_start('a', SEC);
	tickwheel_timeout_start_at(rig.loop, TIMEOUT('b'), SEC);
	tickwheel_timeout_repeat(rig.loop, TIMEOUT('c'), SEC, 0);
	assert_runs_after(SEC, "abc");
	assert_runs_after(HOUR, "");
}

TEST(a_changed_period_takes_effect_at_the_next_expiry)
{
	rig_open_manual();
	tickwheel_timeout_repeat(rig.loop, TIMEOUT('a'), SEC, SEC);
	TIMEOUT('a')->period_ns = 5 * SEC;
	assert_runs_after(SEC, "a");
	assert_active('a', 6 * SEC, 5 * SEC);
	TIMEOUT('a')->period_ns = 0;
	assert_runs_after(5 * SEC, "a");
	assert_inactive('a');
}

static void push_back_b(struct probe *probe UNUSED)
{
	tickwheel_timeout_again(rig.loop, TIMEOUT('b'));
}

TEST(again_starts_a_whole_period_and_so_makes_a_watchdog)
{
	rig_open_manual();
	PROBE('a')->action = push_back_b;
	tickwheel_timeout_repeat(rig.loop, TIMEOUT('a'), SEC, SEC);
	tickwheel_timeout_repeat(rig.loop, TIMEOUT('b'), 2 * SEC, 2 * SEC);
	for (int i = 0; i < 10; i++)
		assert_runs_after(SEC, "a");
	tickwheel_timeout_stop(rig.loop, TIMEOUT('a'));
	assert_runs_after(2 * SEC - 1, "");
	assert_runs_after(1, "b");

	tickwheel_timeout_again(rig.loop, TIMEOUT('a'));
	assert_active('a', 13 * SEC, SEC);
	assert_runs_after(SEC, "a");
	assert_active('a', 14 * SEC, SEC);
}

TEST(again_leaves_a_timeout_with_no_period_alone)
{
	rig_open_manual();
	probe_start('b', 2 * SEC);
	assert_runs_after(SEC, "");
	tickwheel_timeout_again(rig.loop, TIMEOUT('a'));
	tickwheel_timeout_again(rig.loop, TIMEOUT('b'));
	assert_inactive('a');
	assert_active('b', 2 * SEC, SEC);
}

static void count_apart(struct tickwheel_timeouts *loop UNUSED,
			struct tickwheel_timeout *timeout)
{
	TICKWHEEL_OWNER(timeout, struct probe, timeout)->runs += 100;
}

TEST(the_callback_may_change_while_the_timeout_is_due)
{
	rig_open_manual();
	probe_start('a', 0);
	TIMEOUT('a')->callback = count_apart;
	assert_runs_after(0, "");
	assert_int_equal(PROBE('a')->runs, 100);
}

TEST(a_freed_key_is_used_again_first_and_brings_nothing_along)
{
	struct probe fresh[3] = { 0 };
	uint32_t b, d;

	rig_open_manual(.max_timers = ARRAY_SIZE(rig.probes));
	assert_int_equal(tickwheel_timeout_init(rig.loop, &fresh[0].timeout, count_apart), -ENOSPC);
	b = TIMEOUT('b')->key;
	d = TIMEOUT('d')->key;
	probe_start('b', 0);
	probe_start('d', SEC);
	handle_advance(rig.tw, SEC);
	tickwheel_timeout_release(rig.loop, TIMEOUT('b'));
	tickwheel_timeout_release(rig.loop, TIMEOUT('d'));

	assert_int_equal(tickwheel_timeout_init(rig.loop, &fresh[0].timeout, count_apart), 0);
	assert_int_equal(tickwheel_timeout_init(rig.loop, &fresh[1].timeout, count_apart), 0);
	assert_int_equal(fresh[0].timeout.key, d);
	assert_int_equal(fresh[1].timeout.key, b);
	assert_runs_after(0, "");

	/* A second release must not take the key from its new owner. */
	tickwheel_timeout_start(rig.loop, &fresh[0].timeout, SEC);
	tickwheel_timeout_release(rig.loop, TIMEOUT('d'));
	assert_int_equal(tickwheel_timeout_init(rig.loop, &fresh[2].timeout, count_apart), -ENOSPC);
	assert_runs_after(SEC, "");
	assert_int_equal(fresh[0].runs, 100);
	assert_int_equal(fresh[1].runs, 0);
}

static void assert_cannot_be_used(struct tickwheel_timeout *dead)
{
	for (int64_t delay = 0; delay <= (int64_t)SEC; delay += SEC) {
		tickwheel_timeout_start(rig.loop, dead, delay);
		tickwheel_timeout_start_at(rig.loop, dead, delay);
		tickwheel_timeout_repeat(rig.loop, dead, delay, SEC);
		tickwheel_timeout_again(rig.loop, dead);
		assert_false(tickwheel_timeout_is_active(dead));
	}
	assert_int_equal(tickwheel_timeout_deadline(rig.loop, dead), NEVER);
	assert_int_equal(tickwheel_timeout_left(rig.loop, dead), 0);
	tickwheel_timeout_stop(rig.loop, dead);
	tickwheel_timeout_release(rig.loop, dead);
}

TEST(a_released_zeroed_or_failed_timeout_stays_inactive_and_disturbs_no_other)
{
	struct tickwheel_timeout zeroed = { 0 }, failed;
	struct probe heir = { 0 };

	rig_open_manual(.max_timers = ARRAY_SIZE(rig.probes));
	assert_int_equal(tickwheel_timeout_init(rig.loop, &failed, count_apart), -ENOSPC);
	tickwheel_timeout_release(rig.loop, TIMEOUT('b'));
	assert_int_equal(tickwheel_timeout_init(rig.loop, &heir.timeout, count_apart), 0);
	tickwheel_timeout_start(rig.loop, &heir.timeout, HOUR);
	probe_start('a', HOUR);

	assert_cannot_be_used(&zeroed);
	assert_cannot_be_used(&failed);
	assert_cannot_be_used(TIMEOUT('b'));
	assert_int_equal(tickwheel_timeouts_count(rig.loop), 2);
	assert_runs_after(HOUR - 1, "");
	assert_int_equal(heir.runs, 0);
	assert_runs_after(1, "a");
	assert_int_equal(heir.runs, 100);
}

static void run_on_real_clocks(void *arg UNUSED)
{
	static const unsigned int clocks[] = {
		0, TICKWHEEL_CLOCK_BOOTTIME, TICKWHEEL_CLOCK_REALTIME,
	};

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		uint64_t start;

		rig_open(.flags = clocks[i]);
		start = tickwheel_timeouts_now(rig.loop);
		assert_at_most(tickwheel_now(rig.tw) - start, PATIENCE_NS);
		probe_start('b', 5 * MSEC);
		probe_start('a', 20 * MSEC);
		assert_active('a', start + 20 * MSEC, 20 * MSEC);
		while (tickwheel_timeouts_count(rig.loop)) {
			assert_in_range(tickwheel_timeouts_run(rig.loop, 1, PATIENCE_NS), 0, 1);
			assert_in_range(tickwheel_now(rig.tw) - start,
					PROBE('a')->runs ? 20 * MSEC : 5 * MSEC, PATIENCE_NS);
		}
		assert_string_equal(rig_trail(), "ba");
		rig_close();
	}
}

TEST(no_timeout_runs_early_on_any_real_clock)
{
	run_on_real_clocks(NULL);
}

TEST(no_timeout_runs_early_in_a_time_namespace)
{
	needs_guest("it makes a time namespace");
	in_time_namespace(1000 * SEC, -100 * (int64_t)MSEC, run_on_real_clocks, NULL);
}

static void start_before_the_host_did(void *arg UNUSED)
{
	rig_open();
	tickwheel_timeout_start_at(rig.loop, TIMEOUT('a'), 2);
	tickwheel_timeout_start_at(rig.loop, TIMEOUT('b'), 1);
	assert_active('a', 2, 0);
	assert_int_equal(tickwheel_timeouts_run(rig.loop, 2, 0), 0);
	assert_string_equal(rig_trail(), "ba");
}

TEST(deadlines_from_before_the_host_booted_keep_their_order)
{
	needs_guest("it makes a time namespace");
	in_time_namespace(1000 * SEC, 0, start_before_the_host_did, NULL);
}

/* This may surprise a user, so the manual warns of it. */
TEST(a_repeat_on_the_real_time_clock_waits_out_a_step_back)
{
	needs_guest("it steps the clock");
	for (unsigned int local = 0; local <= TICKWHEEL_LOCAL; local += TICKWHEEL_LOCAL) {
		rig_open(.flags = TICKWHEEL_CLOCK_REALTIME | local);
		tickwheel_timeout_repeat(rig.loop, TIMEOUT('a'), 600 * SEC, 600 * SEC);
		probe_start('c', 0);
		step_wall_clock(-HOUR);
		tickwheel_timeouts_refresh(rig.loop);
		assert_at_least(tickwheel_timeout_left(rig.loop, TIMEOUT('a')), HOUR);
		probe_start('b', 10 * MSEC);
		assert_int_equal(tickwheel_timeouts_run(rig.loop, 2, PATIENCE_NS), 0);
		assert_string_equal(rig_trail(), "b");

		step_wall_clock(2 * HOUR);
		assert_int_equal(tickwheel_timeouts_run(rig.loop, 2, PATIENCE_NS), 0);
		step_wall_clock(-HOUR);
		assert_string_equal(rig_trail(), "ca");
		rig_close();
	}
}

TEST_MAIN()
