/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Adds, resets and cancels one timer. This is inline so that a batch runs without a function
 * call: under return thunks, calls would be a good part of an operation's cost. timer.c has
 * the rest of a timer's life.
 *
 *            add, reset         its tick          its event is taken
 *   (free) -------------> PENDING ------> DUE ---+--> free, if a one-shot
 *                                                +--> IDLE, if kept
 *                                                +--> PENDING, if periodic
 */
#ifndef TW_TIMER_H
#define TW_TIMER_H

#include "ids.h"

TW_API int tw_ids_query(const struct tw_wheel *wheel, u64 id, struct tickwheel_timer *timer);
TW_API u32 tw_ids_list(const struct tw_wheel *wheel, u64 *cursor,
		       struct tickwheel_timer *timers, u32 room);
TW_API struct tw_slice tw_ids_run(struct tw_wheel *wheel, bool ahead);
TW_API u32 tw_ids_peek(const struct tw_wheel *wheel, struct tickwheel_event *events, u32 room);
TW_API void tw_ids_take(struct tw_wheel *wheel, u32 count);

/* The parts of one timer, looked up once. */
struct tw_timer {
	struct tw_entry *entry;
	struct tickwheel_cell *cell;
	u64 id;
};

static __always_inline struct tw_timer tw_timer_at(const struct tw_wheel *wheel, u32 index)
{
	struct tw_entry *entry = tw_table_entry(tw_ids_table(wheel), index);

	return (struct tw_timer) {
		.entry = entry,
		.cell = tw_table_cell(tw_ids_table(wheel), index),
		.id = tw_entry_id(entry, index),
	};
}

static __always_inline bool tw_timer_find(const struct tw_wheel *wheel, u64 id,
					  struct tw_timer *timer)
{
	*timer = tw_timer_at(wheel, tw_table_index(tw_ids_table(wheel), id));
	return tw_entry_is(timer->entry, id);
}

static __always_inline void tw_timer_file(struct tw_wheel *wheel, struct tw_timer timer, u64 due)
{
	tw_buckets_file(&wheel->buckets, tw_table_links(tw_ids_table(wheel)), &timer.entry->link,
			TICKWHEEL_ID_CELL(timer.id), due);
}

static __always_inline void tw_timer_unfile(struct tw_wheel *wheel, struct tw_timer timer)
{
	tw_buckets_remove(&wheel->buckets, tw_table_links(tw_ids_table(wheel)), &timer.entry->link);
}

static __always_inline void tw_timer_set_due(struct tw_wheel *wheel, struct tw_timer timer,
					     u64 deadline)
{
	timer.entry->state = TICKWHEEL_STATE_DUE;
	tw_list_append(&wheel->buckets, tw_table_links(tw_ids_table(wheel)), TW_READY,
		       &timer.entry->link, TICKWHEEL_ID_CELL(timer.id));
	wheel->due++;
	tw_trace(expire, wheel->label, timer.id, deadline, wheel->now);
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
	tw_timer_file(wheel, timer, tw_tick_due(&wheel->geo, deadline));
}

static __always_inline void tw_timer_disarm(struct tw_wheel *wheel, struct tw_timer timer)
{
	if (timer.entry->state == TICKWHEEL_STATE_IDLE)
		return;
	wheel->due -= timer.entry->state == TICKWHEEL_STATE_DUE;
	tw_timer_unfile(wheel, timer);
}

static __always_inline void tw_timer_free(struct tw_wheel *wheel, struct tw_timer timer)
{
	tw_cell_vacate(timer.cell, timer.id);
	tw_table_put(tw_ids_table(wheel), timer.entry, TICKWHEEL_ID_CELL(timer.id));
	wheel->live--;
}

/* Returns -ENOBUFS if the caller must grow the table first. */
static __always_inline int tw_ids_add(struct tw_wheel *wheel, u64 deadline, u64 interval,
				      u64 user_data, bool keep, u64 *id)
{
	struct tw_timer timer;
	u32 index;

	if (wheel->live == wheel->max_timers)
		return -ENOSPC;
	timer.entry = tw_table_get(tw_ids_table(wheel), &index);
	if (!timer.entry)
		return -ENOBUFS;
	timer.cell = tw_table_cell(tw_ids_table(wheel), index);
	timer.id = tw_entry_id(timer.entry, index);
	tw_trace(add, wheel->label, timer.id, deadline, interval);

	timer.entry->keep = keep;
	timer.entry->interval = interval;
	timer.entry->user_data = user_data;
	tw_timer_arm(wheel, timer, deadline);
	tw_cell_occupy(timer.cell, timer.id);
	wheel->live++;
	*id = timer.id;
	return 0;
}

static __always_inline int tw_ids_reset(struct tw_wheel *wheel, u64 id, u64 deadline,
					u64 interval)
{
	struct tw_timer timer;

	if (!tw_timer_find(wheel, id, &timer))
		return -ENOENT;
	tw_trace(reset, wheel->label, id, deadline, interval);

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

static __always_inline int tw_ids_cancel(struct tw_wheel *wheel, u64 id)
{
	struct tw_timer timer;

	if (!tw_timer_find(wheel, id, &timer))
		return -ENOENT;
	tw_trace(cancel, wheel->label, id);

	tw_timer_disarm(wheel, timer);
	tw_timer_free(wheel, timer);
	return 0;
}

#endif /* TW_TIMER_H */
