// SPDX-License-Identifier: GPL-2.0
// runs: local stock
/* Tests of the manual's driven epoll loop. SIGALRM ends a loop that sleeps too long. */
#include <sys/timerfd.h>

#include "probe.h"
#include "recipe-driven.h"

static int epoll, source;
static unsigned int handled;

static void handle(const struct epoll_event *event)
{
	uint64_t expiries;

	assert_int_equal(read(event->data.fd, &expiries, sizeof(expiries)), sizeof(expiries));
	handled++;
	probe_start('b', 20 * MSEC + 500 * USEC);
}

/* A descriptor turns ready after @delay_ns, unless that is 0, and its handler starts b. */
static void open_loop(uint64_t delay_ns)
{
	struct itimerspec when = { .it_value.tv_nsec = delay_ns };
	struct epoll_event event = { .events = EPOLLIN };

	rig_open(.flags = TICKWHEEL_DRIVEN);
	epoll = epoll_create1(EPOLL_CLOEXEC);
	source = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	event.data.fd = source;
	assert_ok(epoll_ctl(epoll, EPOLL_CTL_ADD, source, &event));
	assert_ok(timerfd_settime(source, 0, &when, NULL));
	handled = 0;
	alarm(PATIENCE_MS / 1000);
}

TEST(the_loop_sleeps_until_a_socket_is_ready_and_then_until_its_timeout)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	open_loop(30 * MSEC);
	assert_int_equal(turn(epoll, rig.loop, handle), 0);
	assert_int_equal(handled, 1);
	for (int turns = 0; !PROBE('b')->runs; turns++) {
		assert_at_most(turns, 3);
		assert_int_equal(turn(epoll, rig.loop, handle), 0);
	}
	assert_at_least(clock_ns(CLOCK_MONOTONIC) - start, 50 * MSEC);
	alarm(0);
}

TEST(the_loop_does_not_spin_through_part_of_a_millisecond)
{
	open_loop(0);
	tickwheel_timeout_repeat(rig.loop, TIMEOUT('a'), MSEC, 2 * MSEC);
	for (int turns = 0; PROBE('a')->runs < 50; turns++) {
		assert_at_most(turns, 3 * 50);
		assert_in_range(turn(epoll, rig.loop, handle), 0, 1);
	}
	alarm(0);
}

TEST(a_timeout_that_is_always_due_starves_neither_sockets_nor_other_timeouts)
{
	open_loop(MSEC);
	PROBE('a')->action = restart_at_once;
	probe_start('a', 0);
	while (!PROBE('b')->runs) {
		assert_int_equal(turn(epoll, rig.loop, handle), 1);
		assert_non_null(strchr(rig_trail(), 'a'));
	}
	alarm(0);
}

TEST_MAIN()
