// SPDX-License-Identifier: GPL-2.0
/*
 * The module's own wheel inside the process, behind one timerfd. It has the
 * module's prefetching and lazy postponing, and needs no lock, copy or atomic.
 */
#include <sys/timerfd.h>

#include "native.h"
#include "poller.h"

/* Operations prefetched together, and events taken together, as in the module. */
#define CHUNK 64

static struct tw_wheel wheel;
static u64 *ids;
static int timer_fd;
static u64 armed_tick = TW_NO_TICK;
static u64 visits;

static void userwheel_open(void)
{
	struct tw_geometry geo;

	ids = resident_array(loop.keys, sizeof(*ids));
	must_succeed(tw_geometry_init(&geo, opt.tick, opt.slots, opt.levels), "the geometry");
	must_succeed(tw_wheel_init(&wheel, &geo, TICKWHEEL_MAX_TIMERS, 1), "tw_wheel_init");
	timer_fd = must(timerfd_create(CLOCK_MONOTONIC, 0), "timerfd_create");
	poller_open();
	poller_watch(timer_fd, EPOLLIN | EPOLLET, 0);
}

static void userwheel_refresh(void)
{
	tw_wheel_set_time(&wheel, loop.now);
}

static void userwheel_add(const struct burst *burst)
{
	const struct burst b = *burst;

	for (u32 i = 0; i < b.count; i++)
		must_succeed(tw_wheel_add_growing(&wheel, loop.now + burst_delay(&b, i), 0,
						  b.keys[i], false, &ids[b.keys[i]]),
			     "tw_wheel_add");
}

static __always_inline void userwheel_change(struct burst b, u32 opcode)
{
	static struct tickwheel_op ops[CHUNK];
	int failed = 0;

	for (u32 done = 0; done < b.count; done += CHUNK) {
		u32 count = smaller(b.count - done, CHUNK);

		for (u32 i = 0; i < count; i++) {
			ops[i].opcode = opcode;
			ops[i].id = ids[b.keys[done + i]];
		}
		tw_wheel_prefetch(&wheel, ops, count);
		for (u32 i = 0; i < count; i++)
			failed |= opcode == TICKWHEEL_OP_CANCEL ?
				  tw_wheel_cancel(&wheel, ops[i].id) :
				  tw_wheel_reset(&wheel, ops[i].id,
						 loop.now + burst_delay(&b, done + i), 0);
	}
	if (failed)
		errx(1, "a timer was not there to change");
}

static void userwheel_reset(const struct burst *burst)
{
	userwheel_change(*burst, TICKWHEEL_OP_RESET);
}

static void userwheel_cancel(const struct burst *burst)
{
	userwheel_change(*burst, TICKWHEEL_OP_CANCEL);
}

static void userwheel_deliver(void)
{
	struct tickwheel_event events[CHUNK];

	while (wheel.due) {
		u32 count = tw_wheel_peek(&wheel, events, CHUNK);

		tw_wheel_take_many(&wheel, count);
		for (u32 i = 0; i < count; i++)
			loop_fired(events[i].user_data);
	}
}

static void userwheel_ready(u32 tag)
{
	struct tw_slice slice;

	armed_tick = TW_NO_TICK;
	loop_refresh();
	do {
		slice = tw_wheel_run(&wheel, true);
		visits += slice.visits;
		userwheel_deliver();
	} while (slice.visits == TW_SLICE);
}

/* The timerfd is only ever brought forward, so most turns leave it alone. */
static void userwheel_wait(void)
{
	u64 tick = wheel.due ? wheel.tick : tw_wheel_next_tick(&wheel, true);

	if (tick < armed_tick) {
		struct itimerspec when = {
			.it_value = to_timespec(larger(tw_tick_start(&wheel.buckets.geo, tick), 1)),
		};

		must(timerfd_settime(timer_fd, TFD_TIMER_ABSTIME, &when, NULL), "timerfd_settime");
		armed_tick = tick;
	}
	poller_wait(userwheel_ready);
}

static void userwheel_describe(void)
{
	record_count("live", wheel.live);
	record_count("visits", visits);
}

const struct impl impl_userwheel = {
	.name = "userwheel",
	.open = userwheel_open,
	.refresh = userwheel_refresh,
	.add = userwheel_add,
	.reset = userwheel_reset,
	.cancel = userwheel_cancel,
	.wait = userwheel_wait,
	.describe = userwheel_describe,
	.lazy = true,
};
