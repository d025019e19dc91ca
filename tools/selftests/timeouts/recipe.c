// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of the manual's epoll loop, level-triggered and edge-triggered. SIGALRM ends a stall. */
#include "probe.h"
#include "recipe-epoll.h"

#define CROWD	1001

static int epoll, pipe_ends[2];
static unsigned int runs, reads;

static void on_readable(struct watcher *watcher UNUSED, uint32_t events)
{
	char byte;

	assert_int_equal(events, EPOLLIN);
	assert_int_equal(read(pipe_ends[0], &byte, 1), 1);
	reads++;
	probe_start('b', 10 * MSEC);
}

static void under_both_triggers(unsigned int clock, void (*scenario)(void))
{
	static struct watcher watcher = { on_readable };
	static const uint32_t triggers[] = { 0, EPOLLET };

	for (size_t i = 0; i < ARRAY_SIZE(triggers); i++) {
		struct epoll_event event = { EPOLLIN | triggers[i], { .ptr = &watcher } };

		rig_open(.flags = clock);
		epoll = epoll_create1(EPOLL_CLOEXEC);
		assert_int_equal(watch_wheel(epoll, rig.tw, triggers[i]), 0);
		assert_ok(pipe(pipe_ends));
		assert_ok(epoll_ctl(epoll, EPOLL_CTL_ADD, pipe_ends[0], &event));
		runs = 0;
		reads = 0;
		alarm(PATIENCE_MS / 1000);
		scenario();
		alarm(0);
		rig_close();
	}
}

/* Returns how many turns it took. */
static int turn_until_none_is_active(void)
{
	int turns = 0;

	for (; tickwheel_timeouts_count(rig.loop); turns++)
		assert_in_range(turn(epoll, rig.loop), 0, 1);
	return turns;
}

static void count_run(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	runs++;
	tickwheel_timeout_release(loop, timeout);
}

static void start_crowd(int64_t delay, int64_t step)
{
	static struct tickwheel_timeout crowd[CROWD];

	for (int i = 0; i < CROWD; i++) {
		assert_int_equal(tickwheel_timeout_init(rig.loop, &crowd[i], count_run), 0);
		tickwheel_timeout_start(rig.loop, &crowd[i], delay + i * step);
	}
}

static void one_edge_for_all(void)
{
	for (int round = 1; round <= 2; round++) {
		start_crowd(SEC, 0);
		handle_advance(rig.tw, SEC);
		assert_int_equal(turn_until_none_is_active(), 4);
		assert_int_equal(runs, round * CROWD);
	}
}

TEST(a_thousand_and_one_timeouts_that_are_due_together_all_run)
{
	under_both_triggers(TICKWHEEL_CLOCK_MANUAL, one_edge_for_all);
}

static void restless_timeout(void)
{
	PROBE('a')->action = restart_at_once;
	probe_start('a', 0);
	for (unsigned int turns = 1; turns <= 50; turns++) {
		if (turns % 2)
			assert_int_equal(write(pipe_ends[1], "x", 1), 1);
		assert_int_equal(turn(epoll, rig.loop), 1);
		assert_int_equal(PROBE('a')->runs, turns);
		assert_int_equal(reads, (turns + 1) / 2);
	}
	/* The restarting timeout must not starve those that wait in the wheel either. */
	handle_advance(rig.tw, SEC);
	assert_int_equal(turn(epoll, rig.loop), 1);
	assert_int_equal(PROBE('b')->runs, 1);
}

TEST(a_timeout_that_restarts_itself_with_no_delay_starves_no_socket)
{
	under_both_triggers(TICKWHEEL_CLOCK_MANUAL, restless_timeout);
}

static void start_after_a_sleep(void)
{
	uint64_t written;

	sleep_ns(20 * MSEC);
	written = tickwheel_now(rig.tw);
	assert_int_equal(write(pipe_ends[1], "x", 1), 1);
	assert_int_equal(turn(epoll, rig.loop), 0);
	assert_int_equal(reads, 1);
	assert_at_most(turn_until_none_is_active(), 10);
	assert_at_least(tickwheel_now(rig.tw), written + 10 * MSEC);
}

TEST(a_delay_from_a_socket_counts_from_the_wake_up_and_the_loop_sleeps_through_it)
{
	under_both_triggers(0, start_after_a_sleep);
}

/* The loop's time is old, so these go to the wheel though their deadlines have passed. */
static void start_from_an_old_time(void)
{
	probe_start('a', HOUR);
	for (unsigned int i = 1; i <= 5; i++) {
		sleep_ns(i * MSEC);
		probe_start('b', 1);
		for (int turns = 0; PROBE('b')->runs < i; turns++) {
			assert_at_most(turns, 10);
			assert_int_equal(turn(epoll, rig.loop), 0);
		}
	}
}

TEST(a_delay_that_was_over_before_it_started_neither_stalls_nor_spins)
{
	under_both_triggers(0, start_from_an_old_time);
}

static void stream_of_timeouts(void)
{
	tickwheel_timeout_repeat(rig.loop, TIMEOUT('a'), MSEC, 30 * MSEC);
	start_crowd(-(int64_t)MSEC, 100 * USEC);
	while (runs < CROWD || PROBE('a')->runs < 5)
		assert_in_range(turn(epoll, rig.loop), 0, 1);
	assert_int_equal(tickwheel_timeouts_count(rig.loop), 1);
}

TEST(on_a_real_clock_no_wake_up_is_lost)
{
	under_both_triggers(0, stream_of_timeouts);
}

TEST_MAIN()
