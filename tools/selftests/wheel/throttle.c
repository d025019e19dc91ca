// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/*
 * Tests of a throttled wheel, which has more work than its hrtimer may do. Whoever waits for
 * it must do that work, in every way of waiting.
 */
#include <fcntl.h>

#include "waiters.h"

/* Visiting this many timers takes more than a millisecond on any machine. */
#define CROWD	150000

/* Filling takes longer than all else, so the cases share a wheel of each kind. */
static struct either wheels[2];

static void await_throttling(const struct either *wheel, uint64_t expiries)
{
	assert_eventually(wheel_fdinfo(wheel->fd, "expiries") != expiries);
}

static void carry_on(struct either *wheel, enum way way)
{
	struct waiter waiter = waiter_start(way, wheel->fd);
	struct backlog backlog = backlog_add(wheel);

	/*
	 * A poll must return by its timeout. This is not checked for a read, which does all
	 * the work before its event, or for io_uring and AIO, whose work goes on after the
	 * wait.
	 */
	if (way < BY_URING_POLL) {
		await_throttling(wheel, backlog.expiries);
		assert_false(waiter_wait(&waiter, 1));
		assert_at_most(wheel_fdinfo(wheel->fd, "visits") - backlog.visits, CROWD);
	}
	assert_true(waiter_wait(&waiter, PATIENCE_MS));
	assert_at_least(tickwheel_now(wheel->tw), backlog.deadline);
	waiter_finish(&waiter, wheel);
	assert_at_least(wheel_fdinfo(wheel->fd, "visits") - backlog.visits, CROWD);
}

static void carry_both_on(enum way way)
{
	for (size_t i = 0; i < ARRAY_SIZE(wheels); i++) {
		/* Drain what a failed case left, or the other cases would fail too. */
		assert_ok(fcntl(wheels[i].fd, F_SETFL, O_NONBLOCK));
		either_drain(&wheels[i]);
		carry_on(&wheels[i], way);
	}
}

TEST(poll_carries_a_throttled_wheel_on)
{
	carry_both_on(BY_POLL);
}

TEST(select_carries_a_throttled_wheel_on)
{
	carry_both_on(BY_SELECT);
}

TEST(epoll_carries_a_throttled_wheel_on)
{
	carry_both_on(BY_EPOLL);
}

TEST(edge_triggered_epoll_carries_a_throttled_wheel_on)
{
	carry_both_on(BY_EPOLL_EDGE);
}

TEST(exclusive_epoll_carries_a_throttled_wheel_on)
{
	carry_both_on(BY_EPOLL_EXCLUSIVE);
}

TEST(nested_epoll_carries_a_throttled_wheel_on)
{
	carry_both_on(BY_EPOLL_NESTED);
}

TEST(blocking_read_carries_a_throttled_wheel_on)
{
	carry_both_on(BY_READ);
}

TEST(io_uring_read_carries_a_throttled_wheel_on)
{
	carry_both_on(BY_URING_READ);
}

TEST(io_uring_poll_carries_a_throttled_wheel_on)
{
	carry_both_on(BY_URING_POLL);
}

TEST(aio_poll_carries_a_throttled_wheel_on)
{
	carry_both_on(BY_AIO_POLL);
}

TEST_EITHER(stay_throttled_while_fdinfo_is_read)
{
	struct either wheel = backlog_open(kind, 16 * SLICE);
	uint64_t expiries, visits;

	await_throttling(&wheel, backlog_add(&wheel).expiries);
	expiries = wheel_fdinfo(wheel.fd, "expiries");
	visits = wheel_fdinfo(wheel.fd, "visits");
	for (int i = 0; i < 20; i++) {
		sleep_ns(MSEC);
		assert_at_least(wheel_fdinfo(wheel.fd, "lag-ns"), 1);
	}
	assert_int_equal(wheel_fdinfo(wheel.fd, "expiries"), expiries);
	assert_int_equal(wheel_fdinfo(wheel.fd, "visits"), visits);
	either_await(&wheel, 1);
}

TEST(an_id_wheel_polls_readable_only_with_an_event)
{
	struct either wheel = either_open(.flags = TICKWHEEL_CLOCK_REALTIME);
	uint64_t now = tickwheel_now(wheel.tw);
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;

	either_fill_postponed(&wheel, 64 * SLICE, now + HOUR, 0, now + 3 * HOUR);
	step_wall_clock(2 * HOUR);
	do {
		assert_at_most(clock_ns(CLOCK_MONOTONIC), end);
		assert_false(wheel_readable(wheel.fd, 0));
	} while (wheel_fdinfo(wheel.fd, "lag-ns"));
	assert_at_least(wheel_fdinfo(wheel.fd, "visits"), 64 * SLICE);
	assert_int_equal(wheel_info(wheel.fd).wakeups, 0);
}

int main(int argc, char **argv)
{
	wheels[0] = backlog_open(0, CROWD);
	wheels[1] = backlog_open(TICKWHEEL_KEYED, CROWD);
	return selftest_main(argc, argv);
}
