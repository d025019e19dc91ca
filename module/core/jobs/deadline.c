// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Making sense of the times that callers give to jobs. */
#include "jobs.h"

#define TW_DAY_NS		(86400 * 1000000000ULL)

/* Thirty years, which is also how long after its start the real-time clock reached 2000. */
#define TW_THIRTY_YEARS_NS	(10957 * TW_DAY_NS)

/* A date that is converted twice to a clock that counts from boot can differ by this much. */
#define TW_CONVERSION_ERROR_NS	10000000

/* Returns the host time for a caller's delay, or with TICKWHEEL_ABSOLUTE for its time. */
u64 tw_jobs_deadline(const struct tw_jobs *jobs, u64 ns, u32 flags, s64 offset)
{
	if (flags & TICKWHEEL_ABSOLUTE)
		return tw_time_shift(ns, -offset);
	return tw_saturate(jobs->wheel.now + tw_saturate(ns));
}

/* Whether that delay or time is plainly meant for another clock. */
bool tw_jobs_other_clock(const struct tw_jobs *jobs, u64 ns, u32 flags, s64 offset)
{
	const struct tw_wheel *wheel = &jobs->wheel;

	if (ns >= TICKWHEEL_NEVER || (wheel->flags & TICKWHEEL_CLOCK_MANUAL))
		return false;
	if (!(flags & TICKWHEEL_ABSOLUTE))
		return ns > TW_THIRTY_YEARS_NS;
	if (wheel->flags & TICKWHEEL_CLOCK_REALTIME)
		return ns && ns < TW_THIRTY_YEARS_NS && wheel->now >= TW_THIRTY_YEARS_NS;
	return tw_time_shift(ns, -offset) > wheel->now + TW_THIRTY_YEARS_NS;
}

static u64 tw_remainder(u64 dividend, u64 divisor)
{
	return dividend - div64_u64(dividend, divisor) * divisor;
}

static u64 tw_common_divisor(u64 a, u64 b)
{
	while (b) {
		u64 rest = tw_remainder(a, b);

		a = b;
		b = rest;
	}
	return a;
}

/* Whether two times are whole periods apart, or with @any_day whole periods and whole days. */
bool tw_jobs_in_phase(const struct tw_jobs *jobs, u64 one, u64 other, u64 interval, bool any_day)
{
	bool exact = jobs->wheel.flags & (TICKWHEEL_CLOCK_REALTIME | TICKWHEEL_CLOCK_MANUAL);
	u64 step = any_day ? tw_common_divisor(interval, TW_DAY_NS) : interval;
	u64 apart = tw_remainder(one > other ? one - other : other - one, step);

	apart = min(apart, step - apart);
	return apart <= (exact ? 0 : TW_CONVERSION_ERROR_NS);
}
