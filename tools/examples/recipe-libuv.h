/* SPDX-License-Identifier: MIT */
/*
 * This recipe runs timeouts in a libuv loop. The bridge keeps uv_run() going until its handles are
 * closed.
 *
 * libuv has no hook between its sleep and the sockets' callbacks, so those callbacks must call
 * tickwheel_timeouts_refresh() before they start a timeout.
 */
#ifndef EXAMPLES_RECIPE_LIBUV_H
#define EXAMPLES_RECIPE_LIBUV_H

#include <err.h>
#include <tickwheel.h>
#include <uv.h>

struct bridge {
	uv_poll_t poll;		/* This runs the timeouts when the wheel is readable. */
	uv_idle_t idle;		/* This runs queued timeouts, and keeps libuv from sleeping. */
	uv_prepare_t prepare;	/* This starts or stops @idle just before libuv sleeps. */
	struct tickwheel_timeouts *loop;
};

static void bridge_run(struct bridge *bridge)
{
	int ret = tickwheel_timeouts_run(bridge->loop, 256, 0);

	if (ret < 0)
		errx(1, "timeouts: %s", strerror(-ret));
}

static void bridge_on_poll(uv_poll_t *poll, int status, int events)
{
	bridge_run(poll->data);
}

static void bridge_on_idle(uv_idle_t *idle)
{
	bridge_run(idle->data);
}

static void bridge_on_prepare(uv_prepare_t *prepare)
{
	struct bridge *bridge = prepare->data;

	if (tickwheel_timeouts_more(bridge->loop))
		uv_idle_start(&bridge->idle, bridge_on_idle);
	else
		uv_idle_stop(&bridge->idle);
}

static int bridge_start(struct bridge *bridge, uv_loop_t *uv, struct tickwheel *tw,
			struct tickwheel_timeouts *loop)
{
	int ret = uv_poll_init(uv, &bridge->poll, tickwheel_fd(tw));

	if (ret)
		return ret;
	uv_idle_init(uv, &bridge->idle);
	uv_prepare_init(uv, &bridge->prepare);
	bridge->poll.data = bridge;
	bridge->idle.data = bridge;
	bridge->prepare.data = bridge;
	bridge->loop = loop;
	uv_prepare_start(&bridge->prepare, bridge_on_prepare);
	return uv_poll_start(&bridge->poll, UV_READABLE, bridge_on_poll);
}

#endif /* EXAMPLES_RECIPE_LIBUV_H */
