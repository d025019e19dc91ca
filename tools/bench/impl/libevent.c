// SPDX-License-Identifier: GPL-2.0
/*
 * libevent without locks. Timers that share a delay use a common timeout, which keeps them in
 * a queue in place of the heap.
 */
#include <event2/event.h>
#include <event2/event_struct.h>

#include "loop.h"

static struct event_base *base;
static struct event *timers;

static void libevent_callback(evutil_socket_t fd, short what, void *timer)
{
	if (what & EV_READ)
		loop_traffic();
	else
		loop_fired((struct event *)timer - timers);
}

static void libevent_open(void)
{
	struct event_config *config = event_config_new();
	static struct event traffic;

	timers = resident_array(loop.keys, sizeof(*timers));
	if (config && !event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK))
		base = event_base_new_with_config(config);
	if (!base)
		errx(1, "event_base_new_with_config failed");
	event_config_free(config);
	event_assign(&traffic, base, loop.traffic_fd, EV_READ | EV_PERSIST, libevent_callback,
		     NULL);
	must(event_add(&traffic, NULL), "event_add");
}

static void libevent_refresh(void)
{
	event_base_update_cache_time(base);
}

static struct timeval to_timeval(u64 ns)
{
	return (struct timeval) { .tv_sec = ns / SEC, .tv_usec = ns % SEC / USEC };
}

static void libevent_arm(const struct burst *burst, bool fresh)
{
	struct timeval delay = to_timeval(burst->delay);
	const struct timeval *timeout = &delay;

	if (!burst->delays)
		timeout = event_base_init_common_timeout(base, &delay) ?: &delay;
	for (u32 i = 0; i < burst->count; i++) {
		struct event *timer = &timers[burst->keys[i]];

		if (fresh)
			evtimer_assign(timer, base, libevent_callback, timer);
		if (burst->delays)
			delay = to_timeval(burst->delays[i]);
		must(event_add(timer, timeout), "event_add");
	}
}

static void libevent_prefetch(const struct burst *burst)
{
	burst_prefetch(burst, &timers->ev_evcallback.evcb_flags, sizeof(*timers));
	burst_prefetch(burst, &timers->ev_timeout, sizeof(*timers));
}

static void libevent_add(const struct burst *burst)
{
	libevent_arm(burst, true);
}

static void libevent_reset(const struct burst *burst)
{
	libevent_prefetch(burst);
	libevent_arm(burst, false);
}

static void libevent_cancel(const struct burst *burst)
{
	libevent_prefetch(burst);
	for (u32 i = 0; i < burst->count; i++)
		event_del(&timers[burst->keys[i]]);
}

static void libevent_wait(void)
{
	must(event_base_loop(base, EVLOOP_ONCE), "event_base_loop");
}

const struct impl impl_libevent = {
	.name = "libevent",
	.open = libevent_open,
	.refresh = libevent_refresh,
	.add = libevent_add,
	.reset = libevent_reset,
	.cancel = libevent_cancel,
	.wait = libevent_wait,
};
