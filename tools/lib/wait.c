// SPDX-License-Identifier: MIT
/*
 * Waiting for events, and ending that wait from elsewhere.
 *
 * The flag is the interrupt; the doorbell only wakes sleepers to look at it. An
 * interrupter sets the flag and then rings, and a waiter that silences the
 * doorbell looks at the flag afterwards, so no interrupt is missed.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "handle.h"

/* Linux moves under 2 GiB in one read. */
#define MAX_EVENTS	(INT_MAX / 2 / sizeof(struct tickwheel_event))

/* A timeout that may not fit in time_t, 68 years or more, is no timeout. */
#define MAX_SLEEP_NS	(INT_MAX * NSEC_PER_SEC)

int tickwheel_interrupt(struct tickwheel *tw)
{
	int err, saved_errno = errno;

	__atomic_store_n(&tw->local->interrupted, true, __ATOMIC_SEQ_CST);
	err = eventfd_write(tw->doorbell, 1) ? -errno : 0;
	errno = saved_errno;
	return err;
}

static bool take_interrupt(struct twl_local *local)
{
	return __atomic_load_n(&local->interrupted, __ATOMIC_SEQ_CST) &&
	       __atomic_exchange_n(&local->interrupted, false, __ATOMIC_SEQ_CST);
}

/* The number stays the same, so tickwheel_interrupt() needs no lock. */
static int doorbell_replace(struct tickwheel *tw)
{
	int err, fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (fd < 0)
		return -errno;
	err = dup3(fd, tw->doorbell, O_CLOEXEC) < 0 ? -errno : 0;
	close(fd);
	return err;
}

/* A child that waited on the doorbell it inherited could silence a ring meant for its parent. */
static int doorbell_own(struct tickwheel *tw)
{
	struct twl_local *local = tw->local;
	int err = 0;

	if (likely(__atomic_load_n(&local->own_doorbell, __ATOMIC_ACQUIRE)))
		return 0;

	pthread_mutex_lock(&local->doorbell_lock);
	if (!local->own_doorbell) {
		err = doorbell_replace(tw);
		__atomic_store_n(&local->own_doorbell, !err, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&local->doorbell_lock);
	return err;
}

/* RWF_NOWAIT, because O_NONBLOCK would change the file for all who share it. */
static int read_events(struct tickwheel *tw, struct tickwheel_event *events, size_t count)
{
	struct iovec iov = { .iov_base = events, .iov_len = count * sizeof(*events) };
	ssize_t bytes = preadv2(tw->fd, &iov, 1, -1, RWF_NOWAIT);

	if (bytes < 0)
		return errno == EAGAIN ? 0 : -errno;
	return bytes / sizeof(*events);
}

static int sleep_for(struct tickwheel *tw, uint64_t ns)
{
	struct pollfd fds[] = {
		{ .fd = tw->fd, .events = POLLIN },
		{ .fd = tw->doorbell, .events = POLLIN },
	};
	struct timespec timeout = { .tv_sec = ns / NSEC_PER_SEC, .tv_nsec = ns % NSEC_PER_SEC };
	eventfd_t rings;

	if (ppoll(fds, 2, ns < MAX_SLEEP_NS ? &timeout : NULL, NULL) < 0)
		return -errno;
	if (fds[1].revents && eventfd_read(tw->doorbell, &rings) && errno != EAGAIN)
		return -errno;
	return 0;
}

int tickwheel_wait(struct tickwheel *tw, struct tickwheel_event *events, size_t count,
		   int64_t timeout_ns)
{
	uint64_t left = timeout_ns, end = 0;
	int ret;

	if (!count)
		return -EINVAL;
	if (count > MAX_EVENTS)
		count = MAX_EVENTS;
	ret = timeout_ns ? doorbell_own(tw) : 0;
	if (ret)
		return ret;

	for (;;) {
		if (take_interrupt(tw->local))
			return -ECANCELED;
		ret = read_events(tw, events, count);
		if (ret || !timeout_ns)
			return ret;

		if (timeout_ns > 0) {
			uint64_t now = twl_clock_read(CLOCK_MONOTONIC);

			if (!end)
				end = twl_add_saturating(now, timeout_ns);
			if (now >= end)
				return 0;
			left = end - now;
		}
		ret = sleep_for(tw, left);
		if (ret)
			return ret;
	}
}
