// SPDX-License-Identifier: GPL-2.0
/* An implementation with no timers. It shows what a workload costs by itself. */
#include "poller.h"

static void none_run(const struct burst *burst)
{
}

static void none_wait(void)
{
	poller_wait(loop_fired);
}

const struct impl impl_none = {
	.name = "none",
	.open = poller_open,
	.add = none_run,
	.reset = none_run,
	.cancel = none_run,
	.wait = none_wait,
	.relays = true,
	.no_timers = true,
};
