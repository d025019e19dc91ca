// SPDX-License-Identifier: GPL-2.0
#include "poller.h"

#define TRAFFIC_TAG	(~0U)

static int epoll_fd;

void poller_open(void)
{
	epoll_fd = must(epoll_create1(0), "epoll_create1");
	poller_watch(loop.traffic_fd, EPOLLIN, TRAFFIC_TAG);
}

void poller_watch(int fd, u32 events, u32 tag)
{
	struct epoll_event event = { .events = events, .data.u32 = tag };

	must(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

/* Traffic goes last, so that it cannot cancel a timer whose event is already in hand. */
void poller_wait(void (*ready)(u32 tag))
{
	static struct epoll_event events[1024];
	int count = epoll_wait(epoll_fd, events, ARRAY_SIZE(events), -1);
	bool traffic = false;

	if (count < 0 && errno != EINTR)
		err(1, "epoll_wait");
	for (int i = 0; i < count; i++) {
		if (events[i].data.u32 == TRAFFIC_TAG)
			traffic = true;
		else
			ready(events[i].data.u32);
	}
	if (traffic)
		loop_traffic();
}
