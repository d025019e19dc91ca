/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Watches for steps of the real-time clock, on behalf of wheels whose timers must stay due
 * when it goes back.
 *
 * A wheel that has no hrtimer set, because it is throttled or under backpressure, is paused:
 * it does not read the clock. A timer could then come due unnoticed, and the clock step back
 * before it. So on its next call the wheel is first given the latest time that the clock
 * reached meanwhile.
 */
#ifndef TW_STEPS_H
#define TW_STEPS_H

#include "core/wheel.h"

/* One wheel's watch, which the engine's lock guards. */
struct tw_watch {
	/*
	 * This tells programs not to postpone through the mapping to @ns or earlier. It is NULL if
	 * the wheel is not watched.
	 */
	void (*limit_postpones)(struct tw_wheel *wheel, u64 ns);
	unsigned long seen;	/* while @paused, the last step that the wheel knows of */
	bool paused;
};

/* The kernel reports steps to us only while some wheel is watched. These two may sleep. */
int tw_watch_start(struct tw_watch *watch, void (*limit_postpones)(struct tw_wheel *, u64));
void tw_watch_stop(struct tw_watch *watch);

/* A watched wheel calls this in place of tw_wheel_set_time(), and it returns the same. */
bool tw_watch_set_time(struct tw_watch *watch, struct tw_wheel *wheel, u64 now);
void tw_watch_set_paused(struct tw_watch *watch, struct tw_wheel *wheel, bool paused);

#endif /* TW_STEPS_H */
