// SPDX-License-Identifier: GPL-2.0
/*
 * libuv's timers. A key keeps its handle, so a cancel needs no uv_close() and no further turn
 * of the loop.
 */
#include <uv.h>

#include "loop.h"

static uv_loop_t base;
static uv_timer_t *timers;

static void libuv_traffic(uv_poll_t *watcher, int status, int events)
{
	must_succeed(status, "uv_poll");
	loop_traffic();
}

static void libuv_open(void)
{
	static uv_poll_t traffic;

	timers = resident_array(loop.keys, sizeof(*timers));
	must_succeed(uv_loop_init(&base), "uv_loop_init");
	must_succeed(uv_poll_init(&base, &traffic, loop.traffic_fd), "uv_poll_init");
	must_succeed(uv_poll_start(&traffic, UV_READABLE, libuv_traffic), "uv_poll_start");
}

static void libuv_refresh(void)
{
	uv_update_time(&base);
}

/* UV_RUN_ONCE may run timers before it polls; without the stop it would then block. */
static void libuv_fired(uv_timer_t *timer)
{
	loop_fired(timer - timers);
	uv_stop(&base);
}

static void libuv_start(const struct burst *burst)
{
	for (u32 i = 0; i < burst->count; i++) {
		uv_timer_t *timer = &timers[burst->keys[i]];

		if (!timer->loop)
			uv_timer_init(&base, timer);
		uv_timer_start(timer, libuv_fired, (burst_delay(burst, i) + MSEC - 1) / MSEC, 0);
	}
}

static void libuv_reset(const struct burst *burst)
{
	burst_prefetch(burst, &timers->timer_cb + 1, sizeof(*timers));
	libuv_start(burst);
}

static void libuv_cancel(const struct burst *burst)
{
	burst_prefetch(burst, &timers->timer_cb + 1, sizeof(*timers));
	for (u32 i = 0; i < burst->count; i++)
		uv_timer_stop(&timers[burst->keys[i]]);
}

static void libuv_wait(void)
{
	uv_run(&base, UV_RUN_ONCE);
}

const struct impl impl_libuv = {
	.name = "libuv",
	.open = libuv_open,
	.refresh = libuv_refresh,
	.add = libuv_start,
	.reset = libuv_reset,
	.cancel = libuv_cancel,
	.wait = libuv_wait,
};
