// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of reading tickets, and of waiting for them in read(), poll() and epoll. */
#include <sys/uio.h>

#include "keyed.h"

#define KEYS	1000
#define TICKET	sizeof(struct tickwheel_ticket)

static struct keyed open_with_due(uint32_t count)
{
	struct keyed wheel = keyed_open_manual();

	keyed_fill(&wheel, count, MSEC, MSEC / 4);
	wheel_advance(wheel.fd, HOUR);
	return wheel;
}

static uint32_t claim_all(const struct keyed *wheel, const struct tickwheel_ticket *tickets,
			  int count)
{
	uint32_t won = 0;

	for (int i = 0; i < count; i++)
		won += keyed_claim(wheel, tickets[i], TICKWHEEL_NEVER);
	return won;
}

TEST(buffer_holds_whole_tickets_or_is_refused)
{
	struct keyed wheel = open_with_due(5);
	struct tickwheel_ticket tickets[3];

	assert_errno(read(wheel.fd, tickets, TICKET - 1), EINVAL);
	assert_int_equal(read(wheel.fd, tickets, 3 * TICKET - 1), 2 * TICKET);
	assert_int_equal(claim_all(&wheel, tickets, 2) + keyed_drain(&wheel), 5);
}

TEST(drained_is_on_the_last_ticket_and_on_no_other)
{
	static struct tickwheel_ticket tickets[KEYS + 1];
	static const size_t rooms[] = { 1, 7, 15, 300, KEYS + 1 };

	for (size_t i = 0; i < ARRAY_SIZE(rooms); i++) {
		struct keyed wheel = open_with_due(KEYS);
		uint32_t won = 0, flags = 0;
		int count;

		while ((count = keyed_read(&wheel, tickets, rooms[i])) > 0) {
			for (int at = 0; at < count; at++) {
				assert_int_equal(flags, 0);
				flags = tickets[at].flags;
			}
			won += claim_all(&wheel, tickets, count);
		}
		assert_int_equal(won, KEYS);
		/* A read that fills its buffer need not find out whether more tickets follow. */
		if (KEYS % rooms[i])
			assert_int_equal(flags, TICKWHEEL_TICKET_DRAINED);
		keyed_close(&wheel);
	}
}

TEST(faulting_read_loses_no_ticket)
{
	static const size_t good[] = { 0, TICKET - 1, TICKET, 3 * TICKET + 8, 40 * TICKET + 15 };

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		struct keyed wheel = open_with_due(KEYS);
		struct tickwheel_ticket tickets[40];
		char *buffer = guarded_alloc(good[i]);
		long bytes = sys_result(read(wheel.fd, buffer, KEYS * TICKET));
		int stored = good[i] / TICKET;

		assert_int_equal(bytes, stored ? stored * (long)TICKET : -EFAULT);
		assert_true(wheel_readable(wheel.fd, 0));
		memcpy(tickets, buffer, stored * TICKET);
		assert_int_equal(claim_all(&wheel, tickets, stored) + keyed_drain(&wheel), KEYS);
		keyed_close(&wheel);
	}
}

TEST(last_ticket_that_cannot_be_copied_keeps_the_wheel_readable)
{
	struct keyed wheel = open_with_due(2);
	struct tickwheel_ticket *ticket = guarded_alloc(TICKET);

	assert_int_equal(keyed_read(&wheel, ticket, 2), 1);
	assert_int_equal(ticket->flags, 0);
	assert_int_equal(keyed_take(&wheel).key, 1);
}

/* The copy faults, and handling that fault needs the same wheel, which must not deadlock. */
TEST(read_and_list_into_the_wheels_own_untouched_pages_complete)
{
	struct keyed wheel = open_with_due(3);
	uint64_t cursor = 0;

	assert_int_equal(wheel_list(wheel.fd, &cursor, (void *)&wheel.lines[5000], 3), 3);
	assert_int_equal(keyed_read(&wheel, (void *)&wheel.lines[9000], 3), 3);
}

static void read_key_7(void *wheel)
{
	struct tickwheel_ticket ticket;

	assert_int_equal(keyed_read(wheel, &ticket, 1), 1);
	assert_int_equal(ticket.key, 7);
	assert_at_least(clock_ns(CLOCK_MONOTONIC), ticket.deadline_ns);
}

TEST(set_in_another_process_wakes_a_blocked_reader)
{
	struct keyed wheel = keyed_open();
	struct iovec piece = { guarded_alloc(TICKET), TICKET };
	pid_t reader;

	wheel_set_blocking(wheel.fd);
	assert_errno(preadv2(wheel.fd, &piece, 1, -1, RWF_NOWAIT), EAGAIN);
	keyed_set(&wheel, 6, clock_ns(CLOCK_MONOTONIC) + HOUR);
	reader = child_start(read_key_7, &wheel);
	child_await_sleep(reader);
	keyed_set(&wheel, 7, clock_ns(CLOCK_MONOTONIC) + 20 * MSEC);
	child_join(reader);
}

TEST(level_triggered_epoll_reports_until_the_last_ticket_is_read)
{
	struct keyed wheel = open_with_due(2 * LINE_KEYS);
	int epoll = epoll_on(wheel.fd, 0);

	for (int i = 0; i < 2 * LINE_KEYS; i++) {
		assert_true(epoll_ready(epoll, 0));
		keyed_take(&wheel);
	}
	assert_no_ticket(&wheel);
	assert_false(epoll_ready(epoll, 0));
}

/* Reads until a ticket has the drained flag, and so makes no read that gives EAGAIN. */
static uint32_t read_until_drained(const struct keyed *wheel)
{
	struct tickwheel_ticket tickets[8];
	uint32_t won = 0;
	int count;

	do {
		count = keyed_read(wheel, tickets, ARRAY_SIZE(tickets));
		won += claim_all(wheel, tickets, count);
	} while (count > 0 && !(tickets[count - 1].flags & TICKWHEEL_TICKET_DRAINED));
	return won;
}

TEST(edge_triggered_epoll_gets_a_new_edge_after_eagain_or_drained)
{
	struct keyed wheel = keyed_open(.tick_ns = 100 * USEC);
	int epoll = epoll_on(wheel.fd, EPOLLET);

	for (int round = 0; round < 4; round++) {
		keyed_fill(&wheel, KEYS, clock_ns(CLOCK_MONOTONIC) + MSEC, 50 * USEC);
		for (uint32_t won = 0; won < KEYS;) {
			assert_true(epoll_ready(epoll, PATIENCE_MS));
			won += round % 2 ? keyed_drain(&wheel) : read_until_drained(&wheel);
		}
	}
}

TEST(key_set_while_the_wheel_is_readable_is_not_forgotten)
{
	struct keyed wheel = keyed_open();
	uint64_t rings;

	keyed_set(&wheel, 0, clock_ns(CLOCK_MONOTONIC));
	assert_true(wheel_readable(wheel.fd, PATIENCE_MS));
	rings = wheel_info(wheel.fd).rings;
	keyed_set(&wheel, 500, clock_ns(CLOCK_MONOTONIC) + 30 * MSEC);
	assert_int_equal(wheel_info(wheel.fd).rings, rings);
	assert_int_equal(keyed_wait(&wheel).key, 0);
	assert_int_equal(keyed_wait(&wheel).key, 500);
}

TEST_MAIN()
