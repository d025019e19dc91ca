// SPDX-License-Identifier: GPL-2.0
/*
 * The module, through the library. "tickwheel" uses batches and the mapping;
 * "tickwheel-ioctl" makes one system call an operation.
 */
#include "device.h"
#include "poller.h"

static struct tickwheel *tw;
static uint64_t *ids;
static struct tickwheel_op batch[MAX_BATCH];

struct tickwheel *device_open(u32 flags)
{
	struct tickwheel_config config = {
		.size = sizeof(config),
		.flags = flags,
		.tick_ns = opt.tick,
		.slots = opt.slots,
		.levels = opt.levels,
	};
	struct tickwheel *wheel;
	int result = tickwheel_open(&config, &wheel);

	if (result == -ENOENT)
		errx(1, "%s is missing: load the module, or leave it out of --impl",
		     TICKWHEEL_DEVICE);
	must_succeed(result, "setting up " TICKWHEEL_DEVICE);
	return wheel;
}

void device_submit(struct tickwheel *wheel, struct tickwheel_op *ops, u32 count)
{
	int failed = 0;

	if (must_succeed(tickwheel_submit(wheel, ops, count), "tickwheel_submit") != (long)count)
		errx(1, "a batch was cut short");
	for (u32 i = 0; i < count; i++)
		failed |= ops[i].result;
	for (u32 i = 0; failed && i < count; i++)
		must_succeed(ops[i].result, "an operation of a batch");
}

static void device_start(u32 flags)
{
	ids = resident_array(loop.keys, sizeof(*ids));
	tw = device_open(flags);
	poller_open();
	poller_watch(tickwheel_fd(tw), EPOLLIN, 0);
}

static void device_ready(u32 tag)
{
	static struct tickwheel_event events[1024];
	int count = must_succeed(tickwheel_wait(tw, events, ARRAY_SIZE(events), 0), "read");

	for (int i = 0; i < count; i++)
		loop_fired(events[i].user_data);
}

static void device_wait(void)
{
	poller_wait(device_ready);
}

static void device_describe(void)
{
	struct tickwheel_info info;

	must_succeed(tickwheel_get_info(tw, &info), "tickwheel_get_info");
	record_count("live", info.live);
	record_count("ioctl_ops", info.ops);
	record_count("visits", info.visits);
}

static void batched_open(void)
{
	device_start(0);
}

static void batched_add(const struct burst *burst)
{
	const struct burst b = *burst;

	for (u32 i = 0; i < b.count; i++)
		tickwheel_prep_add(&batch[i], loop.now + burst_delay(&b, i), 0, b.keys[i],
				   TICKWHEEL_ABSOLUTE);
	device_submit(tw, batch, b.count);
	for (u32 i = 0; i < b.count; i++)
		ids[b.keys[i]] = batch[i].id;
}

static void batched_postpone(const struct burst *burst)
{
	static uint64_t chosen[MAX_BATCH];
	int moved;

	for (u32 i = 0; i < burst->count; i++)
		chosen[i] = ids[burst->keys[i]];
	moved = tickwheel_postpone(tw, chosen, burst->count, loop.now + burst->delay,
				   TICKWHEEL_ABSOLUTE);
	if (must_succeed(moved, "tickwheel_postpone") != (long)burst->count)
		errx(1, "a timer was not there to postpone");
}

static void batched_reset(const struct burst *burst)
{
	if (!burst->delays) {
		batched_postpone(burst);
		return;
	}
	for (u32 i = 0; i < burst->count; i++)
		tickwheel_prep_reset(&batch[i], ids[burst->keys[i]], loop.now + burst->delays[i], 0,
				     TICKWHEEL_ABSOLUTE);
	device_submit(tw, batch, burst->count);
}

static void batched_cancel(const struct burst *burst)
{
	const struct burst b = *burst;

	for (u32 i = 0; i < b.count; i++)
		tickwheel_prep_cancel(&batch[i], ids[b.keys[i]]);
	device_submit(tw, batch, b.count);
}

const struct impl impl_tickwheel = {
	.name = "tickwheel",
	.open = batched_open,
	.add = batched_add,
	.reset = batched_reset,
	.cancel = batched_cancel,
	.wait = device_wait,
	.describe = device_describe,
	.maps = true,
	.lazy = true,
};

static void single_open(void)
{
	device_start(TICKWHEEL_NO_MAP);
}

static void single_add(const struct burst *burst)
{
	for (u32 i = 0; i < burst->count; i++)
		must_succeed(tickwheel_add(tw, loop.now + burst_delay(burst, i), 0, burst->keys[i],
					   TICKWHEEL_ABSOLUTE, &ids[burst->keys[i]]),
			     "tickwheel_add");
}

static void single_reset(const struct burst *burst)
{
	for (u32 i = 0; i < burst->count; i++)
		must_succeed(tickwheel_reset(tw, ids[burst->keys[i]],
					     loop.now + burst_delay(burst, i), 0,
					     TICKWHEEL_ABSOLUTE),
			     "tickwheel_reset");
}

static void single_cancel(const struct burst *burst)
{
	for (u32 i = 0; i < burst->count; i++)
		must_succeed(tickwheel_cancel(tw, ids[burst->keys[i]]), "tickwheel_cancel");
}

const struct impl impl_tickwheel_ioctl = {
	.name = "tickwheel-ioctl",
	.open = single_open,
	.add = single_add,
	.reset = single_reset,
	.cancel = single_cancel,
	.wait = device_wait,
	.describe = device_describe,
	.lazy = true,
};
