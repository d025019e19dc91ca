// SPDX-License-Identifier: GPL-2.0
/* Reports a wheel's state, by the info and list ioctls and as text. None of them takes a timer. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "inspect.h"
#include "map.h"
#include "port/compat.h"

/* A listing describes this many timers in one hold of the lock. */
#define TW_LIST_CHUNK 64U

/* Fill in @info, in host time and without the caller's offset. */
static void tw_inspect_snapshot(struct tw_engine *engine, struct tickwheel_info *info)
	__must_hold(&engine->lock)
{
	const struct tw_kind_ops *const *kind;

	tw_wheel_info(engine->wheel, info);
	info->now_ns = tw_clock_now(engine->wheel);
	info->memory_bytes += ksize(engine) + ksize(engine->wheel);
	info->map_size = tw_map_size(engine);
	info->features = TICKWHEEL_FEATURE_NAME | TICKWHEEL_FEATURE_WAIT;
	if (TW_CAN_TRIM)
		info->features |= TICKWHEEL_FEATURE_TRIM;
	if (engine->is_file)
		info->features |= TICKWHEEL_FEATURE_FILE;
	for (kind = tw_kinds; *kind; kind++) {
		if (!(*kind)->needs_map || tw_map_possible())
			info->features |= (*kind)->core->features;
	}
	if (engine->kind->info)
		engine->kind->info(engine->wheel, info);
}

long tw_inspect_info_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;
	struct tickwheel_info info;

	tw_engine_enter(engine);
	tw_inspect_snapshot(engine, &info);
	tw_engine_leave(engine);

	info.offset_ns = tw_clock_offset(info.flags);
	info.now_ns = tw_time_shift(info.now_ns, info.offset_ns);
	return copy_to_user(arg, &info, sizeof(info)) ? -EFAULT : 0;
}

void tw_inspect_print(struct seq_file *m, const char *key, u64 value)
{
	seq_printf(m, "tickwheel-%s:\t%llu\n", key, value);
}

static void tw_inspect_print_bins(struct seq_file *m, const char *key,
				  const struct tickwheel_lateness *lateness)
{
	int i;

	seq_printf(m, "tickwheel-%s:", key);
	for (i = 0; i < TICKWHEEL_LATENESS_BINS; i++)
		seq_printf(m, "%c%llu", i ? ' ' : '\t', lateness->bins[i]);
	seq_putc(m, '\n');
}

static void tw_inspect_print_name(struct seq_file *m, struct tw_engine *engine)
{
	spin_lock_bh(&engine->lock);
	if (engine->label.text[0])
		seq_printf(m, "tickwheel-name:\t%s\n", engine->label.text);
	spin_unlock_bh(&engine->lock);
}

/*
 * Take a snapshot for someone who need not be using the wheel, such as a reader of fdinfo.
 * Unlike tw_engine_enter() and _leave(), this renews no credit, and a throttled wheel stays
 * throttled.
 */
static void tw_inspect_observe(struct tw_engine *engine, struct tickwheel_info *info)
{
	spin_lock_bh(&engine->lock);
	tw_engine_read_clock(engine);
	tw_inspect_snapshot(engine, info);
	spin_unlock_bh(&engine->lock);
}

/* Print what a read of a read-only wheel file returns. */
void tw_inspect_status(struct seq_file *m, struct tw_engine *engine)
{
	const struct tw_kind_ops *kind = tw_engine_kind(engine);
	struct tickwheel_info info;

	seq_printf(m, "tickwheel-kind:\t%s\n", kind ? kind->core->name : "none");
	if (!kind)
		return;
	tw_inspect_observe(engine, &info);
	seq_printf(m, "tickwheel-clock:\t%s\n", tw_clock_name(info.flags));
	tw_inspect_print(m, "tick-ns", info.tick_ns);
	tw_inspect_print(m, "max-timers", info.max_timers);
	if (kind->counts_live)
		tw_inspect_print(m, "live", info.live);
	tw_inspect_print(m, "memory-bytes", info.memory_bytes);
	if (kind->show)
		kind->show(m, engine);
}

/* Print the wheel's lines of /proc/PID/fdinfo. */
void tw_inspect_fdinfo(struct seq_file *m, struct tw_engine *engine)
{
	struct tickwheel_info info;

	tw_inspect_print(m, "serial", engine->label.serial);
	if (!tw_engine_kind(engine))
		return;

	tw_inspect_observe(engine, &info);
	seq_printf(m, "tickwheel-clock:\t%s\n", tw_clock_name(info.flags));
	tw_inspect_print(m, "tick-ns", info.tick_ns);
	tw_inspect_print(m, "slots", info.slots);
	tw_inspect_print(m, "levels", info.levels);
	tw_inspect_print(m, "max-timers", info.max_timers);
	if (engine->kind->counts_live)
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
	seq_printf(m, "tickwheel-kind:\t%s\n", engine->wheel->kind->name);
	tw_inspect_print_name(m, engine);
	tw_inspect_print(m, "rings", info.rings);
	tw_inspect_print(m, "kernel-late-sum-ns", info.kernel_late_sum_ns);
	tw_inspect_print(m, "reader-late-sum-ns", info.reader_late_sum_ns);
	tw_inspect_print_bins(m, "kernel-late-bins", &info.kernel_lateness);
	tw_inspect_print_bins(m, "reader-late-bins", &info.reader_lateness);
	if (engine->is_file)
		tw_inspect_print(m, "file", 1);
	if (engine->kind->show)
		engine->kind->show(m, engine);
}

static long tw_inspect_list(struct tw_engine *engine, struct tickwheel_list *list,
			    struct tickwheel_timer *chunk)
{
	struct tickwheel_timer __user *to = u64_to_user_ptr(list->timers);
	struct tw_wheel *wheel = engine->wheel;
	s64 offset = tw_clock_offset(wheel->flags);
	bool end = false;
	u32 done = 0;

	while (!end && done < list->count) {
		u32 count, i;

		if (tw_yield_killable())
			return -EINTR;

		tw_engine_enter(engine);
		count = wheel->kind->list(wheel, &list->cursor, chunk,
					  min(list->count - done, TW_LIST_CHUNK));
		end = tw_wheel_list_done(wheel, list->cursor);
		tw_engine_leave(engine);

		for (i = 0; i < count; i++)
			chunk[i].deadline_ns = tw_time_shift(chunk[i].deadline_ns, offset);
		if (copy_to_user(to + done, chunk, count * sizeof(*chunk)))
			return -EFAULT;
		done += count;
	}
	return done;
}

long tw_inspect_list_ioctl(struct tw_file *file, void __user *arg)
{
	struct tickwheel_list __user *user = arg;
	struct tw_engine *engine = file->engine;
	struct tickwheel_timer *chunk;
	struct tickwheel_list list;
	long count;

	if (copy_from_user(&list, arg, sizeof(list)))
		return -EFAULT;
	count = tw_wheel_check_list(engine->wheel, &list);
	if (count)
		return count;

	chunk = kmalloc_array(TW_LIST_CHUNK, sizeof(*chunk), GFP_KERNEL);
	if (!chunk)
		return -ENOMEM;
	count = tw_inspect_list(engine, &list, chunk);
	kfree(chunk);

	if (count >= 0 && put_user(list.cursor, &user->cursor))
		return -EFAULT;
	return count;
}
