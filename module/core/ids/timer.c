// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Describes and visits the timers of an id wheel, and takes their events. */
#include "timer.h"

static void tw_timer_describe(const struct tw_wheel *wheel, struct tw_timer timer,
			      struct tickwheel_timer *out)
{
	*out = (struct tickwheel_timer) {
		.id = timer.id,
		.user_data = timer.entry->user_data,
		.deadline_ns = tw_cell_deadline(timer.cell, timer.id),
		.interval_ns = timer.entry->interval,
		.status.state = timer.entry->state,
		.status.flags = timer.entry->keep ? TICKWHEEL_KEEP : 0,
	};
	if (timer.entry->state == TICKWHEEL_STATE_PENDING)
		tw_wheel_locate(wheel, out);
}

int tw_ids_query(const struct tw_wheel *wheel, u64 id, struct tickwheel_timer *out)
{
	struct tw_timer timer;

	if (!tw_timer_find(wheel, id, &timer))
		return -ENOENT;
	tw_timer_describe(wheel, timer, out);
	return 0;
}

u32 tw_ids_list(const struct tw_wheel *wheel, u64 *cursor, struct tickwheel_timer *timers,
		u32 room)
{
	u32 count = 0, i;

	for (i = 0; i < TW_SLICE && count < room && *cursor < tw_ids_table(wheel)->used; i++) {
		u32 index = tw_table_index(tw_ids_table(wheel), (*cursor)++);
		struct tw_timer timer = tw_timer_at(wheel, index);

		if (timer.entry->state != TW_STATE_FREE)
			tw_timer_describe(wheel, timer, &timers[count++]);
	}
	return count;
}

struct tw_slice tw_ids_run(struct tw_wheel *wheel, bool ahead)
{
	struct tw_buckets *buckets = &wheel->buckets;
	struct tw_slice slice = {};

	buckets->entries = tw_ids_table(wheel)->used;
	for (; slice.visits < TW_SLICE; slice.visits++) {
		u32 index = tw_buckets_next_visit(buckets, tw_table_links(tw_ids_table(wheel)),
						  wheel->tick, ahead);
		u64 value, deadline, due;
		struct tw_timer timer;

		if (!index)
			break;
		timer = tw_timer_at(wheel, index);
		tw_timer_unfile(wheel, timer);
		value = tw_cell_load(timer.cell, timer.id);
		deadline = value & ~TICKWHEEL_WORD_CLOSED;
		due = tw_tick_due(&wheel->geo, deadline);

		/*
		 * Compare with the cursor, not the clock, or a late wheel would fire out of order.
		 */
		if (due > buckets->cursor || !tw_cell_try_close(timer.cell, timer.id, value)) {
			tw_timer_file(wheel, timer, due);
			continue;
		}
		tw_timer_set_due(wheel, timer, deadline);
		if (!slice.found++)
			slice.tick = due;
	}
	return slice;
}

/* Returns how many deadlines a due timer has reached: at least 1, even after a step back. */
static inline u64 tw_timer_count(const struct tw_wheel *wheel, u64 deadline, u64 interval)
{
	if (!interval || wheel->now < deadline + interval)
		return 1;
	return 1 + div64_u64(wheel->now - deadline, interval);
}

/* Fill in the first events without taking them. Returns how many. */
u32 tw_ids_peek(const struct tw_wheel *wheel, struct tickwheel_event *events, u32 room)
{
	u32 count = min(room, wheel->due), i;
	const struct tw_link *last = NULL;

	for (i = 0; i < count; i++) {
		u32 index = tw_buckets_next_ready(&wheel->buckets, last);
		struct tw_timer timer = tw_timer_at(wheel, index);
		u64 deadline = tw_cell_deadline(timer.cell, timer.id);

		last = &timer.entry->link;
		events[i] = (struct tickwheel_event) {
			.id = timer.id,
			.user_data = timer.entry->user_data,
			.deadline_ns = deadline,
			.count = tw_timer_count(wheel, deadline, timer.entry->interval),
		};
		if (!timer.entry->interval && !timer.entry->keep)
			events[i].flags = TICKWHEEL_EVENT_LAST;
	}
	return count;
}

static inline void tw_ids_take_first(struct tw_wheel *wheel)
{
	struct tw_timer timer = tw_timer_at(wheel, tw_buckets_next_ready(&wheel->buckets, NULL));
	u64 interval = timer.entry->interval;

	tw_timer_disarm(wheel, timer);
	if (interval) {
		u64 deadline = tw_cell_deadline(timer.cell, timer.id);

		/* The sum is at most an interval past the deadline or now, so it cannot wrap. */
		deadline += tw_timer_count(wheel, deadline, interval) * interval;
		tw_timer_arm(wheel, timer, tw_saturate(deadline));
	} else if (timer.entry->keep) {
		timer.entry->state = TICKWHEEL_STATE_IDLE;
	} else {
		tw_timer_free(wheel, timer);
	}
}

/* Take the first @count events, which tw_ids_peek() has shown at the present time. */
void tw_ids_take(struct tw_wheel *wheel, u32 count)
{
	while (count--)
		tw_ids_take_first(wheel);
}
