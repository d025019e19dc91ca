// SPDX-License-Identifier: GPL-2.0
#include "timer.h"

static void tw_timer_describe(const struct tw_wheel *wheel, struct tw_timer timer,
			      struct tickwheel_timer *out)
{
	u64 deadline = tw_cell_deadline(timer.cell, timer.id);
	u64 due = tw_tick_due(&wheel->buckets.geo, deadline);

	*out = (struct tickwheel_timer) {
		.id = timer.id,
		.user_data = timer.entry->user_data,
		.deadline_ns = deadline,
		.interval_ns = timer.entry->interval,
		.status.state = timer.entry->state,
		.status.flags = timer.entry->keep ? TICKWHEEL_KEEP : 0,
	};
	if (timer.entry->state != TICKWHEEL_STATE_PENDING || due == TW_NO_TICK)
		return;
	/* It is due from its tick on, whether or not the cursor has got there. */
	if (due <= wheel->tick)
		out->status.state = TICKWHEEL_STATE_DUE;
	else
		tw_geometry_place(&wheel->buckets.geo, wheel->tick, due, &out->status);
}

int tw_wheel_query(const struct tw_wheel *wheel, u64 id, struct tickwheel_timer *out)
{
	struct tw_timer timer;

	if (!tw_timer_find(wheel, id, &timer))
		return -ENOENT;
	tw_timer_describe(wheel, timer, out);
	return 0;
}

/* Describe the timers among the next slice of entries, which may be none. */
u32 tw_wheel_list(const struct tw_wheel *wheel, u64 *cursor, struct tickwheel_timer *timers,
		  u32 room)
{
	u32 count = 0, i;

	for (i = 0; i < TW_SLICE && count < room && !tw_wheel_list_done(wheel, *cursor); i++) {
		u32 index = tw_table_index(&wheel->buckets.table, (*cursor)++);
		struct tw_timer timer = tw_timer_at(wheel, index);

		if (timer.entry->state != TW_STATE_FREE)
			tw_timer_describe(wheel, timer, &timers[count++]);
	}
	return count;
}

/*
 * Among millions of timers an operation is mostly cache misses. Start those of
 * a whole batch together: first the timers, then the neighbours that they name.
 */
void tw_wheel_prefetch(const struct tw_wheel *wheel, const struct tickwheel_op *ops, u32 count)
{
	const struct tw_table *table = &wheel->buckets.table;
	const struct tickwheel_op *op, *end = ops + count;
	bool cancels = false;

	for (op = ops; op < end; op++) {
		const struct tw_entry *entry;
		u32 index;

		if (op->opcode == TICKWHEEL_OP_ADD)
			continue;
		index = tw_table_index(table, op->id);
		entry = tw_table_entry(table, index);
		/* All that comes before user_data, which may lie in two cache lines. */
		prefetchw(entry);
		prefetchw((const char *)&entry->user_data - 1);
		prefetchw(tw_table_cell(table, index));
		cancels |= op->opcode == TICKWHEEL_OP_CANCEL;
	}

	for (op = ops; cancels && op < end; op++) {
		const struct tw_entry *entry;

		if (op->opcode != TICKWHEEL_OP_CANCEL)
			continue;
		entry = tw_table_entry(table, tw_table_index(table, op->id));
		if (entry->state == TICKWHEEL_STATE_PENDING)
			tw_buckets_prefetch_remove(&wheel->buckets, entry);
	}
}

/**
 * tw_wheel_set_time() - tell the wheel what the clock reads
 * @wheel: the wheel
 * @now: the time, before TICKWHEEL_NEVER
 *
 * What was due stays due when the clock goes back, so the wheel keeps its later
 * time until it has found all that. A timer armed meanwhile could fire early.
 *
 * Return: false if so; call tw_wheel_run() and try again before arming one.
 */
