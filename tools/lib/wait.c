// SPDX-License-Identifier: MIT
/*
 * Waits for a wheel, and lets another thread or a signal handler interrupt the wait.
 *
 * An interrupt is the flag process->interrupted. The eventfd tw->wake_fd only wakes sleepers
 * so that they check the flag. An interrupter sets the flag and then writes to the eventfd.
 * A waiter that drains the eventfd checks the flag afterwards, so no interrupt is missed.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "handle.h"

/* A timeout of 68 years or more may not fit in time_t, and counts as none. */
#define MAX_SLEEP_NS	(INT_MAX * NSEC_PER_SEC)

/* A waiter that has no eventfd of its own checks the flag this often. */
#define RECHECK_NS	(NSEC_PER_SEC / 100)

int tickwheel_interrupt(struct tickwheel *tw)
{
	int err, saved_errno = errno;

	if (twl_is_forked_copy(tw))
		return -ECHILD;
	if (tw->driven)
		return -EOPNOTSUPP;
	__atomic_store_n(&tw->process->interrupted, true, __ATOMIC_SEQ_CST);
	err = eventfd_write(tw->wake_fd, 1) ? -errno : 0;
	/* A sleeper counts itself before the kernel reads the flag, so one of us sees the other. */
	if (__atomic_load_n(&tw->process->sleepers, __ATOMIC_SEQ_CST))
		err = twl_call(tw, TICKWHEEL_IOC_WAKE, NULL);
	errno = saved_errno;
	return err;
}

/* Returns true if the wait is to end, and uses the interrupt up. */
bool twl_take_interrupt(struct twl_process *process)
{
	return __atomic_load_n(&process->interrupted, __ATOMIC_SEQ_CST) &&
	       __atomic_exchange_n(&process->interrupted, false, __ATOMIC_SEQ_CST);
}

/* Give the handle a new eventfd under the same number, so that interrupters need no lock. */
static int wake_fd_replace(struct tickwheel *tw)
{
	int err, fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (fd < 0)
		return -errno;
	err = dup3(fd, tw->wake_fd, O_CLOEXEC) < 0 ? -errno : 0;
	close(fd);
	return err;
}

/*
 * Make sure that this process has its own eventfd. A child that waited on the one it
 * inherited could drain a wake-up that was meant for its parent.
 */
static int wake_fd_own(struct tickwheel *tw)
{
	struct twl_process *process = tw->process;
	int err = 0;

	if (likely(__atomic_load_n(&process->own_wake_fd, __ATOMIC_ACQUIRE)))
		return 0;

	pthread_mutex_lock(&process->wake_fd_lock);
	if (!process->own_wake_fd) {
		err = wake_fd_replace(tw);
		__atomic_store_n(&process->own_wake_fd, !err, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&process->wake_fd_lock);
	return err;
}

/* Sleep for @ns, or until the eventfd or @fd, which may be -1, is readable. Returns 1 if @fd is. */
static int sleep_for(struct tickwheel *tw, int fd, uint64_t ns)
{
	/* A child that is out of descriptors cannot get an eventfd, and polls the flag. */
	bool no_wake_fd = wake_fd_own(tw);
	struct pollfd fds[] = {
		{ .fd = fd, .events = POLLIN },
		{ .fd = tw->wake_fd, .events = POLLIN },
	};
	struct timespec timeout;
	eventfd_t count;

	/* An interrupter may have written to the eventfd that was replaced. */
	if (__atomic_load_n(&tw->process->interrupted, __ATOMIC_SEQ_CST))
		return 0;
	if (no_wake_fd && ns > RECHECK_NS)
		ns = RECHECK_NS;
	timeout = (struct timespec) { .tv_sec = ns / NSEC_PER_SEC, .tv_nsec = ns % NSEC_PER_SEC };
	if (ppoll(fds, no_wake_fd ? 1 : 2, ns < MAX_SLEEP_NS ? &timeout : NULL, NULL) < 0)
		return -errno;
	if (fds[0].revents & POLLNVAL)
		return -EBADF;
	if (fds[1].revents && eventfd_read(tw->wake_fd, &count) && errno != EAGAIN)
		return -errno;
	return !!fds[0].revents;
}

/* Sleep for up to @ns. Returns 1 if @fd, which may be -1, is readable; 0; or a wait's error. */
int twl_sleep_on(struct tickwheel *tw, int fd, uint64_t ns)
{
	return sleep_for(tw, fd, ns) ?: twl_take_interrupt(tw->process) ? -ECANCELED : 0;
}

/* Repeat @attempt, whenever the descriptor is readable, until it returns other than 0. */
int twl_wait_for(struct tickwheel *tw, int (*attempt)(void *context), void *context,
		 int64_t timeout_ns)
{
	uint64_t left = timeout_ns, end = 0;
	int ret;

	if (timeout_ns && tw->driven)
		return -EOPNOTSUPP;
	for (;;) {
		if (twl_take_interrupt(tw->process))
			return -ECANCELED;
		ret = attempt(context);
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
		ret = sleep_for(tw, tw->fd, left);
		if (ret < 0)
			return ret;
	}
}

/* Unlike the ppoll() of other waits, ioctl() is no cancellation point, so make it one. */
static noinline int call_cancellable(struct tickwheel *tw, unsigned long request, void *arg)
{
	int type, ret;

	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
	ret = twl_call(tw, request, arg);
	pthread_setcanceltype(type, NULL);
	return ret;
}

static void leave_sleepers(void *process)
{
	__atomic_sub_fetch(&((struct twl_process *)process)->sleepers, 1, __ATOMIC_RELAXED);
}

/* Make a call whose argument starts with @wait. The kernel wakes one such waiter at a time. */
int twl_wait_in_kernel(struct tickwheel *tw, unsigned long request, struct tickwheel_wait *wait,
		       int64_t timeout_ns)
{
	struct twl_process *process = tw->process;
	int ret;

	*wait = (struct tickwheel_wait) { timeout_ns, (uintptr_t)&process->interrupted };
	__atomic_add_fetch(&process->sleepers, 1, __ATOMIC_SEQ_CST);
	pthread_cleanup_push(leave_sleepers, process);
	/* An interrupt ends one wait, and another thread may have taken it. */
	do {
		ret = call_cancellable(tw, request, wait);
	} while (ret == -ECANCELED && !twl_take_interrupt(process));
	pthread_cleanup_pop(true);
	return ret;
}

struct read_call {
	struct tickwheel *tw;
	void *records;
	size_t count;
	size_t size;
};

static int attempt_read(void *context)
{
	struct read_call *call = context;

	return call->tw->backend->read(call->tw, call->records, call->count, call->size);
}

/* Wait as tickwheel_wait() does, for events or tickets of @size bytes. */
int twl_wait(struct tickwheel *tw, void *records, size_t count, size_t size, int64_t timeout_ns)
{
	struct read_call call = {
		tw, records, count < TWL_MAX_RECORDS ? count : TWL_MAX_RECORDS, size,
	};
	struct tickwheel_read read = { .buffer = (uintptr_t)records, .size = call.count * size };
	int bytes;

	if (!count)
		return -EINVAL;
	/* A read() of such a file would give lines of text. */
	if (tw->limited)
		return -EBADF;
	if (!timeout_ns || tw->driven || tw->local || tw->served)
		return twl_wait_for(tw, attempt_read, &call, timeout_ns);
	bytes = twl_wait_in_kernel(tw, TICKWHEEL_IOC_READ, &read.wait, timeout_ns);
	return bytes < 0 ? bytes : bytes / (int)size;
}
