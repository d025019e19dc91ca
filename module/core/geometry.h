/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A wheel's shape, and the arithmetic between nanoseconds, ticks and slots. */
#ifndef TW_GEOMETRY_H
#define TW_GEOMETRY_H

#include "base.h"
#include "times.h"

/* A tick that never comes. */
#define TW_NO_TICK U64_MAX

struct tw_geometry {
	u64 tick_ns;
	u64 reciprocal;		/* U64_MAX / tick_ns */
	unsigned int shift;	/* log2 of the slots in a level */
	unsigned int levels;
};

TW_API int tw_geometry_init(struct tw_geometry *geo, u64 tick_ns, u32 slots, u32 levels);
TW_API void tw_geometry_place(const struct tw_geometry *geo, u64 now_tick, u64 due_tick,
			      struct tickwheel_status *status);

static inline u32 tw_geometry_slots(const struct tw_geometry *geo)
{
	return 1U << geo->shift;
}

/* Returns @ns / tick_ns. The estimate from the reciprocal is exact or one too small. */
static inline u64 tw_tick_at(const struct tw_geometry *geo, u64 ns)
{
	u64 tick = tw_multiply_high(ns, geo->reciprocal);

	return tick + (ns - tick * geo->tick_ns >= geo->tick_ns);
}

/* Returns the first tick that begins at or after @deadline, or TW_NO_TICK for never. */
static inline u64 tw_tick_due(const struct tw_geometry *geo, u64 deadline)
{
	if (deadline >= TICKWHEEL_NEVER)
		return TW_NO_TICK;
	return tw_tick_at(geo, deadline + geo->tick_ns - 1);
}

/* Returns the time at which @tick begins. It must not be TW_NO_TICK. */
static inline u64 tw_tick_start(const struct tw_geometry *geo, u64 tick)
{
	return tw_saturate(tick * geo->tick_ns);
}

#endif /* TW_GEOMETRY_H */
