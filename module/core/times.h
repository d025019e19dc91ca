/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Arithmetic on times, which saturate at TICKWHEEL_NEVER. The library uses it too. Include a
 * header that defines CLOCK_MONOTONIC first.
 */
#ifndef TW_TIMES_H
#define TW_TIMES_H

#include <linux/tickwheel.h>

#define TW_CLOCK_FLAGS \
	(TICKWHEEL_CLOCK_BOOTTIME | TICKWHEEL_CLOCK_REALTIME | TICKWHEEL_CLOCK_MANUAL)

/* The manual clock has no id. Its timer is never set for a time, so any will do. */
static inline int tw_clock_id(__u32 flags)
{
	if (flags & TICKWHEEL_CLOCK_BOOTTIME)
		return CLOCK_BOOTTIME;
	return flags & TICKWHEEL_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
}

static inline __u64 tw_saturate(__u64 ns)
{
	return ns < TICKWHEEL_NEVER ? ns : TICKWHEEL_NEVER;
}

/* Returns @ns + @offset, kept between 0 and TICKWHEEL_NEVER. Never stays never. */
static inline __u64 tw_time_shift(__u64 ns, __s64 offset)
{
	if (ns >= TICKWHEEL_NEVER)
		return TICKWHEEL_NEVER;
	if (offset < 0 && ns < -(__u64)offset)
		return 0;
	return tw_saturate(ns + offset);
}

#endif /* TW_TIMES_H */
