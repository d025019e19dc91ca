// SPDX-License-Identifier: GPL-2.0
/*
 * Timeouts, one call an operation. "tickwheel-timeouts" is on the module where
 * there is one, and "tickwheel-timeouts-local" never is. Like libuv's handles,
 * a timeout is set up at its first start and never released. With "-driven" the
 * loop sleeps until the wheel's next time.
 */
#include "wheel.h"

static struct tickwheel_timeouts *base;
static struct tickwheel_timeout *timeouts;

static void timeouts_open(void)
{
	timeouts = resident_array(loop.keys, sizeof(*timeouts));
	wheel_start(TICKWHEEL_KEYED | loop.impl->wheel_flags);
	must_succeed(tickwheel_timeouts_new(wheel, &base), "tickwheel_timeouts_new");
}

static void timeouts_refresh(void)
{
	tickwheel_timeouts_refresh(base);
}

static void timeouts_fired(struct tickwheel_timeouts *unused, struct tickwheel_timeout *timeout)
{
	loop_fired(timeout - timeouts);
}

static void timeouts_add(const struct burst *burst)
{
	const struct burst b = *burst;

	for (u32 i = 0; i < b.count; i++) {
		struct tickwheel_timeout *timeout = &timeouts[b.keys[i]];

		if (!timeout->callback)
			must_succeed(tickwheel_timeout_init(base, timeout, timeouts_fired),
				     "tickwheel_timeout_init");
		tickwheel_timeout_start(base, timeout, burst_delay(&b, i));
	}
}

/* A timeout is in two places: the handle, and the wheel's line for the key that it holds. */
static void timeouts_prefetch(const struct burst *burst)
{
	static u32 keys[MAX_BATCH];
	const struct burst b = *burst;

	if (!opt.prefetch)
		return;
	/* This pass trades instructions for time. The module is only counted, so it skips it. */
	if (loop.impl->wheel_flags & TICKWHEEL_LOCAL)
		burst_prefetch(burst, timeouts, sizeof(*timeouts));
	for (size_t i = 0; i < b.count; i++)
		keys[i] = timeouts[b.keys[i]].key;
	tickwheel_key_prefetch(wheel, keys, b.count);
}

static void timeouts_reset(const struct burst *burst)
{
	const struct burst b = *burst;

	timeouts_prefetch(burst);
	for (u32 i = 0; i < b.count; i++)
		tickwheel_timeout_start(base, &timeouts[b.keys[i]], burst_delay(&b, i));
}

static void timeouts_cancel(const struct burst *burst)
{
	const struct burst b = *burst;

	timeouts_prefetch(burst);
	for (u32 i = 0; i < b.count; i++)
		tickwheel_timeout_stop(base, &timeouts[b.keys[i]]);
}

/* No workload has a delay of zero, so nothing is queued in the loop when this returns. */
static void timeouts_ready(u32 tag)
{
	while (must_succeed(tickwheel_timeouts_run(base, WHEEL_READ, 0), "tickwheel_timeouts_run"))
		;
}

static void timeouts_run_at(u64 now)
{
	must_succeed(tickwheel_timeouts_run_at(base, now, WHEEL_READ), "tickwheel_timeouts_run_at");
}

static void timeouts_wait(void)
{
	if (loop.impl->wheel_flags & TICKWHEEL_DRIVEN)
		poller_drive(tickwheel_timeouts_next(base), timeouts_run_at);
	else
		poller_wait(timeouts_ready);
}

static void timeouts_describe(void)
{
	wheel_describe(tickwheel_timeouts_count(base));
}

#define TIMEOUTS_IMPL(impl_name, flags) {	\
	.name = impl_name,			\
	.wheel_flags = flags,			\
	.timeouts = true,			\
	.open = timeouts_open,			\
	.refresh = timeouts_refresh,		\
	.add = timeouts_add,			\
	.reset = timeouts_reset,		\
	.cancel = timeouts_cancel,		\
	.wait = timeouts_wait,			\
	.describe = timeouts_describe,		\
	.rings = wheel_rings,			\
	.lazy = TICKWHEEL_LINE_KEYS,		\
	.relays = (flags) == LOCAL_DRIVEN,	\
}

const struct impl impl_timeouts = TIMEOUTS_IMPL("tickwheel-timeouts", TICKWHEEL_FALLBACK);
const struct impl impl_timeouts_local = TIMEOUTS_IMPL("tickwheel-timeouts-local", TICKWHEEL_LOCAL);
const struct impl impl_timeouts_driven =
	TIMEOUTS_IMPL("tickwheel-timeouts-driven", TICKWHEEL_FALLBACK | TICKWHEEL_DRIVEN);
const struct impl impl_timeouts_local_driven =
	TIMEOUTS_IMPL("tickwheel-timeouts-local-driven", LOCAL_DRIVEN);
