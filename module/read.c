// SPDX-License-Identifier: GPL-2.0
/*
 * Delivery. Events are copied out under the lock with page faults disabled, and
 * only those that arrived whole are taken. So no event is ever in flight: a bad
 * buffer loses none, and a cancel has none to chase.
 */
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "file.h"
#include "lateness.h"
#include "trace.h"

#define TW_EVENT_SIZE sizeof(struct tickwheel_event)

/* Returns how many of the outbox's first @count events were stored. */
static u32 tw_read_copy(struct tw_engine *engine, struct iov_iter *to, u32 count, s64 offset)
	__must_hold(&engine->lock)
{
	size_t bytes;
	u32 i;

	for (i = 0; offset && i < count; i++)
		engine->outbox[i].deadline_ns = tw_clock_shift(engine->outbox[i].deadline_ns,
							       offset);
	pagefault_disable();
	bytes = copy_to_iter(engine->outbox, count * TW_EVENT_SIZE, to);
	pagefault_enable();

	iov_iter_revert(to, bytes % TW_EVENT_SIZE);
	return bytes / TW_EVENT_SIZE;
}

/* Take the outbox's first @count events. Those of one tick are equally late. */
static void tw_read_take(struct tw_engine *engine, u32 count, s64 offset)
	__must_hold(&engine->lock)
{
	struct tw_wheel *wheel = &engine->wheel;
	const struct tw_geometry *geo = &wheel->buckets.geo;
	u64 waiting_since = engine->readable ? engine->readable_since : wheel->now;
	const struct tickwheel_event *event = engine->outbox;
	u32 first, i;

	for (i = 0; trace_tickwheel_deliver_enabled() && i < count; i++)
		trace_tickwheel_deliver(engine->serial, event[i].id,
					tw_clock_shift(event[i].deadline_ns, -offset), wheel->now);

	for (first = 0; first < count; first = i) {
		u64 deadline = tw_clock_shift(event[first].deadline_ns, -offset);
		u64 tick = tw_tick_start(geo, tw_tick_at(geo, deadline + geo->tick_ns - 1));

		i = first + 1;
		while (i < count && tick + offset - event[i].deadline_ns < geo->tick_ns)
			i++;
		tw_lateness_record(&engine->stats.reader_lateness, max(tick, waiting_since),
				   wheel->now, i - first);
	}

	tw_wheel_take_many(wheel, count);
	engine->stats.events += count;
}

/* Fault in room for one event, by the same means that will store it. */
static int tw_read_fault_in(struct iov_iter *to)
{
	static const struct tickwheel_event blank;
	size_t bytes = copy_to_iter(&blank, sizeof(blank), to);

	iov_iter_revert(to, bytes);
	return bytes == sizeof(blank) ? 0 : -EFAULT;
}

/* Store what is due, doing any overdue work that stands before it. Never waits. */
static ssize_t tw_read_due(struct tw_engine *engine, struct iov_iter *to)
{
	s64 offset = tw_clock_offset(&engine->clock);
	struct tw_wheel *wheel = &engine->wheel;
	u64 until = TW_NO_TICK;
	u32 most = TW_READ_CHUNK;
	bool held_up = false;
	ssize_t done = 0;
	int err = 0;

	while (!err) {
		u32 room = min_t(size_t, iov_iter_count(to) / TW_EVENT_SIZE, most), found, stored;
		bool more;

		tw_engine_lock(engine);
		/* Ticks that pass during the call are not its job, or it might never end. */
		until = min(until, wheel->tick);
		/* Run once a call, and before events run out, which would start the worker. */
		if (!done || wheel->due <= room)
			tw_engine_run(engine, false);
		found = tw_wheel_peek(wheel, engine->outbox, room);
		stored = tw_read_copy(engine, to, found, offset);
		tw_read_take(engine, stored, offset);
		done += stored * TW_EVENT_SIZE;
		/* Events in hand do not wait for what may be a long run of postponed timers. */
		more = wheel->due || (!done && tw_wheel_next_tick(wheel, false) <= until);
		held_up = wheel->due && tw_wheel_next_tick(wheel, true) <= wheel->tick;
		tw_engine_unlock(engine);

		if (!more || iov_iter_count(to) < TW_EVENT_SIZE)
			break;
		/* A copy that faults may under-report, so retry with no more than is faulted in. */
		most = stored < found ? 1 : TW_READ_CHUNK;
		if (stored < found)
			err = tw_read_fault_in(to);
		if (!err)
			err = tw_breathe();
	}

	/* Cascades are the worker's job, but with events left unread only this moves them. */
	if (held_up) {
		tw_engine_lock(engine);
		tw_engine_run(engine, true);
		tw_engine_unlock(engine);
	}
	return done ?: err;
}

ssize_t tw_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct tw_engine *engine = iocb->ki_filp->private_data;
	ssize_t ret;

	if (!tw_engine_configured(engine))
		return -EBADFD;
	if (iov_iter_count(to) < TW_EVENT_SIZE)
		return -EINVAL;

	while (!(ret = tw_read_due(engine, to))) {
		if ((iocb->ki_flags & IOCB_NOWAIT) || (iocb->ki_filp->f_flags & O_NONBLOCK))
			return -EAGAIN;
		if (wait_event_interruptible(engine->wait, READ_ONCE(engine->readable)))
			return -ERESTARTSYS;
	}
	return ret;
}

__poll_t tw_read_poll(struct file *file, poll_table *wait)
{
	struct tw_engine *engine = file->private_data;

	/* The wait queue's lock orders this against tw_engine_notify(). */
	poll_wait(file, &engine->wait, wait);
	return READ_ONCE(engine->readable) ? EPOLLIN | EPOLLRDNORM : 0;
}
