// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of io_uring's registered buffers and cancelled reads. throttle.c has its plain read. */
#include <liburing.h>

#include "wheel.h"

static struct tickwheel_event events[8];
static struct io_uring ring;

static int open_with_ring(void)
{
	int fd = wheel_open_manual();

	/* Older kernels pass O_NONBLOCK's EAGAIN on to the caller instead of waiting. */
	wheel_set_blocking(fd);
	assert_int_equal(io_uring_queue_init(4, &ring, 0), 0);
	return fd;
}

static void submit_read(int fd)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

	io_uring_prep_read(sqe, fd, events, sizeof(events), 0);
	io_uring_sqe_set_data(sqe, events);
	assert_int_equal(io_uring_submit(&ring), 1);
}

static int next_result(void)
{
	struct io_uring_cqe *cqe;
	int result;

	do
		result = io_uring_wait_cqe(&ring, &cqe);
	while (result == -EINTR);
	assert_int_equal(result, 0);
	result = cqe->res;
	io_uring_cqe_seen(&ring, cqe);
	return result;
}

TEST(read_fills_a_registered_buffer)
{
	int fd = open_with_ring();
	struct iovec buffer = { events, sizeof(events) };
	uint64_t id = wheel_add(fd, SEC, 0);

	assert_int_equal(io_uring_register_buffers(&ring, &buffer, 1), 0);
	io_uring_prep_read_fixed(io_uring_get_sqe(&ring), fd, events, sizeof(events), 0, 0);
	assert_int_equal(io_uring_submit(&ring), 1);
	wheel_advance(fd, SEC);
	assert_int_equal(next_result(), sizeof(*events));
	assert_int_equal(events[0].id, id);
	io_uring_queue_exit(&ring);
}

TEST(cancelled_read_takes_no_event)
{
	int fd = open_with_ring();
	uint64_t id = wheel_add(fd, SEC, 0);

	submit_read(fd);
	io_uring_prep_cancel(io_uring_get_sqe(&ring), events, 0);
	assert_int_equal(io_uring_submit(&ring), 1);
	/* The cancel's 0 and the read's error come in either order. */
	assert_int_equal(next_result() + next_result(), -ECANCELED);
	wheel_advance(fd, SEC);
	assert_int_equal(wheel_take(fd).id, id);
	io_uring_queue_exit(&ring);
}

TEST_MAIN()
