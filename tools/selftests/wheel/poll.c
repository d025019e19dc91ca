// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of waiting for an id wheel with poll and epoll. */
#include <poll.h>

#include "wheel.h"

TEST(poll_reports_input_only_while_an_event_waits)
{
	struct pollfd waiter = {
		.fd = wheel_open(),
		.events = POLLIN | POLLRDNORM | POLLOUT | POLLPRI | POLLRDHUP,
	};

	assert_int_equal(poll(&waiter, 1, 0), 0);
	wheel_add(waiter.fd, 10 * MSEC, 0);
	assert_int_equal(poll(&waiter, 1, PATIENCE_MS), 1);
	assert_int_equal(waiter.revents, POLLIN | POLLRDNORM);
	wheel_take(waiter.fd);
	assert_int_equal(poll(&waiter, 1, 0), 0);
}

TEST(cascades_do_not_make_the_descriptor_readable)
{
	int fd = wheel_open_manual(.slots = 4, .levels = 3), epoll = epoll_on(fd, 0);

	wheel_fill(fd, 1000, 63 * MSEC, 0, NULL);
	for (int ms = 1; ms < 63; ms++) {
		wheel_advance(fd, MSEC);
		assert_false(epoll_ready(epoll, 0));
	}
	assert_at_least(wheel_info(fd).visits, 1000);
	assert_int_equal(wheel_info(fd).wakeups, 0);
}

TEST(level_triggered_epoll_reports_until_the_last_event_is_read)
{
	int fd = wheel_open_manual(), epoll = epoll_on(fd, 0);

	wheel_fill(fd, 600, MSEC, MSEC, NULL);
	wheel_advance(fd, SEC);
	for (int i = 0; i < 600; i++) {
		assert_true(epoll_ready(epoll, 0));
		wheel_take(fd);
	}
	assert_false(epoll_ready(epoll, 0));
}

TEST(edge_triggered_epoll_reports_once_for_each_backlog)
{
	int fd = wheel_open_manual(), epoll = epoll_on(fd, EPOLLET);

	wheel_fill(fd, 900, MSEC, MSEC, NULL);
	for (int i = 0; i < 3; i++) {
		wheel_advance(fd, 300 * MSEC);
		assert_true(epoll_ready(epoll, 0));
		assert_false(epoll_ready(epoll, 0));
		assert_int_equal(wheel_drain(fd), 300);
	}
}

TEST(edge_triggered_epoll_misses_nothing_on_the_hrtimer)
{
	int fd = wheel_open(.tick_ns = 50 * USEC), epoll = epoll_on(fd, EPOLLET);
	uint64_t total = 0;

	wheel_fill(fd, 2000, clock_ns(CLOCK_MONOTONIC) + 20 * MSEC, 70 * USEC, NULL);
	while (total < 2000) {
		assert_true(epoll_ready(epoll, PATIENCE_MS));
		total += wheel_drain(fd);
	}
	assert_int_equal(total, 2000);
}

TEST(cancel_of_the_waiting_event_uncovers_the_next)
{
	int fd = wheel_open();
	uint64_t first = wheel_add(fd, 0, 0), second = wheel_add(fd, 5 * MSEC, 0);

	sleep_ns(20 * MSEC);
	assert_int_equal(wheel_cancel(fd, first), 0);
	assert_int_equal(wheel_wait(fd).id, second);
}

TEST(waiter_registered_before_setup_hears_nothing_until_an_event)
{
	int fd = wheel_open_bare(), epoll = epoll_on(fd, EPOLLET | EPOLLOUT | EPOLLPRI);

	assert_false(epoll_ready(epoll, 0));
	assert_int_equal(wheel_setup(fd, (struct tickwheel_setup) {}), 0);
	wheel_add(fd, MSEC, 0);
	assert_true(epoll_ready(epoll, PATIENCE_MS));
}

TEST_MAIN()
