/* SPDX-License-Identifier: MIT */
/* This recipe runs timeouts in an epoll loop that watches the wheel, level- or edge-triggered. */
#ifndef EXAMPLES_RECIPE_EPOLL_H
#define EXAMPLES_RECIPE_EPOLL_H

#include <errno.h>
#include <sys/epoll.h>
#include <tickwheel.h>

/* Each socket's epoll data.ptr points at a watcher. The wheel's data.ptr is NULL. */
struct watcher {
	void (*ready)(struct watcher *watcher, uint32_t events);
};

/* @trigger is 0 or EPOLLET. */
static inline int watch_wheel(int epoll, struct tickwheel *tw, uint32_t trigger)
{
	struct epoll_event event = { .events = EPOLLIN | trigger };

	return epoll_ctl(epoll, EPOLL_CTL_ADD, tickwheel_fd(tw), &event) ? -errno : 0;
}

/* Call this for as long as it does not return an error. */
static inline int turn(int epoll, struct tickwheel_timeouts *loop)
{
	struct epoll_event events[64];
	int count = epoll_wait(epoll, events, 64, tickwheel_timeouts_more(loop) ? 0 : -1);

	if (count < 0 && errno != EINTR)
		return -errno;
	tickwheel_timeouts_refresh(loop);
	for (int i = 0; i < count; i++) {
		struct watcher *watcher = events[i].data.ptr;

		if (watcher)
			watcher->ready(watcher, events[i].events);
	}
	return tickwheel_timeouts_run(loop, 256, 0);
}

#endif /* EXAMPLES_RECIPE_EPOLL_H */
