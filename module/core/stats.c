// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Keeps a wheel's counters and its histograms of lateness, and reports them. */
#include "wheel.h"

/* Record that @count timers were expected at @since and came at @now. */
void tw_lateness_record(struct tw_lateness *lateness, u64 since, u64 now, u32 count)
{
	u64 ns = now > since ? now - since : 0;
	int bin = tw_bit_length(div_u64(ns, 1000));

	lateness->histogram.bins[min(bin, TICKWHEEL_LATENESS_BINS - 1)] += count;
	lateness->sum_ns += ns * count;
	if (ns > lateness->histogram.max_ns)
		lateness->histogram.max_ns = ns;
}

/* Count a slice, once the wheel has been told the time at which it ended. */
void tw_wheel_account(struct tw_wheel *wheel, const struct tw_slice *slice)
{
	struct tw_stats *stats = &wheel->stats;

	stats->visits += slice->visits;
	stats->max_slice = max(stats->max_slice, slice->visits);
	if (slice->found) {
		u64 tick = tw_tick_start(&wheel->geo, slice->tick);

		tw_lateness_record(&stats->kernel, max(tick, wheel->excused_until), wheel->now,
				   slice->found);
	}
}

/* Returns the age of work that has waited since @tick, or 0 if that tick lies ahead. */
u64 tw_wheel_lag(const struct tw_wheel *wheel, u64 tick)
{
	return tick <= wheel->tick ? wheel->now - tw_tick_start(&wheel->geo, tick) : 0;
}

/*
 * Fill in @info. The backend adds the features, the size of the mapping, the time, the
 * caller's offset and its own memory.
 */
void tw_wheel_info(const struct tw_wheel *wheel, struct tickwheel_info *info)
{
	const struct tw_stats *stats = &wheel->stats;

	memset(info, 0, sizeof(*info));
	info->tick_ns = wheel->geo.tick_ns;
	info->max_timers = wheel->max_timers;
	info->slots = tw_geometry_slots(&wheel->geo);
	info->levels = wheel->geo.levels;
	info->flags = wheel->flags;
	info->serial = wheel->label->serial;
	memcpy(info->name, wheel->label->name, sizeof(info->name));

	info->memory_bytes = tw_buckets_bytes(&wheel->buckets);
	info->live = wheel->live;
	info->due = wheel->due;
	info->lag_ns = tw_wheel_lag(wheel, tw_wheel_next_tick(wheel, false));

	info->ops = stats->ops;
	info->events = stats->events;
	info->wakeups = stats->wakeups;
	info->expiries = stats->expiries;
	info->visits = stats->visits;
	info->max_slice = stats->max_slice;
	info->kernel_lateness = stats->kernel.histogram;
	info->reader_lateness = stats->reader.histogram;
	info->kernel_late_sum_ns = stats->kernel.sum_ns;
	info->reader_late_sum_ns = stats->reader.sum_ns;
	wheel->kind->info(wheel, info);
}
