/* SPDX-License-Identifier: GPL-2.0 */
/* The four clocks, and times as a caller in a time namespace sees them. */
#ifndef TW_CLOCK_H
#define TW_CLOCK_H

#include <linux/timekeeping.h>

#include "geometry.h"

/* A clock is named by its set-up flag. */
#define TW_CLOCK_MONOTONIC 0

struct tw_clock {
	u32 kind;
	u64 manual_ns;
};

const char *tw_clock_name(u32 kind);
clockid_t tw_clock_id(const struct tw_clock *clock);
s64 tw_clock_offset(const struct tw_clock *clock);

static inline u64 tw_clock_now(const struct tw_clock *clock)
{
	switch (clock->kind) {
	case TICKWHEEL_CLOCK_BOOTTIME:
		return ktime_get_boottime_ns();
	case TICKWHEEL_CLOCK_REALTIME:
		return ktime_get_real_ns();
	case TICKWHEEL_CLOCK_MANUAL:
		return clock->manual_ns;
	default:
		return ktime_get_ns();
	}
}

/* @ns + @offset, kept between 0 and never. Never stays never. */
static inline u64 tw_clock_shift(u64 ns, s64 offset)
{
	if (ns >= TICKWHEEL_NEVER)
		return TICKWHEEL_NEVER;
	if (offset < 0 && ns < (u64)-offset)
		return 0;
	return tw_saturate(ns + offset);
}

#endif /* TW_CLOCK_H */
