// SPDX-License-Identifier: GPL-2.0
/* Names the clocks, and finds the caller's offset from them in a time namespace. */
#include <linux/nsproxy.h>
#include <linux/sched.h>
#include <linux/time_namespace.h>

#include "clock.h"

const char *tw_clock_name(u32 flags)
{
	switch (flags & TW_CLOCK_FLAGS) {
	case TICKWHEEL_CLOCK_BOOTTIME:
		return "boottime";
	case TICKWHEEL_CLOCK_REALTIME:
		return "realtime";
	case TICKWHEEL_CLOCK_MANUAL:
		return "manual";
	default:
		return "monotonic";
	}
}

/* Returns the current task's time minus the host's, on the clock that @flags name. */
s64 tw_clock_offset(u32 flags)
{
	struct timespec64 offset = {};

	/* io_uring can retry a read from the task work of a task that is exiting. */
	if (unlikely(!current->nsproxy))
		return 0;

	if (!(flags & TW_CLOCK_FLAGS))
		timens_add_monotonic(&offset);
	else if (flags & TICKWHEEL_CLOCK_BOOTTIME)
		timens_add_boottime(&offset);
	/* timespec64_to_ns() will not do, since it can take a negative time for a huge one. */
	return ktime_to_ns(timespec64_to_ktime(offset));
}

/* Returns the date at which the host's clock showed zero, or 0 for the manual clock. */
s64 tw_clock_epoch(u32 flags)
{
	if (flags & (TICKWHEEL_CLOCK_REALTIME | TICKWHEEL_CLOCK_MANUAL))
		return 0;
	if (flags & TICKWHEEL_CLOCK_BOOTTIME)
		return ktime_mono_to_real(0) - ktime_mono_to_any(0, TK_OFFS_BOOT);
	return ktime_mono_to_real(0);
}
