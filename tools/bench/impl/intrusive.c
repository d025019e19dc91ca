// SPDX-License-Identifier: GPL-2.0
/*
 * The baseline of intrusive-wheel.h, in the same driven loop as ours. "intrusive" prefetches a
 * turn's timers, as the other peers do. "intrusive-deep" then prefetches their neighbours in the
 * lists too, as our timeouts do their keys.
 */
#include "intrusive-wheel.h"
#include "poller.h"

static struct intrusive_wheel base;
static struct intrusive_timer *timers;

static void baseline_open(void)
{
	timers = resident_array(loop.keys, sizeof(*timers));
	intrusive_init(&base, now_ns());
	poller_open();
}

static void baseline_fired(struct intrusive_timer *timer)
{
	loop_fired(timer - timers);
}

static void baseline_add(const struct burst *burst)
{
	const struct burst b = *burst;
	u64 now = loop.now;

	for (u32 i = 0; i < b.count; i++) {
		struct intrusive_timer *timer = &timers[b.keys[i]];

		timer->callback = baseline_fired;
		intrusive_start(&base, timer, now + burst_delay(&b, i));
	}
}

/* This must be inlined, or the compiler may drop it as a function that has no effect. */
static __always_inline void baseline_prefetch(const struct burst *burst)
{
	const struct burst b = *burst;

	burst_prefetch(burst, timers, sizeof(*timers));
	if (!opt.prefetch || loop.impl != &impl_intrusive_deep)
		return;
	for (u32 i = 0; i < b.count; i++) {
		__builtin_prefetch(timers[b.keys[i]].link.next, 1);
		__builtin_prefetch(timers[b.keys[i]].link.prev, 1);
	}
}

static void baseline_reset(const struct burst *burst)
{
	const struct burst b = *burst;
	u64 now = loop.now;

	baseline_prefetch(burst);
	for (u32 i = 0; i < b.count; i++)
		intrusive_start(&base, &timers[b.keys[i]], now + burst_delay(&b, i));
}

static void baseline_cancel(const struct burst *burst)
{
	const struct burst b = *burst;

	baseline_prefetch(burst);
	for (u32 i = 0; i < b.count; i++)
		intrusive_stop(&base, &timers[b.keys[i]]);
}

static void baseline_run_at(u64 now)
{
	intrusive_run(&base, now);
}

static void baseline_wait(void)
{
	poller_drive(intrusive_next(&base), baseline_run_at);
}

static void baseline_describe(void)
{
	u64 live = 0;

	for (u32 key = 0; key < loop.keys; key++)
		live += !!timers[key].link.next;
	record_count("live", live);
}

#define BASELINE_IMPL(impl_name) {		\
	.name = impl_name,			\
	.open = baseline_open,			\
	.add = baseline_add,			\
	.reset = baseline_reset,		\
	.cancel = baseline_cancel,		\
	.wait = baseline_wait,			\
	.describe = baseline_describe,		\
	.relays = true,				\
}

const struct impl impl_intrusive = BASELINE_IMPL("intrusive");
const struct impl impl_intrusive_deep = BASELINE_IMPL("intrusive-deep");
