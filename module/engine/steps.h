/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Steps of the real-time clock, for a wheel whose timers stay due when it goes
 * back. With no hrtimer set such a wheel is paused: it does not read the clock. On
 * its next call it is shown the latest time that the clock reached meanwhile.
 */
#ifndef TW_STEPS_H
#define TW_STEPS_H

#include "core/wheel.h"

/* Under the wheel's lock. */
struct tw_watch {
	/* Tells programs the time at or below which they must not postpone; NULL if unwatched. */
	void (*limit_postpones)(struct tw_wheel *wheel, u64 ns);
	unsigned long seen;	/* the steps that are accounted for, while @paused */
	bool paused;
};

/* The kernel tells of steps only while some wheel is watched. These two may sleep. */
int tw_watch_start(struct tw_watch *watch, void (*limit_postpones)(struct tw_wheel *, u64));
void tw_watch_stop(struct tw_watch *watch);

/* In place of tw_wheel_set_time(). */
bool tw_watch_set_time(struct tw_watch *watch, struct tw_wheel *wheel, u64 now);
void tw_watch_set_paused(struct tw_watch *watch, struct tw_wheel *wheel, bool paused);

#endif /* TW_STEPS_H */
