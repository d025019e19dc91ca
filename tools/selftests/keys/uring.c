// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tickets through io_uring. */
#include <liburing.h>

#include "support/keyed.h"

#define KEYS 200

static struct tickwheel_ticket tickets[8];
static struct io_uring ring;

static struct keyed open_for_ring(uint32_t clock)
{
	struct keyed wheel = keyed_open(.flags = clock);

	/* On older kernels io_uring does not wait on a non-blocking descriptor. */
	wheel_set_blocking(wheel.fd);
	assert_int_equal(io_uring_queue_init(2, &ring, 0), 0);
	return wheel;
}

static uint64_t wheel_time(const struct keyed *wheel)
{
	return wheel_info(wheel->fd).now_ns;
}

static void start_read(const struct keyed *wheel)
{
	io_uring_prep_read(io_uring_get_sqe(&ring), wheel->fd, tickets, sizeof(tickets), 0);
	assert_int_equal(io_uring_submit(&ring), 1);
}

/* Returns how many of the read's tickets won their claim. */
static int finish_read(const struct keyed *wheel)
{
	struct io_uring_cqe *cqe;
	int won = 0;

	while (io_uring_wait_cqe(&ring, &cqe) == -EINTR)
		;
	assert_in_range(cqe->res, sizeof(*tickets), sizeof(tickets));
	for (size_t i = 0; i < cqe->res / sizeof(*tickets); i++) {
		assert_at_most(tickets[i].deadline_ns, wheel_time(wheel));
		won += keyed_claim(wheel, tickets[i], TICKWHEEL_NEVER);
	}
	io_uring_cqe_seen(&ring, cqe);
	return won;
}

TEST(reads_wait_for_the_hrtimer_and_bring_every_key)
{
	struct keyed wheel = open_for_ring(0);
	int won;

	start_read(&wheel);
	assert_int_equal(io_uring_cq_ready(&ring), 0);
	keyed_fill(&wheel, KEYS, wheel_time(&wheel) + 10 * MSEC, MSEC / 4);
	for (won = finish_read(&wheel); won < KEYS; won += finish_read(&wheel))
		start_read(&wheel);
	io_uring_queue_exit(&ring);
	keyed_close(&wheel);
}

TEST(read_outlasts_a_wake_up_that_brings_no_ticket)
{
	struct keyed wheel = open_for_ring(0);
	uint64_t soon = wheel_time(&wheel) + 500 * MSEC;

	/* More stale lines than a slice, so that the reader is woken to visit them. */
	for (uint32_t line = 0; line < 2000; line++)
		keyed_set(&wheel, line * LINE_KEYS, soon);
	for (uint32_t line = 0; line < 2000; line++)
		keyed_clear(&wheel, line * LINE_KEYS);
	keyed_set(&wheel, 1, soon + 50 * MSEC);
	do
		start_read(&wheel);
	while (!finish_read(&wheel));
	assert_int_equal(keyed_get(&wheel, 1), TICKWHEEL_NEVER);
	io_uring_queue_exit(&ring);
	keyed_close(&wheel);
}

TEST(read_waits_for_the_manual_clock)
{
	struct keyed wheel = open_for_ring(TICKWHEEL_CLOCK_MANUAL);

	keyed_fill(&wheel, 3, SEC, 0);
	start_read(&wheel);
	wheel_advance(wheel.fd, SEC - 1);
	assert_int_equal(io_uring_cq_ready(&ring), 0);
	wheel_advance(wheel.fd, 1);
	assert_int_equal(finish_read(&wheel), 3);
	assert_int_equal(tickets[2].flags, TICKWHEEL_TICKET_DRAINED);
	io_uring_queue_exit(&ring);
	keyed_close(&wheel);
}

TEST_MAIN()
