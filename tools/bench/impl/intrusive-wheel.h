/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The baseline: the timing wheel that a program would write for itself if it wanted only
 * speed. It is hierarchical, has a fixed tick of 1 ms, and serves one thread. Its timers are
 * linked in place, so it never allocates. It keeps no order within a tick, and does not bound
 * the work of a call.
 */
#ifndef BENCH_INTRUSIVE_WHEEL_H
#define BENCH_INTRUSIVE_WHEEL_H

#include "bench.h"

#define INTRUSIVE_SHIFT		6
#define INTRUSIVE_SLOTS		(1U << INTRUSIVE_SHIFT)
/* These levels hold the tick of any time that fits in 64 bits. */
#define INTRUSIVE_LEVELS	8
#define INTRUSIVE_NEVER		(~0ULL)

struct intrusive_link {
	struct intrusive_link *next;
	struct intrusive_link *prev;
};

/* A timer is stopped if link.next is NULL. */
struct intrusive_timer {
	struct intrusive_link link;
	u64 due;	/* its tick */
	void (*callback)(struct intrusive_timer *timer);
};

struct intrusive_wheel {
	struct intrusive_link slots[INTRUSIVE_LEVELS * INTRUSIVE_SLOTS];
	u64 occupied[INTRUSIVE_LEVELS];	/* a bit for each slot that has timers */
	u64 tick;			/* all timers up to this tick have run */
};

void intrusive_init(struct intrusive_wheel *wheel, u64 now_ns);

/* Start or move @timer. The deadline must be later than the time of the last run. */
void intrusive_start(struct intrusive_wheel *wheel, struct intrusive_timer *timer, u64 deadline_ns);
void intrusive_stop(struct intrusive_wheel *wheel, struct intrusive_timer *timer);

/* Returns the time by which to run again, or INTRUSIVE_NEVER. */
u64 intrusive_next(const struct intrusive_wheel *wheel);
void intrusive_run(struct intrusive_wheel *wheel, u64 now_ns);

#endif /* BENCH_INTRUSIVE_WHEEL_H */
