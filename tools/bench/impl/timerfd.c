// SPDX-License-Identifier: GPL-2.0
/* Timerfds, one for each key. Edge-triggered epoll saves reading each one that fires. */
#include <sys/timerfd.h>
#include <unistd.h>

#include "poller.h"

static int *fds;	/* 0 where a key has none */

static void tfd_open(void)
{
	fds = resident_array(loop.keys, sizeof(*fds));
	poller_open();
}

static void tfd_set(u32 key, u64 deadline)
{
	struct itimerspec when = { .it_value = to_timespec(deadline) };

	must(timerfd_settime(fds[key], TFD_TIMER_ABSTIME, &when, NULL), "timerfd_settime");
}

static void tfd_arm(const struct burst *burst)
{
	for (u32 i = 0; i < burst->count; i++) {
		u32 key = burst->keys[i];

		if (!fds[key]) {
			fds[key] = must(timerfd_create(CLOCK_MONOTONIC, 0), "timerfd_create");
			poller_watch(fds[key], EPOLLIN | EPOLLET, key);
		}
		tfd_set(key, loop.now + burst_delay(burst, i));
	}
}

static void tfd_cancel(const struct burst *burst)
{
	for (u32 i = 0; i < burst->count; i++) {
		u32 key = burst->keys[i];

		if (loop.pooled) {
			tfd_set(key, 0);
		} else {
			must(close(fds[key]), "close");
			fds[key] = 0;
		}
	}
}

static void tfd_wait(void)
{
	poller_wait(loop_fired);
}

const struct impl impl_timerfd = {
	.name = "timerfd",
	.open = tfd_open,
	.add = tfd_arm,
	.reset = tfd_arm,
	.cancel = tfd_cancel,
	.wait = tfd_wait,
	.pools = true,
};
