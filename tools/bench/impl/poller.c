// SPDX-License-Identifier: GPL-2.0
/* The plain epoll loop of the implementations that bring no loop of their own. */
#include <limits.h>

#include "poller.h"

#define TRAFFIC_TAG	(~0U)

static int epoll_fd;
static struct epoll_event events[1024];

void poller_open(void)
{
	epoll_fd = must(epoll_create1(0), "epoll_create1");
	poller_watch(loop.traffic_fd, EPOLLIN, TRAFFIC_TAG);
}

void poller_watch(int fd, u32 mask, u32 tag)
{
	struct epoll_event event = { .events = mask, .data.u32 = tag };

	must(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

static int sleep_for(int timeout_ms)
{
	int count = epoll_wait(epoll_fd, events, ARRAY_SIZE(events), timeout_ms);

	if (count < 0 && errno != EINTR)
		err(1, "epoll_wait");
	return count;
}

/* Sleeps until @next, in whole milliseconds as libev does, and watches only the traffic. */
void poller_drive(u64 next, void (*run_at)(u64 now))
{
	u64 left = next > loop.now ? next - loop.now : 0;
	int count = sleep_for(left < INT_MAX * MSEC ? (int)((left + MSEC - 1) / MSEC) : -1);

	loop.now = now_ns();
	run_at(loop.now);
	if (count > 0)
		loop_traffic();
}

/* Traffic goes last, so that it cannot cancel a timer whose event is already in hand. */
void poller_wait(void (*ready)(u32 tag))
{
	int count = sleep_for(-1);
	bool traffic = false;

	for (int i = 0; i < count; i++) {
		if (events[i].data.u32 == TRAFFIC_TAG)
			traffic = true;
		else
			ready(events[i].data.u32);
	}
	if (traffic)
		loop_traffic();
}
