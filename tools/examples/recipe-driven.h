/* SPDX-License-Identifier: MIT */
/*
 * This recipe runs timeouts in an epoll loop that computes how long to sleep, and so does not watch
 * the wheel's descriptor. Open the wheel with TICKWHEEL_DRIVEN.
 */
#ifndef EXAMPLES_RECIPE_DRIVEN_H
#define EXAMPLES_RECIPE_DRIVEN_H

#include <errno.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <tickwheel.h>

/* Call this for as long as it does not return an error. */
static inline int turn(int epoll, struct tickwheel_timeouts *loop,
		       void (*handle)(const struct epoll_event *event))
{
	uint64_t now = tickwheel_timeouts_now(loop), next = tickwheel_timeouts_next(loop);
	/* Round up, or the loop would spin through the last millisecond. */
	uint64_t ms = next > now ? (next - now + 999999) / 1000000 : 0;
	struct epoll_event events[64];
	int count = epoll_wait(epoll, events, 64, MIN(ms, INT_MAX));

	if (count < 0 && errno != EINTR)
		return -errno;
	now = tickwheel_timeouts_refresh(loop);		/* the turn's one clock read */
	for (int i = 0; i < count; i++)
		handle(&events[i]);
	return tickwheel_timeouts_run_at(loop, now, 256);
}

#endif /* EXAMPLES_RECIPE_DRIVEN_H */
