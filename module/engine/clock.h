/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the four clocks. A wheel's set-up flags say which one it runs on. */
#ifndef TW_CLOCK_H
#define TW_CLOCK_H

#include <linux/timekeeping.h>

#include "core/wheel.h"

const char *tw_clock_name(u32 flags);
s64 tw_clock_offset(u32 flags);
s64 tw_clock_epoch(u32 flags);

/* Read the real-time clock, and note the epoch that goes with that reading. */
static inline u64 tw_clock_real_with_epoch(struct tw_wheel *wheel)
{
	ktime_t monotonic = ktime_get(), real = ktime_mono_to_real(monotonic);

	wheel->epoch = real - monotonic;
	return real;
}

/* Returns the host's time on the wheel's clock. The caller holds the engine's lock. */
static inline u64 tw_clock_now(struct tw_wheel *wheel)
{
	switch (wheel->flags & TW_CLOCK_FLAGS) {
	case TICKWHEEL_CLOCK_BOOTTIME:
		return ktime_get_boottime_ns();
	case TICKWHEEL_CLOCK_REALTIME:
		if (wheel->kind->needs_epoch)
			return tw_clock_real_with_epoch(wheel);
		return ktime_get_real_ns();
	case TICKWHEEL_CLOCK_MANUAL:
		return wheel->now;
	default:
		return ktime_get_ns();
	}
}

#endif /* TW_CLOCK_H */
