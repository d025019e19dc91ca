// SPDX-License-Identifier: GPL-2.0
/* Looking inside: the info call, fdinfo and listing. None takes an event. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "file.h"

/* Timers described in one hold of the lock. */
#define TW_LIST_CHUNK 64U

/* All but the fields that depend on the caller's time namespace. */
static void tw_inspect_snapshot(struct tw_engine *engine, struct tickwheel_info *info)
{
	const struct tw_wheel *wheel = &engine->wheel;
	const struct tw_geometry *geo = &wheel->buckets.geo;
	const struct tw_stats *stats = &engine->stats;

	memset(info, 0, sizeof(*info));
	info->tick_ns = geo->tick_ns;
	info->max_timers = wheel->max_timers;
	info->slots = tw_geometry_slots(geo);
	info->levels = geo->levels;
	info->flags = engine->clock.kind;
	info->serial = engine->serial;
	info->map_size = tw_map_size(engine);
	info->features = info->map_size ? TICKWHEEL_FEATURE_MAP : 0;

	tw_engine_lock(engine);
	info->now_ns = tw_clock_now(&engine->clock);
	info->memory_bytes = sizeof(*engine) + tw_buckets_bytes(&wheel->buckets);
	info->live = wheel->live;
	info->due = wheel->due;
	if (tw_wheel_behind(wheel))
		info->lag_ns = wheel->now - tw_tick_start(geo, tw_wheel_next_tick(wheel, false));
	info->ops = stats->ops;
	info->events = stats->events;
	info->wakeups = stats->wakeups;
	info->expiries = stats->expiries;
	info->visits = stats->visits;
	info->max_slice = stats->max_slice;
	info->kernel_lateness = stats->kernel_lateness;
	info->reader_lateness = stats->reader_lateness;
	tw_engine_unlock(engine);
}

long tw_inspect_info_ioctl(struct tw_engine *engine, struct tickwheel_info __user *arg)
{
	struct tickwheel_info info;

	tw_inspect_snapshot(engine, &info);
	info.offset_ns = tw_clock_offset(&engine->clock);
	info.now_ns = tw_clock_shift(info.now_ns, info.offset_ns);
	return copy_to_user(arg, &info, sizeof(info)) ? -EFAULT : 0;
}

static void tw_inspect_print(struct seq_file *m, const char *key, u64 value)
{
	seq_printf(m, "tickwheel-%s:\t%llu\n", key, value);
}

void tw_inspect_fdinfo(struct seq_file *m, struct file *file)
{
	struct tw_engine *engine = file->private_data;
	struct tickwheel_info info;

	tw_inspect_print(m, "serial", engine->serial);
	if (!tw_engine_configured(engine))
		return;

	tw_inspect_snapshot(engine, &info);
	seq_printf(m, "tickwheel-clock:\t%s\n", tw_clock_name(info.flags));
	tw_inspect_print(m, "tick-ns", info.tick_ns);
	tw_inspect_print(m, "slots", info.slots);
	tw_inspect_print(m, "levels", info.levels);
	tw_inspect_print(m, "max-timers", info.max_timers);
	tw_inspect_print(m, "live", info.live);
	tw_inspect_print(m, "due", info.due);
	tw_inspect_print(m, "lag-ns", info.lag_ns);
	tw_inspect_print(m, "memory-bytes", info.memory_bytes);
	tw_inspect_print(m, "ops", info.ops);
	tw_inspect_print(m, "events", info.events);
	tw_inspect_print(m, "wakeups", info.wakeups);
	tw_inspect_print(m, "expiries", info.expiries);
	tw_inspect_print(m, "visits", info.visits);
	tw_inspect_print(m, "max-slice", info.max_slice);
	tw_inspect_print(m, "kernel-late-max-ns", info.kernel_lateness.max_ns);
	tw_inspect_print(m, "reader-late-max-ns", info.reader_lateness.max_ns);
}

static long tw_inspect_list(struct tw_engine *engine, struct tickwheel_list *list,
			    struct tickwheel_timer *chunk)
{
	struct tickwheel_timer __user *to = u64_to_user_ptr(list->timers);
	s64 offset = tw_clock_offset(&engine->clock);
	bool end = false;
	u32 done = 0;

	while (!end && done < list->count) {
		u32 count, i;

		if (tw_breathe())
			return -EINTR;

		tw_engine_lock(engine);
		count = tw_wheel_list(&engine->wheel, &list->cursor, chunk,
				      min(list->count - done, TW_LIST_CHUNK));
		end = tw_wheel_list_done(&engine->wheel, list->cursor);
		tw_engine_unlock(engine);

		for (i = 0; i < count; i++)
			chunk[i].deadline_ns = tw_clock_shift(chunk[i].deadline_ns, offset);
		if (copy_to_user(to + done, chunk, count * sizeof(*chunk)))
			return -EFAULT;
		done += count;
	}
	return done;
}

long tw_inspect_list_ioctl(struct tw_engine *engine, struct tickwheel_list __user *arg)
{
	struct tickwheel_timer *chunk;
	struct tickwheel_list list;
	long count;

	if (copy_from_user(&list, arg, sizeof(list)))
		return -EFAULT;
	if (!list.count || list.count > INT_MAX || list.flags || list.reserved)
		return -EINVAL;

	chunk = kmalloc_array(TW_LIST_CHUNK, sizeof(*chunk), GFP_KERNEL);
	if (!chunk)
		return -ENOMEM;
	count = tw_inspect_list(engine, &list, chunk);
	kfree(chunk);

	if (count >= 0 && put_user(list.cursor, &arg->cursor))
		return -EFAULT;
	return count;
}
