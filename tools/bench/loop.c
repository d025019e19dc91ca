// SPDX-License-Identifier: GPL-2.0
/* Runs a workload's turns inside an implementation's event loop. See loop.h. */
#include <sys/timerfd.h>
#include <unistd.h>

#include "loop.h"
#include "relay.h"

struct loop loop;

static void (*on_traffic)(void);

void loop_open(u32 keys)
{
	loop.keys = keys;
	loop.armed = resident_array(keys / 64 + 1, sizeof(*loop.armed));
	loop.traffic_fd = must(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK), "timerfd_create");
	loop.impl->open();
}

void loop_refresh(void)
{
	loop.now = now_ns();
	if (loop.impl->refresh)
		loop.impl->refresh();
}

/* Missed turns are not made up: an implementation that cannot keep up gets less traffic. */
void loop_traffic(void)
{
	u64 periods;

	if (read(loop.traffic_fd, &periods, sizeof(periods)) < 0)
		return;
	loop.turns++;
	loop_refresh();
	on_traffic();
}

/* Run any number of operations, a batch at a time. */
void loop_issue(burst_fn *operation, struct burst all)
{
	struct burst burst = all;

	for (u32 left = all.count; left; left -= burst.count) {
		burst.count = smaller(left, opt.batch);
		operation(&burst);
		burst.keys += burst.count;
		if (burst.delays)
			burst.delays += burst.count;
	}
}

void loop_wait(void)
{
	loop.impl->wait();
	loop.passes++;
}

/* Have @turn called at the time @first, and then every @period unless that is 0. */
void loop_schedule(void (*turn)(void), u64 first, u64 period)
{
	struct itimerspec when = { to_timespec(period), to_timespec(first + relay_stopped_ns) };

	on_traffic = turn;
	must(timerfd_settime(loop.traffic_fd, TFD_TIMER_ABSTIME, &when, NULL), "timerfd_settime");
}

/* Run @turn once, inside the event loop: libevent caches the time only there. */
void loop_call(void (*turn)(void))
{
	u64 turns = loop.turns;

	loop_schedule(turn, now_ns(), 0);
	while (loop.turns == turns)
		loop_wait();
}
