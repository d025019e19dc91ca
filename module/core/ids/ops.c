// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Checks and runs the ABI's operations: add, reset, cancel and query. */
#include "timer.h"

static inline bool tw_op_valid(const struct tickwheel_op *op, u32 flags)
{
	return !((op->flags & ~flags) | op->reserved);
}

/*
 * A time namespace can name a deadline that lies @early nanoseconds before host time 0.
 * Returns the first period of such a timer that does not.
 */
static noinline u64 tw_op_first_period(u64 early, u64 interval)
{
	u64 rest = early - div64_u64(early, interval) * interval;

	return rest ? tw_saturate(interval - rest) : 0;
}

static inline u64 tw_op_deadline(const struct tw_wheel *wheel, const struct tickwheel_op *op,
				 s64 offset)
{
	if (!(op->flags & TICKWHEEL_ABSOLUTE))
		return tw_saturate(wheel->now + tw_saturate(op->deadline_ns));
	if (likely(!offset))
		return tw_saturate(op->deadline_ns);
	if (offset > 0 && op->deadline_ns < (u64)offset &&
	    op->interval_ns && op->interval_ns < TICKWHEEL_NEVER)
		return tw_op_first_period(offset - op->deadline_ns, op->interval_ns);
	return tw_time_shift(op->deadline_ns, -offset);
}

static noinline int tw_op_query(const struct tw_wheel *wheel, struct tickwheel_op *op, s64 offset)
{
	struct tickwheel_timer timer = {};
	int err = -EINVAL;

	if (tw_op_valid(op, 0))
		err = tw_ids_query(wheel, op->id, &timer);
	op->deadline_ns = err ? 0 : tw_time_shift(timer.deadline_ns, offset);
	op->interval_ns = timer.interval_ns;
	op->user_data = timer.user_data;
	op->status = timer.status;
	return err;
}

static inline int tw_op_run(struct tw_wheel *wheel, struct tickwheel_op *op, s64 offset)
{
	switch (op->opcode) {
	case TICKWHEEL_OP_ADD:
		op->id = 0;
		if (!tw_op_valid(op, TICKWHEEL_ABSOLUTE | TICKWHEEL_KEEP))
			return -EINVAL;
		return tw_ids_add(wheel, tw_op_deadline(wheel, op, offset),
				  tw_saturate(op->interval_ns), op->user_data,
				  op->flags & TICKWHEEL_KEEP, &op->id);
	case TICKWHEEL_OP_RESET:
		if (!tw_op_valid(op, TICKWHEEL_ABSOLUTE))
			return -EINVAL;
		return tw_ids_reset(wheel, op->id, tw_op_deadline(wheel, op, offset),
				    tw_saturate(op->interval_ns));
	case TICKWHEEL_OP_CANCEL:
		return tw_op_valid(op, 0) ? tw_ids_cancel(wheel, op->id) : -EINVAL;
	case TICKWHEEL_OP_QUERY:
		return tw_op_query(wheel, op, offset);
	default:
		return -EINVAL;
	}
}

/*
 * Among millions of timers an operation is mostly cache misses. So start those of a whole
 * batch together: first for the timers, and then for the list neighbours of those to be
 * cancelled.
 */
static void tw_ops_prefetch(const struct tw_wheel *wheel, const struct tickwheel_op *ops, u32 count)
{
	const struct tw_table *table = tw_ids_table(wheel);
	const struct tickwheel_op *op, *end = ops + count;
	bool cancels = false;

	for (op = ops; op < end; op++) {
		const struct tw_entry *entry;
		u32 index;

		if (op->opcode == TICKWHEEL_OP_ADD)
			continue;
		index = tw_table_index(table, op->id);
		entry = tw_table_entry(table, index);
		/* Fetch the fields before user_data, which may span two cache lines. */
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
			tw_buckets_prefetch_remove(&wheel->buckets, tw_table_links(table),
						   &entry->link);
	}
}

/**
 * tw_ids_submit() - run operations in order, and store the result of each
 * @wheel: an id wheel that has the present time
 * @ops: the operations
 * @count: how many; few enough for one hold of the lock
 * @offset: the caller's time minus the host's
 * @starved: the table could not grow, so an add that needs room fails
 *
 * Return: how many ran, which is less than @count if the table must grow first.
 */
u32 tw_ids_submit(struct tw_wheel *wheel, struct tickwheel_op *ops, u32 count, s64 offset,
		  bool starved)
{
	u32 i;

	if (count > 1)
		tw_ops_prefetch(wheel, ops, count);
	for (i = 0; i < count; i++) {
		int err = tw_op_run(wheel, &ops[i], offset);

		if (unlikely(err == -ENOBUFS)) {
			if (!starved)
				break;
			err = -ENOMEM;
		}
		ops[i].result = err;
	}
	wheel->stats.ops += i;
	return i;
}
