/* SPDX-License-Identifier: GPL-2.0 */
/* A wheel's shape, and the arithmetic between nanoseconds, ticks and slots. */
#ifndef TW_GEOMETRY_H
#define TW_GEOMETRY_H

#include <linux/limits.h>
#include <linux/math64.h>
#include <linux/tickwheel.h>
#include <linux/types.h>

/* A tick that never comes. */
#define TW_NO_TICK U64_MAX

struct tw_geometry {
	u64 tick_ns;
	u64 reciprocal;		/* U64_MAX / tick_ns */
	unsigned int shift;	/* log2 of the slots in a level */
	unsigned int levels;
};

int tw_geometry_init(struct tw_geometry *geo, u64 tick_ns, u32 slots, u32 levels);
void tw_geometry_place(const struct tw_geometry *geo, u64 now_tick, u64 due_tick,
		       struct tickwheel_status *status);

static inline u32 tw_geometry_slots(const struct tw_geometry *geo)
{
	return 1U << geo->shift;
}

/* ns / tick_ns. The estimate from the reciprocal is exact or one too small. */
static inline u64 tw_tick_at(const struct tw_geometry *geo, u64 ns)
{
	u64 tick = mul_u64_u64_shr(ns, geo->reciprocal, 64);

	return tick + (ns - tick * geo->tick_ns >= geo->tick_ns);
}

/* The first tick at or after @deadline. */
static inline u64 tw_tick_due(const struct tw_geometry *geo, u64 deadline)
{
	if (deadline >= TICKWHEEL_NEVER)
		return TW_NO_TICK;
	return tw_tick_at(geo, deadline + geo->tick_ns - 1);
}

static inline u64 tw_saturate(u64 ns)
{
	return ns < TICKWHEEL_NEVER ? ns : TICKWHEEL_NEVER;
}

/* When @tick begins. It must not be TW_NO_TICK. */
static inline u64 tw_tick_start(const struct tw_geometry *geo, u64 tick)
{
	return tw_saturate(tick * geo->tick_ns);
}

#endif /* TW_GEOMETRY_H */
