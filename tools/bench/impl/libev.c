// SPDX-License-Identifier: GPL-2.0
/*
 * libev, in the two ways that its manual recommends for timeouts. "libev" calls
 * ev_timer_again(). "libev-lazy" only notes the later deadline, and starts the
 * timer again when it fires too soon.
 */
#include <ev.h>

#include "loop.h"

struct lazy_timer {
	ev_timer timer;
	ev_tstamp deadline;
};

static struct ev_loop *base;
static ev_timer *timers;
static struct lazy_timer *lazy_timers;

static ev_tstamp seconds(const struct burst *burst, u32 i)
{
	return (__s64)burst_delay(burst, i) * (1.0 / SEC);
}

static void libev_traffic(struct ev_loop *unused, ev_io *watcher, int events)
{
	loop_traffic();
}

static void libev_open_base(void)
{
	static ev_io traffic;

	base = ev_loop_new(EVBACKEND_EPOLL | EVFLAG_NOENV);
	if (!base)
		errx(1, "ev_loop_new failed");
	ev_io_init(&traffic, libev_traffic, loop.traffic_fd, EV_READ);
	ev_set_priority(&traffic, EV_MINPRI);
	ev_io_start(base, &traffic);
}

static void libev_refresh(void)
{
	ev_now_update(base);
}

static void libev_wait(void)
{
	ev_run(base, EVRUN_ONCE);
}

/* Without @repeat afterwards the timer stops by itself when it fires. */
static void libev_move(ev_timer *timer, ev_tstamp delay)
{
	timer->repeat = delay;
	ev_timer_again(base, timer);
	timer->repeat = 0;
}

static void libev_open(void)
{
	timers = resident_array(loop.keys, sizeof(*timers));
	libev_open_base();
}

static void libev_fired(struct ev_loop *unused, ev_timer *timer, int events)
{
	loop_fired(timer - timers);
}

static void libev_add(const struct burst *burst)
{
	for (u32 i = 0; i < burst->count; i++) {
		ev_timer *timer = &timers[burst->keys[i]];

		ev_timer_init(timer, libev_fired, seconds(burst, i), 0);
		ev_timer_start(base, timer);
	}
}

static void libev_reset(const struct burst *burst)
{
	burst_prefetch(burst, timers, sizeof(*timers));
	for (u32 i = 0; i < burst->count; i++)
		libev_move(&timers[burst->keys[i]], seconds(burst, i));
}

static void libev_cancel(const struct burst *burst)
{
	burst_prefetch(burst, timers, sizeof(*timers));
	for (u32 i = 0; i < burst->count; i++)
		ev_timer_stop(base, &timers[burst->keys[i]]);
}

const struct impl impl_libev = {
	.name = "libev",
	.open = libev_open,
	.refresh = libev_refresh,
	.add = libev_add,
	.reset = libev_reset,
	.cancel = libev_cancel,
	.wait = libev_wait,
	.relays = true,
};

static void lazy_open(void)
{
	lazy_timers = resident_array(loop.keys, sizeof(*lazy_timers));
	libev_open_base();
}

static void lazy_fired(struct ev_loop *unused, ev_timer *timer, int events)
{
	struct lazy_timer *lazy = (struct lazy_timer *)timer;
	ev_tstamp left = lazy->deadline - ev_now(base);

	if (left > 0) {
		ev_timer_set(timer, left, 0);
		ev_timer_start(base, timer);
	} else {
		loop_fired(lazy - lazy_timers);
	}
}

static void lazy_add(const struct burst *burst)
{
	ev_tstamp now = ev_now(base);

	for (u32 i = 0; i < burst->count; i++) {
		struct lazy_timer *lazy = &lazy_timers[burst->keys[i]];

		lazy->deadline = now + seconds(burst, i);
		ev_timer_init(&lazy->timer, lazy_fired, seconds(burst, i), 0);
		ev_timer_start(base, &lazy->timer);
	}
}

static void lazy_reset(const struct burst *burst)
{
	ev_tstamp now = ev_now(base);

	burst_prefetch(burst, &lazy_timers->deadline, sizeof(*lazy_timers));
	for (u32 i = 0; i < burst->count; i++) {
		struct lazy_timer *lazy = &lazy_timers[burst->keys[i]];
		ev_tstamp delay = seconds(burst, i);

		if (now + delay < lazy->deadline)
			libev_move(&lazy->timer, delay);
		lazy->deadline = now + delay;
	}
}

static void lazy_cancel(const struct burst *burst)
{
	burst_prefetch(burst, lazy_timers, sizeof(*lazy_timers));
	for (u32 i = 0; i < burst->count; i++)
		ev_timer_stop(base, &lazy_timers[burst->keys[i]].timer);
}

const struct impl impl_libev_lazy = {
	.name = "libev-lazy",
	.open = lazy_open,
	.refresh = libev_refresh,
	.add = lazy_add,
	.reset = lazy_reset,
	.cancel = lazy_cancel,
	.wait = libev_wait,
	.relays = true,
	.lazy = 1,
};
