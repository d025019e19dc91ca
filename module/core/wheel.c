// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What both kinds of wheel do: set-up, time, slices of work and being looked at. */
#include "ids/timer.h"
#include "keys/keys.h"

/* Check @setup against the ABI and the home's limits, and fill in its defaults. */
int tw_setup_resolve(struct tickwheel_setup *setup, u64 least_tick, u64 most_timers)
{
	static const struct tickwheel_setup blank;
	u32 clock = setup->flags & TW_CLOCK_FLAGS;
	struct tw_geometry geo;
	int err;

	if ((setup->flags & ~(TW_CLOCK_FLAGS | TICKWHEEL_KEYED)) || (clock & (clock - 1)) ||
	    setup->max_timers > TICKWHEEL_MAX_TIMERS ||
	    memcmp(setup->reserved, blank.reserved, sizeof(blank.reserved)))
		return -EINVAL;

	setup->tick_ns = setup->tick_ns ?: max(least_tick, TICKWHEEL_DEFAULT_TICK_NS);
	setup->max_timers = setup->max_timers ?: min_t(u64, most_timers, TICKWHEEL_DEFAULT_TIMERS);
	setup->slots = setup->slots ?: TICKWHEEL_DEFAULT_SLOTS;
	setup->levels = setup->levels ?: TICKWHEEL_DEFAULT_LEVELS;

	err = tw_geometry_init(&geo, setup->tick_ns, setup->slots, setup->levels);
	if (err)
		return err;
	return setup->tick_ns < least_tick || setup->max_timers > most_timers ? -EPERM : 0;
}

/* @setup has no field left to its default. The wheel starts at time 0. @random seeds the ids. */
int tw_wheel_init(struct tw_wheel *wheel, const struct tickwheel_setup *setup,
		  const struct tw_label *label, u32 random)
{
	int err;

	memset(wheel, 0, sizeof(*wheel));
	wheel->flags = setup->flags;
	wheel->max_timers = setup->max_timers;
	wheel->label = label;

	err = tw_geometry_init(&wheel->geo, setup->tick_ns, setup->slots, setup->levels) ?:
	      tw_buckets_init(&wheel->buckets, &wheel->geo, label);
	if (err)
		return err;
	err = tw_wheel_keyed(wheel) ? tw_keys_init(wheel) : tw_table_init(&wheel->table, random);
	if (err)
		tw_buckets_destroy(&wheel->buckets);
	return err;
}

void tw_wheel_destroy(struct tw_wheel *wheel)
{
	if (tw_wheel_keyed(wheel))
		tw_lines_destroy(&wheel->keys.lines);
	else
		tw_table_destroy(&wheel->table);
	tw_buckets_destroy(&wheel->buckets);
}

/**
 * tw_wheel_set_time() - tell the wheel what the clock reads
 * @wheel: the wheel
 * @now: the time, before TICKWHEEL_NEVER
 *
 * When the clock goes back, keys that were not yet offered wait for it again.
 * But an id that was due stays due, so an id wheel keeps its later time until it
 * has found all of those. A timer armed meanwhile could fire early.
 *
 * Return: false if so; call tw_wheel_run() and try again before arming one.
 */
bool tw_wheel_set_time(struct tw_wheel *wheel, u64 now)
{
	u64 tick = tw_tick_at(&wheel->geo, now);

	if (tick != wheel->tick && !tw_wheel_keyed(wheel)) {
		if (unlikely(tick < wheel->tick) && tw_wheel_behind(wheel))
			return false;
		tw_buckets_seek(&wheel->buckets, tick);
	} else if (unlikely(tick < wheel->tick)) {
		/* Only a round takes a keyed wheel's cursor forward. */
		wheel->keys.horizon = min(wheel->keys.horizon, tick);
		wheel->buckets.cursor = min(wheel->buckets.cursor, tick);
	}
	wheel->tick = tick;
	wheel->now = now;
	return true;
}

