// SPDX-License-Identifier: GPL-2.0
/* Opens the wheel and reports its counters, for every implementation that uses tickwheel. */
#include "wheel.h"

struct tickwheel *wheel;

struct tickwheel *wheel_open(u32 flags)
{
	struct tickwheel_config config = {
		.size = sizeof(config),
		.flags = flags,
		.tick_ns = opt.tick,
		.max_timers = flags & TICKWHEEL_KEYED ? loop.keys : 0,
		.slots = opt.slots,
		.levels = opt.levels,
	};
	struct tickwheel *tw;
	int result = tickwheel_open(&config, &tw);

	if (result == -ENOENT)
		errx(1, "%s is missing: load the module, or leave %s out of --impl",
		     TICKWHEEL_DEVICE, loop.impl->name);
	must_succeed(result, "tickwheel_open");
	return tw;
}

/* Open the measurement's wheel, in an epoll loop. */
void wheel_start(u32 flags)
{
	wheel = wheel_open(flags);
	if (flags & TICKWHEEL_FALLBACK && tickwheel_is_local(wheel))
		warnx("without the module, %s runs on a local wheel", loop.impl->name);
	poller_open();
	if (!(flags & TICKWHEEL_DRIVEN))
		poller_watch(tickwheel_fd(wheel), EPOLLIN, 0);
}

void wheel_submit(struct tickwheel *tw, struct tickwheel_op *ops, u32 count)
{
	int failed = 0;

	if (must_succeed(tickwheel_submit(tw, ops, count), "tickwheel_submit") != (long)count)
		errx(1, "a batch was cut short");
	for (u32 i = 0; i < count; i++)
		failed |= ops[i].result;
	for (u32 i = 0; failed && i < count; i++)
		must_succeed(ops[i].result, "an operation of a batch");
}

struct tickwheel_info wheel_info(void)
{
	struct tickwheel_info info;

	must_succeed(tickwheel_get_info(wheel, &info), "tickwheel_get_info");
	return info;
}

u64 wheel_rings(void)
{
	return wheel_info().rings;
}

void wheel_describe(u64 live)
{
	struct tickwheel_info info = wheel_info();

	record_count("local", tickwheel_is_local(wheel));
	record_count("live", live);
	record_count("ioctl_ops", info.ops);
	record_count("rings", info.rings);
	record_count("visits", info.visits);
}
