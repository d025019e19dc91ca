// SPDX-License-Identifier: GPL-2.0
/* io_uring timeouts: a system call a burst, and no completion for an update that works. */
#include <liburing.h>
#include <poll.h>

#include "loop.h"

/* user_data that is not a key. */
#define TRAFFIC_TAG	(1ULL << 32)
#define CHANGE_TAG	(2ULL << 32)

static struct io_uring ring;
static struct __kernel_timespec deadlines[MAX_BATCH];
static bool traffic;

static void uring_watch_traffic(void)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

	io_uring_prep_poll_add(sqe, loop.traffic_fd, POLLIN);
	sqe->user_data = TRAFFIC_TAG;
}

static void uring_open(void)
{
	const unsigned int fastest = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN;

	if (io_uring_queue_init(2 * MAX_BATCH, &ring, fastest))
		must_succeed(io_uring_queue_init(2 * MAX_BATCH, &ring, 0), "io_uring_queue_init");
	uring_watch_traffic();
}

static void uring_reap(void)
{
	unsigned int head, count = 0;
	struct io_uring_cqe *cqe;

	io_uring_for_each_cqe(&ring, head, cqe) {
		count++;
		if (cqe->user_data == TRAFFIC_TAG)
			traffic = true;
		else if (cqe->res == -ETIME)
			loop_fired(cqe->user_data);
		else if (cqe->res != -ECANCELED && cqe->res != -ENOENT && cqe->res != -EALREADY)
			must_succeed(cqe->res, "io_uring timeout");
	}
	io_uring_cq_advance(&ring, count);
}

static void uring_submit(void)
{
	must_succeed(io_uring_submit_and_get_events(&ring), "io_uring_submit");
	uring_reap();
}

static struct __kernel_timespec *uring_deadline(const struct burst *burst, u32 i)
{
	u64 deadline = loop.now + burst_delay(burst, i);

	deadlines[i].tv_sec = deadline / SEC;
	deadlines[i].tv_nsec = deadline % SEC;
	return &deadlines[i];
}

static void uring_mark_change(struct io_uring_sqe *sqe)
{
	sqe->user_data = CHANGE_TAG;
	if (ring.features & IORING_FEAT_CQE_SKIP)
		sqe->flags |= IOSQE_CQE_SKIP_SUCCESS;
}

static void uring_add(const struct burst *burst)
{
	for (u32 i = 0; i < burst->count; i++) {
		struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

		io_uring_prep_timeout(sqe, uring_deadline(burst, i), 0, IORING_TIMEOUT_ABS);
		sqe->user_data = burst->keys[i];
	}
	uring_submit();
}

static void uring_reset(const struct burst *burst)
{
	for (u32 i = 0; i < burst->count; i++) {
		struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

		io_uring_prep_timeout_update(sqe, uring_deadline(burst, i), burst->keys[i],
					     IORING_TIMEOUT_ABS);
		uring_mark_change(sqe);
	}
	uring_submit();
}

static void uring_cancel(const struct burst *burst)
{
	for (u32 i = 0; i < burst->count; i++) {
		struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

		io_uring_prep_timeout_remove(sqe, burst->keys[i], 0);
		uring_mark_change(sqe);
	}
	uring_submit();
}

static void uring_wait(void)
{
	int result = io_uring_submit_and_wait(&ring, 1);

	if (result != -EINTR)
		must_succeed(result, "io_uring_submit_and_wait");
	uring_reap();
	if (!traffic)
		return;
	traffic = false;
	loop_traffic();
	uring_watch_traffic();
}

const struct impl impl_io_uring = {
	.name = "io_uring",
	.open = uring_open,
	.add = uring_add,
	.reset = uring_reset,
	.cancel = uring_cancel,
	.wait = uring_wait,
	.linear = true,
};
