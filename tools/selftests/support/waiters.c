// SPDX-License-Identifier: GPL-2.0
/* Waits for a wheel by poll, select, epoll, io_uring, AIO or read. See waiters.h. */
#include <fcntl.h>
#include <liburing.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include "waiters.h"

struct waiter waiter_start(enum way way, int fd)
{
	struct waiter waiter = { .way = way, .fd = fd };

	if (way == BY_EPOLL || way == BY_EPOLL_EDGE)
		waiter.epoll = epoll_on(fd, way == BY_EPOLL ? 0 : EPOLLET);
	if (way == BY_EPOLL_EXCLUSIVE)
		waiter.epoll = epoll_on(fd, EPOLLEXCLUSIVE);
	if (way == BY_EPOLL_NESTED)
		waiter.epoll = epoll_on(epoll_on(fd, 0), 0);
	if (way == BY_AIO_POLL && syscall(SYS_io_setup, 1, &waiter.aio)) {
		assert_errno(access("/proc/sys/fs/aio-nr", F_OK), ENOENT);
		skip();
	}
	if (way == BY_URING_POLL || way == BY_URING_READ) {
		waiter.ring = malloc(sizeof(*waiter.ring));
		assert_int_equal(io_uring_queue_init(4, waiter.ring, 0), 0);
	}
	if (way >= BY_URING_READ)
		wheel_set_blocking(fd);
	return waiter;
}

static bool wait_by_select(int fd, int timeout_ms)
{
	struct timeval timeout = { timeout_ms / 1000, timeout_ms % 1000 * 1000 };
	fd_set set;

	FD_ZERO(&set);
	FD_SET(fd, &set);
	assert_ok(select(fd + 1, &set, NULL, NULL, &timeout));
	return FD_ISSET(fd, &set);
}

static bool wait_by_uring(struct waiter *waiter, int timeout_ms)
{
	struct __kernel_timespec timeout = { timeout_ms / 1000, timeout_ms % 1000 * MSEC };
	struct io_uring_cqe *cqe;
	int err;

	if (!waiter->submitted) {
		struct io_uring_sqe *sqe = io_uring_get_sqe(waiter->ring);

		if (waiter->way == BY_URING_POLL)
			io_uring_prep_poll_add(sqe, waiter->fd, POLLIN);
		else
			io_uring_prep_read(sqe, waiter->fd, &waiter->event,
					   sizeof(waiter->event), 0);
		io_uring_sqe_set_data(sqe, waiter);
		assert_int_equal(io_uring_submit(waiter->ring), 1);
	}
	do
		err = io_uring_wait_cqe_timeout(waiter->ring, &cqe, &timeout);
	while (err == -EINTR);
	if (err == -ETIME)
		return false;
	assert_int_equal(err, 0);
	assert_true(cqe->res > 0);
	assert_true(waiter->way == BY_URING_READ || cqe->res & POLLIN);
	return true;
}

static bool wait_by_aio(struct waiter *waiter, int timeout_ms)
{
	struct iocb request = {
		.aio_lio_opcode = IOCB_CMD_POLL,
		.aio_fildes = waiter->fd,
		.aio_buf = POLLIN,
	}, *list = &request;
	struct timespec timeout = { timeout_ms / 1000, timeout_ms % 1000 * MSEC };
	struct io_event done = { .res = POLLIN };
	long count;

	if (!waiter->submitted)
		assert_int_equal(syscall(SYS_io_submit, waiter->aio, 1, &list), 1);
	/* The teardown of an earlier io_uring interrupts its task. */
	count = TEMP_FAILURE_RETRY(syscall(SYS_io_getevents, waiter->aio, 1, 1, &done, &timeout));
	assert_ok(count);
	assert_true(done.res & POLLIN);
	return count;
}

static bool wait_once(struct waiter *waiter, int timeout_ms)
{
	switch (waiter->way) {
	case BY_POLL:
		return wheel_readable(waiter->fd, timeout_ms);
	case BY_SELECT:
		return wait_by_select(waiter->fd, timeout_ms);
	case BY_URING_POLL:
	case BY_URING_READ:
		return wait_by_uring(waiter, timeout_ms);
	case BY_AIO_POLL:
		return wait_by_aio(waiter, timeout_ms);
	case BY_READ:
		assert_ok(read(waiter->fd, &waiter->event, sizeof(waiter->event)));
		return true;
	default:
		return epoll_ready(waiter->epoll, timeout_ms);
	}
}

bool waiter_wait(struct waiter *waiter, int timeout_ms)
{
	uint64_t began = clock_ns(CLOCK_MONOTONIC);
	bool ready = wait_once(waiter, timeout_ms);

	waiter->submitted = true;
	if (!ready)
		assert_at_least(clock_ns(CLOCK_MONOTONIC) - began, timeout_ms * MSEC);
	return ready;
}

void waiter_finish(struct waiter *waiter, const struct either *wheel)
{
	assert_ok(fcntl(wheel->fd, F_SETFL, O_NONBLOCK));
	if (waiter->way < BY_URING_READ) {
		/*
		 * Check by fdinfo that the timer is due already, since a read would do the
		 * work itself.
		 */
		assert_int_equal(wheel_fdinfo(wheel->fd, "due"), 1);
		assert_int_equal(either_drain(wheel), 1);
	} else if (wheel->keyed) {
		assert_true(tickwheel_key_claim(wheel->tw, &waiter->ticket, TICKWHEEL_NEVER) > 0);
	} else {
		assert_int_equal(waiter->event.count, 1);
	}

	if (waiter->epoll)
		assert_ok(close(waiter->epoll));
	if (waiter->aio)
		assert_ok(syscall(SYS_io_destroy, waiter->aio));
	if (waiter->ring)
		io_uring_queue_exit(waiter->ring);
	free(waiter->ring);
}

static uint64_t even_tick_in(const struct either *wheel, uint64_t ns)
{
	return (tickwheel_now(wheel->tw) + ns) / (2 * MSEC) * (2 * MSEC);
}

struct either backlog_open(uint32_t flags, uint32_t crowd)
{
	struct either wheel = either_open(.flags = flags, .slots = 2, .levels = 1);

	wheel.key_step = TICKWHEEL_LINE_KEYS;
	either_fill(&wheel, crowd, even_tick_in(&wheel, 24 * HOUR), 0);
	either_settle(&wheel);
	return wheel;
}

struct backlog backlog_add(struct either *wheel)
{
	for (uint64_t delay = 10 * MSEC;; delay *= 2) {
		struct backlog backlog = {
			.expiries = wheel_fdinfo(wheel->fd, "expiries"),
			.visits = wheel_fdinfo(wheel->fd, "visits"),
		};

		backlog.deadline = even_tick_in(wheel, delay);
		either_fill(wheel, 1, backlog.deadline, 0);
		if (tickwheel_now(wheel->tw) < backlog.deadline)
			return backlog;
		/*
		 * The machine was too slow, so the timer may be ahead of the far ones. Try
		 * again.
		 */
		either_await(wheel, 1);
	}
}
