/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One timer's life. It is inline so that a batch runs without a call: under
 * return thunks, calls would be a good part of an operation's cost.
 *
 *            add, reset         its tick          its event is taken
 *   (free) -------------> PENDING ------> DUE ---+--> free, if a one-shot
 *                                                +--> IDLE, if kept
 *                                                +--> PENDING, if periodic
 */
#ifndef TW_TIMER_H
#define TW_TIMER_H

#include <linux/errno.h>

#include "trace.h"
#include "wheel.h"

/* The parts of one timer, looked up once. */
struct tw_timer {
	struct tw_entry *entry;
	struct tw_cell *cell;
	u64 id;
};

static __always_inline struct tw_timer tw_timer_at(const struct tw_wheel *wheel, u32 index)
{
	struct tw_entry *entry = tw_table_entry(&wheel->buckets.table, index);

	return (struct tw_timer) {
		.entry = entry,
		.cell = tw_table_cell(&wheel->buckets.table, index),
		.id = tw_entry_id(entry, index),
	};
}

static __always_inline bool tw_timer_find(const struct tw_wheel *wheel, u64 id,
					  struct tw_timer *timer)
{
	*timer = tw_timer_at(wheel, tw_table_index(&wheel->buckets.table, id));
	return tw_entry_is(timer->entry, id);
}

static __always_inline void tw_timer_set_due(struct tw_wheel *wheel, struct tw_timer timer,
					     u64 deadline)
{
	timer.entry->state = TICKWHEEL_STATE_DUE;
	tw_buckets_file_ready(&wheel->buckets, timer.entry, TICKWHEEL_ID_CELL(timer.id));
	wheel->due++;
	trace_tickwheel_expire(wheel->buckets.serial, timer.id, deadline, wheel->now);
}

/* Only a one-shot is open to postponing: moving a periodic timer would shift its phase. */
static inline void tw_timer_publish(struct tw_timer timer, u64 deadline)
{
	tw_cell_store(timer.cell, timer.id,
		      deadline | (timer.entry->interval ? TICKWHEEL_WORD_CLOSED : 0));
}

static __always_inline void tw_timer_arm(struct tw_wheel *wheel, struct tw_timer timer,
					 u64 deadline)
{
	if (unlikely(deadline <= wheel->now)) {
		tw_cell_store(timer.cell, timer.id, deadline | TICKWHEEL_WORD_CLOSED);
		tw_timer_set_due(wheel, timer, deadline);
		return;
	}
	timer.entry->state = TICKWHEEL_STATE_PENDING;
	tw_timer_publish(timer, deadline);
	tw_buckets_file(&wheel->buckets, timer.entry, TICKWHEEL_ID_CELL(timer.id),
			tw_tick_due(&wheel->buckets.geo, deadline));
}

static __always_inline void tw_timer_disarm(struct tw_wheel *wheel, struct tw_timer timer)
{
	if (timer.entry->state == TICKWHEEL_STATE_IDLE)
		return;
	wheel->due -= timer.entry->state == TICKWHEEL_STATE_DUE;
	tw_buckets_remove(&wheel->buckets, timer.entry);
}

static __always_inline void tw_timer_free(struct tw_wheel *wheel, struct tw_timer timer)
{
	tw_cell_vacate(timer.cell, timer.id);
	tw_table_put(&wheel->buckets.table, timer.entry, TICKWHEEL_ID_CELL(timer.id));
	wheel->live--;
}

/* Returns -ENOBUFS if the caller must grow the table first. */
static __always_inline int tw_wheel_add(struct tw_wheel *wheel, u64 deadline, u64 interval,
					u64 user_data, bool keep, u64 *id)
{
	struct tw_timer timer;
	u32 index;

	if (wheel->live == wheel->max_timers)
		return -ENOSPC;
	timer.entry = tw_table_get(&wheel->buckets.table, &index);
	if (!timer.entry)
		return -ENOBUFS;
	timer.cell = tw_table_cell(&wheel->buckets.table, index);
	timer.id = tw_entry_id(timer.entry, index);
	trace_tickwheel_add(wheel->buckets.serial, timer.id, deadline, interval);

	timer.entry->keep = keep;
	timer.entry->interval = interval;
	timer.entry->user_data = user_data;
	tw_timer_arm(wheel, timer, deadline);
	tw_cell_occupy(timer.cell, timer.id);
	wheel->live++;
	*id = timer.id;
	return 0;
}

static __always_inline int tw_wheel_reset(struct tw_wheel *wheel, u64 id, u64 deadline,
					  u64 interval)
{
	struct tw_timer timer;

	if (!tw_timer_find(wheel, id, &timer))
		return -ENOENT;
	trace_tickwheel_reset(wheel->buckets.serial, id, deadline, interval);

	timer.entry->interval = interval;
	if (timer.entry->state == TICKWHEEL_STATE_PENDING && deadline > wheel->now &&
	    deadline >= tw_cell_deadline(timer.cell, id)) {
		/* Leave it where it is: its visit will find the later deadline. */
		tw_timer_publish(timer, deadline);
		return 0;
	}
	tw_timer_disarm(wheel, timer);
	tw_timer_arm(wheel, timer, deadline);
	return 0;
}

static __always_inline int tw_wheel_cancel(struct tw_wheel *wheel, u64 id)
{
	struct tw_timer timer;

	if (!tw_timer_find(wheel, id, &timer))
		return -ENOENT;
	trace_tickwheel_cancel(wheel->buckets.serial, id);

	tw_timer_disarm(wheel, timer);
	tw_timer_free(wheel, timer);
	return 0;
}

/* tw_wheel_add() for a caller that has the wheel to itself and may sleep. */
static inline int tw_wheel_add_growing(struct tw_wheel *wheel, u64 deadline, u64 interval,
				       u64 user_data, bool keep, u64 *id)
{
	int err;

	while ((err = tw_wheel_add(wheel, deadline, interval, user_data, keep, id)) == -ENOBUFS) {
		err = tw_table_grow(&wheel->buckets.table);
		if (err)
			break;
	}
	return err;
}

#endif /* TW_TIMER_H */
