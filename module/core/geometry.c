// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Checks a wheel's shape, and computes the place in it that a query reports. */
#include "geometry.h"

int tw_geometry_init(struct tw_geometry *geo, u64 tick_ns, u32 slots, u32 levels)
{
	if (tick_ns < TICKWHEEL_MIN_TICK_NS || tick_ns > TICKWHEEL_MAX_TICK_NS)
		return -EINVAL;
	if (!slots || slots > TICKWHEEL_MAX_SLOTS || !levels || levels > TICKWHEEL_MAX_LEVELS)
		return -EINVAL;

	geo->tick_ns = tick_ns;
	geo->reciprocal = div64_u64(U64_MAX, tick_ns);
	geo->shift = tw_bit_length(slots - 1) ?: 1;
	geo->levels = levels;
	return geo->shift * levels < 64 ? 0 : -EINVAL;
}

/*
 * Fill in where the textbook wheel would hold a timer. The buckets may hold it elsewhere,
 * since they cascade ahead of time and postpone lazily.
 */
void tw_geometry_place(const struct tw_geometry *geo, u64 now_tick, u64 due_tick,
		       struct tickwheel_status *status)
{
	u64 wait = due_tick - now_tick;
	unsigned int level = 0;

	while (level + 1 < geo->levels && wait >> (geo->shift * (level + 1)))
		level++;

	status->level = level;
	status->slot = (due_tick >> (geo->shift * level)) & (tw_geometry_slots(geo) - 1);
	status->rounds = wait >> (geo->shift * geo->levels);
}
