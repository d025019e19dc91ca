/* SPDX-License-Identifier: GPL-2.0 */
/* The four clocks, each named by the set-up flags of a wheel that runs on it. */
#ifndef TW_CLOCK_H
#define TW_CLOCK_H

#include <linux/timekeeping.h>

#include "core/wheel.h"

const char *tw_clock_name(u32 flags);
s64 tw_clock_offset(u32 flags);

static inline u64 tw_clock_now(const struct tw_wheel *wheel)
{
	switch (wheel->flags & TW_CLOCK_FLAGS) {
	case TICKWHEEL_CLOCK_BOOTTIME:
		return ktime_get_boottime_ns();
	case TICKWHEEL_CLOCK_REALTIME:
		return ktime_get_real_ns();
	case TICKWHEEL_CLOCK_MANUAL:
		return wheel->now;
	default:
		return ktime_get_ns();
	}
}

#endif /* TW_CLOCK_H */