/* Move the manual clock, which is the wheel's own time. The caller does the work. */
int tw_wheel_advance(struct tw_wheel *wheel, const struct tickwheel_advance *advance)
{
	u64 now = tw_saturate(advance->ns) + (advance->flags ? 0 : wheel->now);

	if ((advance->flags & ~TICKWHEEL_ABSOLUTE) || advance->reserved)
		return -EINVAL;
	if (!(wheel->flags & TICKWHEEL_CLOCK_MANUAL))
		return -EOPNOTSUPP;
	if (now < wheel->now)
		return -EINVAL;
	if (now >= TICKWHEEL_NEVER)
		return -EOVERFLOW;

	wheel->rested_until = now;
	tw_wheel_set_time(wheel, now);
	tw_word_publish(tw_wheel_manual_clock(wheel), now);
	if (tw_wheel_keyed(wheel))
		wheel->keys.asked = true;
	return 0;
}

/*
 * Make up to a slice of visits. Due timers go first; @ahead adds the cascades'
 * share. A keyed wheel stops at its first ticket, and leaves the rest to a read.
 */
struct tw_slice tw_wheel_run(struct tw_wheel *wheel, bool ahead)
{
	return tw_wheel_keyed(wheel) ? tw_keys_run(wheel, ahead, 1) : tw_timers_run(wheel, ahead);
}

/* The oldest tick with work. That of a pass is its round's, however long the cursor was idle. */
static u64 tw_wheel_oldest_tick(const struct tw_wheel *wheel)
{
	u64 next = tw_wheel_next_tick(wheel, false);

	if (!tw_wheel_keyed(wheel))
		return next;
	return min(max(next, wheel->keys.horizon), tw_buckets_next_tick(&wheel->buckets, false));
}

/* All but the features, the mapping, the caller's view of time and the home's own memory. */
void tw_wheel_info(const struct tw_wheel *wheel, struct tickwheel_info *info)
{
	const struct tw_stats *stats = &wheel->stats;
	const struct tw_lines *lines = &wheel->keys.lines;
	u64 next = tw_wheel_oldest_tick(wheel);

	memset(info, 0, sizeof(*info));
	info->tick_ns = wheel->geo.tick_ns;
	info->max_timers = wheel->max_timers;
	info->slots = tw_geometry_slots(&wheel->geo);
	info->levels = wheel->geo.levels;
	info->flags = wheel->flags;
	info->serial = wheel->label->serial;
	memcpy(info->name, wheel->label->name, sizeof(info->name));

	info->memory_bytes = tw_buckets_bytes(&wheel->buckets);
	if (tw_wheel_keyed(wheel))
		info->memory_bytes += tw_area_bytes(&lines->map) + tw_area_bytes(&lines->links);
	else
		info->memory_bytes += tw_table_bytes(&wheel->table);
	info->live = wheel->live;
	info->due = wheel->due;
	if (next <= wheel->tick)
		info->lag_ns = wheel->now - tw_tick_start(&wheel->geo, next);

	info->ops = stats->ops;
	info->events = stats->events;
	info->wakeups = stats->wakeups;
	info->expiries = stats->expiries;
	info->visits = stats->visits;
	info->max_slice = stats->max_slice;
	info->rings = stats->rings;
	info->kernel_lateness = stats->kernel.histogram;
	info->reader_lateness = stats->reader.histogram;
	info->kernel_late_sum_ns = stats->kernel.sum_ns;
	info->reader_late_sum_ns = stats->reader.sum_ns;
}

/* Complete the status of a pending @timer. */
void tw_wheel_locate(const struct tw_wheel *wheel, struct tickwheel_timer *timer)
{
	u64 due = tw_tick_due(&wheel->geo, timer->deadline_ns);

	/* It is due from its tick on, whether or not the cursor has got there. */
	if (due <= wheel->tick)
		timer->status.state = TICKWHEEL_STATE_DUE;
	else if (due != TW_NO_TICK)
		tw_geometry_place(&wheel->geo, wheel->tick, due, &timer->status);
}

int tw_list_check(const struct tickwheel_list *list)
{
	return (int)list->count <= 0 || list->flags || list->reserved ? -EINVAL : 0;
}

/* Describe the timers among the next slice of the table, which may be none. */
u32 tw_wheel_list(const struct tw_wheel *wheel, u64 *cursor, struct tickwheel_timer *timers,
		  u32 room)
{
	return tw_wheel_keyed(wheel) ? tw_keys_list(wheel, cursor, timers, room) :
				       tw_timers_list(wheel, cursor, timers, room);
}
