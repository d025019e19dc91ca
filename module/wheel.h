/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The wheel as a data structure. It is handed the time and knows no file, lock
 * or hrtimer. Times are absolute host nanoseconds, up to TICKWHEEL_NEVER.
 * timer.h has add, reset and cancel.
 */
#ifndef TW_WHEEL_H
#define TW_WHEEL_H

#include "buckets.h"

struct tw_wheel {
	struct tw_buckets buckets;
	u64 now;
	u64 tick;	/* the one that @now is in */
	u32 max_timers;
	u32 live;
	u32 due;
};

/* What one call of tw_wheel_run() did. */
struct tw_slice {
	u32 visits;	/* fewer than TW_SLICE only if no work is left */
	u32 found;	/* timers that became due */
	u64 tick;	/* that of the first one found */
};

int tw_wheel_init(struct tw_wheel *wheel, const struct tw_geometry *geo, u32 max_timers,
		  u32 random);
void tw_wheel_destroy(struct tw_wheel *wheel);

bool tw_wheel_set_time(struct tw_wheel *wheel, u64 now);
struct tw_slice tw_wheel_run(struct tw_wheel *wheel, bool ahead);

int tw_wheel_query(const struct tw_wheel *wheel, u64 id, struct tickwheel_timer *timer);
u32 tw_wheel_list(const struct tw_wheel *wheel, u64 *cursor, struct tickwheel_timer *timers,
		  u32 room);
void tw_wheel_prefetch(const struct tw_wheel *wheel, const struct tickwheel_op *ops, u32 count);

u32 tw_wheel_peek(const struct tw_wheel *wheel, struct tickwheel_event *events, u32 room);
void tw_wheel_take_many(struct tw_wheel *wheel, u32 count);

static inline void tw_wheel_take(struct tw_wheel *wheel)
{
	tw_wheel_take_many(wheel, 1);
}

/* The first tick at which tw_wheel_run() has work, or TW_NO_TICK. */
static inline u64 tw_wheel_next_tick(const struct tw_wheel *wheel, bool ahead)
{
	return tw_buckets_next_tick(&wheel->buckets, ahead);
}

/* Whether there may be timers that have passed their tick and are not yet found. */
static inline bool tw_wheel_behind(const struct tw_wheel *wheel)
{
	return tw_wheel_next_tick(wheel, false) <= wheel->tick;
}

static inline bool tw_wheel_list_done(const struct tw_wheel *wheel, u64 cursor)
{
	return cursor >= wheel->buckets.table.used;
}

#endif /* TW_WHEEL_H */