bool tw_wheel_set_time(struct tw_wheel *wheel, u64 now)
{
	u64 tick = tw_tick_at(&wheel->buckets.geo, now);

	if (tick != wheel->tick) {
		if (unlikely(tick < wheel->tick) && tw_wheel_behind(wheel))
			return false;
		wheel->tick = tick;
		tw_buckets_seek(&wheel->buckets, tick);
	}
	wheel->now = now;
	return true;
}

/* Make up to a slice of visits. Due timers go first; @ahead adds the cascades' share. */
struct tw_slice tw_wheel_run(struct tw_wheel *wheel, bool ahead)
{
	struct tw_buckets *buckets = &wheel->buckets;
	struct tw_slice slice = {};

	for (; slice.visits < TW_SLICE; slice.visits++) {
		u32 index = tw_buckets_next_visit(buckets, wheel->tick, ahead);
		u64 value, deadline, due;
		struct tw_timer timer;

		if (!index)
			break;
		timer = tw_timer_at(wheel, index);
		tw_buckets_remove(buckets, timer.entry);
		value = tw_cell_load(timer.cell, timer.id);
		deadline = value & ~TICKWHEEL_WORD_CLOSED;
		due = tw_tick_due(&buckets->geo, deadline);

		/* Against the cursor and not the clock, or a late wheel would lose its order. */
		if (due > buckets->cursor || !tw_cell_try_close(timer.cell, timer.id, value)) {
			tw_buckets_file(buckets, timer.entry, index, due);
			continue;
		}
		tw_timer_set_due(wheel, timer, deadline);
		if (!slice.found++)
			slice.tick = due;
	}
	return slice;
}

/* How many deadlines a due timer has reached. The clock may have gone back past the first. */
static inline u64 tw_timer_count(const struct tw_wheel *wheel, u64 deadline, u64 interval)
{
	if (!interval || wheel->now < deadline + interval)
		return 1;
	return 1 + div64_u64(wheel->now - deadline, interval);
}

/* Fill in the first events without taking them. Returns how many. */
u32 tw_wheel_peek(const struct tw_wheel *wheel, struct tickwheel_event *events, u32 room)
{
	u32 count = min(room, wheel->due), i;
	struct tw_timer timer = {};

	for (i = 0; i < count; i++) {
		u64 deadline;

		timer = tw_timer_at(wheel, tw_buckets_next_ready(&wheel->buckets, timer.entry));
		deadline = tw_cell_deadline(timer.cell, timer.id);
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

static inline void tw_wheel_take_first(struct tw_wheel *wheel)
{
	struct tw_timer timer = tw_timer_at(wheel, tw_buckets_next_ready(&wheel->buckets, NULL));
	u64 interval = timer.entry->interval;

	tw_timer_disarm(wheel, timer);
	if (interval) {
		u64 deadline = tw_cell_deadline(timer.cell, timer.id);

		/* At most an interval past the deadline or the present: below 2^64. */
		deadline += tw_timer_count(wheel, deadline, interval) * interval;
		tw_timer_arm(wheel, timer, tw_saturate(deadline));
	} else if (timer.entry->keep) {
		timer.entry->state = TICKWHEEL_STATE_IDLE;
	} else {
		tw_timer_free(wheel, timer);
	}
}

/* Take the first @count events, which tw_wheel_peek() has shown at the present time. */
void tw_wheel_take_many(struct tw_wheel *wheel, u32 count)
{
	while (count--)
		tw_wheel_take_first(wheel);
}

/* The wheel starts at time 0. @random seeds the ids. */
int tw_wheel_init(struct tw_wheel *wheel, const struct tw_geometry *geo, u32 max_timers,
		  u32 random)
{
	*wheel = (struct tw_wheel) { .max_timers = max_timers };
	return tw_buckets_init(&wheel->buckets, geo, random);
}

void tw_wheel_destroy(struct tw_wheel *wheel)
{
	tw_buckets_destroy(&wheel->buckets);
}
