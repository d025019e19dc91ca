// SPDX-License-Identifier: GPL-2.0
// runs: icount
/*
 * Tests that a throttled wheel stops if nobody waits for it, and otherwise does its work in
 * the waiter's CPU time.
 */
#include <inttypes.h>

#include "waiters.h"
#include "meter.h"

#define TICKS	5000
#define CROWD	50000

/* Each tick has a visit to make and no event to stop at, until the very last. */
static void leave_alone(uint32_t flags, const char *clock)
{
	struct either wheel = either_open(.flags = flags, .slots = 8192, .levels = 1);
	uint64_t start = tickwheel_now(wheel.tw) + SEC, expiries, visits;

	wheel.key_step = TICKWHEEL_LINE_KEYS;
	either_fill_postponed(&wheel, TICKS, start, MSEC, start + HOUR);
	either_fill(&wheel, 1, start + TICKS * MSEC, 0);
	sleep_ns(2 * SEC);
	expiries = wheel_fdinfo(wheel.fd, "expiries");
	visits = wheel_fdinfo(wheel.fd, "visits");
	note("%s: stopped after %" PRIu64 " expiries", clock, expiries);
	assert_in_range(expiries, flags & TICKWHEEL_CLOCK_MANUAL ? 0 : 100, 400);

	sleep_ns(TICKS * MSEC);
	assert_int_equal(wheel_fdinfo(wheel.fd, "expiries"), expiries);
	assert_int_equal(wheel_fdinfo(wheel.fd, "visits"), visits);
	if (flags & TICKWHEEL_CLOCK_MANUAL)
		wheel_advance(wheel.fd, 2 * SEC + TICKS * MSEC);
	either_await(&wheel, 1);
	tickwheel_close(wheel.tw);
}

TEST_EITHER(stop_when_nobody_waits_on_any_clock)
{
	meter_prepare();
	leave_alone(kind, "monotonic");
	leave_alone(kind | TICKWHEEL_CLOCK_BOOTTIME, "boot time");
	leave_alone(kind | TICKWHEEL_CLOCK_REALTIME, "real time");
	leave_alone(kind | TICKWHEEL_CLOCK_MANUAL, "manual");
}

TEST_EITHER(stay_on_time_for_a_waiter_however_long_it_waits)
{
	struct either wheel = either_open(.flags = kind, .slots = 8192, .levels = 1);
	uint64_t start = (tickwheel_now(wheel.tw) + SEC) / MSEC * MSEC, last = start + TICKS * MSEC;

	wheel.key_step = TICKWHEEL_LINE_KEYS;
	either_fill_postponed(&wheel, TICKS, start, MSEC, start + HOUR);
	either_fill(&wheel, 1, last, 0);
	assert_true(wheel_readable(wheel.fd, PATIENCE_MS));
	assert_in_range(tickwheel_now(wheel.tw), last, last + MSEC / 2);
}

/* The request keeps working after the wait, so this holds only if fdinfo is read at once. */
TEST_EITHER(let_an_io_uring_poll_keep_to_its_timeout)
{
	struct either wheel = backlog_open(kind, CROWD);
	struct waiter waiter = waiter_start(BY_URING_POLL, wheel.fd);
	struct backlog backlog = backlog_add(&wheel);

	assert_eventually(wheel_fdinfo(wheel.fd, "expiries") != backlog.expiries);
	assert_false(waiter_wait(&waiter, 1));
	assert_at_most(wheel_fdinfo(wheel.fd, "visits") - backlog.visits, CROWD / 2);
	assert_true(waiter_wait(&waiter, PATIENCE_MS));
	waiter_finish(&waiter, &wheel);
}

TEST_EITHER(are_visited_at_the_waiters_cost)
{
	static const char *const names[] = {
		"poll", "select", "epoll", "edge-triggered epoll", "exclusive epoll",
		"nested epoll", "io_uring poll", "AIO poll", "io_uring read", "read",
	};
	struct either wheel = backlog_open(kind, CROWD);

	for (enum way way = BY_POLL; way <= BY_READ; way++) {
		uint64_t expiries, own, all;
		struct waiter waiter;

		/* AIO polls from a kernel thread, and aio.c tests it. */
		if (way == BY_AIO_POLL)
			continue;
		waiter = waiter_start(way, wheel.fd);
		expiries = backlog_add(&wheel).expiries;
		all = busy_ns();
		own = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		assert_true(waiter_wait(&waiter, PATIENCE_MS));
		own = clock_ns(CLOCK_THREAD_CPUTIME_ID) - own;
		all = busy_ns() - all;
		expiries = wheel_fdinfo(wheel.fd, "expiries") - expiries;
		note("%s: %" PRIu64 " expiries; the waiter paid for %.0f%% of %.1f ms", names[way],
		     expiries, 100.0 * own / all, (double)all / MSEC);
		/*
		 * A read stays in the kernel, so the hrtimers' work meanwhile is charged to it
		 * too.
		 */
		if (way < BY_URING_READ)
			assert_at_most(expiries * SLICE, CROWD / 4);
		assert_at_least(own, all * 3 / 4);
		waiter_finish(&waiter, &wheel);
	}
}

TEST_MAIN()
