// SPDX-License-Identifier: GPL-2.0
/*
 * Whoever touches a wheel goes through tw_engine_lock(), which brings it up to
 * the clock, and tw_engine_unlock(), which wakes its readers and decides who
 * runs it next: the hrtimer if its work lies ahead, the worker if it is there
 * already, or nobody.
 */
#include <linux/poll.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "compat.h"
#include "engine.h"
#include "lateness.h"

static struct workqueue_struct *tw_workqueue;
static atomic64_t tw_last_serial;

/*
 * While an event is unread, the next read carries the wheel on. A real-time
 * wheel cannot wait for that: the clock might be stepped back first, and it
 * would never know which timers had become due.
 */
static bool tw_engine_resting(const struct tw_engine *engine)
{
	return engine->wheel.due && engine->clock.kind != TICKWHEEL_CLOCK_REALTIME;
}

static bool tw_engine_set_time(struct tw_engine *engine, u64 now)
	__must_hold(&engine->lock)
{
	struct tickwheel_map_header *header = tw_table_header(&engine->wheel.buckets.table);
	bool on_time = tw_wheel_set_time(&engine->wheel, now);

	if (engine->clock.kind == TICKWHEEL_CLOCK_REALTIME)
		atomic64_set((atomic64_t *)&header->floor_ns, engine->wheel.now);
	else if (engine->clock.kind == TICKWHEEL_CLOCK_MANUAL)
		atomic64_set((atomic64_t *)&header->manual_ns, now);
	return on_time;
}

/* Returns false if no timer may be armed yet; see tw_wheel_set_time(). */
bool tw_engine_lock(struct tw_engine *engine)
	__acquires(&engine->lock)
{
	u64 now;

	spin_lock_bh(&engine->lock);
	now = tw_clock_now(&engine->clock);
	if (tw_engine_resting(engine))
		engine->rested_until = now;
	return tw_engine_set_time(engine, now);
}

static void tw_engine_notify(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	bool readable = engine->wheel.due;

	if (readable == engine->readable)
		return;
	WRITE_ONCE(engine->readable, readable);
	if (readable) {
		engine->readable_since = engine->wheel.now;
		engine->stats.wakeups++;
		wake_up_interruptible_poll(&engine->wait, EPOLLIN | EPOLLRDNORM);
	}
}

static void tw_engine_schedule(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	const struct tw_wheel *wheel = &engine->wheel;
	u64 next = TW_NO_TICK;

	if (!tw_engine_resting(engine) && !engine->dying)
		next = tw_wheel_next_tick(wheel, true);

	/* An hrtimer set in the past would chain softirqs for as long as there is work. */
	if (next <= wheel->tick) {
		queue_work(tw_workqueue, &engine->work);
		/* If that is only a cascade, the next timer need not wait for a busy worker. */
		next = tw_wheel_behind(wheel) ? TW_NO_TICK : tw_wheel_next_tick(wheel, false);
	}

	if (next == engine->armed || engine->clock.kind == TICKWHEEL_CLOCK_MANUAL)
		return;
	engine->armed = next;
	if (next == TW_NO_TICK)
		/* If it is running, it is waiting for our lock and will find nothing. */
		hrtimer_try_to_cancel(&engine->timer);
	else
		hrtimer_start(&engine->timer, tw_tick_start(&wheel->buckets.geo, next),
			      HRTIMER_MODE_ABS_SOFT);
}

void tw_engine_unlock(struct tw_engine *engine)
	__releases(&engine->lock)
{
	tw_engine_notify(engine);
	tw_engine_schedule(engine);
	spin_unlock_bh(&engine->lock);
}

/* Run one slice. Returns true if there may be more to do at once. */
bool tw_engine_run(struct tw_engine *engine, bool ahead)
	__must_hold(&engine->lock)
{
	struct tw_wheel *wheel = &engine->wheel;
	struct tw_stats *stats = &engine->stats;
	struct tw_slice slice;

	lockdep_assert_held(&engine->lock);
	slice = tw_wheel_run(wheel, ahead);
	if (!slice.visits)
		return false;

	/* A slice can outlast a short tick. */
	tw_engine_set_time(engine, tw_clock_now(&engine->clock));

	stats->visits += slice.visits;
	stats->max_slice = max(stats->max_slice, slice.visits);
	if (slice.found) {
		u64 tick = tw_tick_start(&wheel->buckets.geo, slice.tick);

		tw_lateness_record(&stats->kernel_lateness, max(tick, engine->rested_until),
				   wheel->now, slice.found);
	}
	return slice.visits == TW_SLICE;
}

static enum hrtimer_restart tw_engine_expire(struct hrtimer *timer)
{
	struct tw_engine *engine = container_of(timer, struct tw_engine, timer);
	bool early;

	tw_engine_lock(engine);
	early = engine->armed != TW_NO_TICK && engine->wheel.tick < engine->armed;
	engine->armed = TW_NO_TICK;
	engine->stats.expiries++;

	/*
	 * If the clock was stepped back since the hrtimer core read it, a restart
	 * from here would look expired to the core, again and again.
	 */
	if (unlikely(early) && engine->clock.kind == TICKWHEEL_CLOCK_REALTIME) {
		queue_work(tw_workqueue, &engine->work);
		spin_unlock_bh(&engine->lock);
		return HRTIMER_NORESTART;
	}

	tw_engine_run(engine, true);
	tw_engine_unlock(engine);

	/* Others restart it under our lock, so we must do the same. */
	return HRTIMER_NORESTART;
}

/* One slice a turn, so that busy wheels share the workers fairly. */
static void tw_engine_work(struct work_struct *work)
{
	struct tw_engine *engine = container_of(work, struct tw_engine, work);

	tw_engine_lock(engine);
	tw_engine_run(engine, true);
	tw_engine_unlock(engine);
}

/* Add a page to a table that was found full at @capacity. */
int tw_engine_grow(struct tw_engine *engine, u32 capacity)
{
	struct tw_table *table = &engine->wheel.buckets.table;
	struct tw_growth growth;
	void *stale = NULL;
	int err;

	err = mutex_lock_killable(&engine->alloc_mutex);
	if (err)
		return err;
	if (table->capacity != capacity)
		goto out;
	err = tw_table_prepare(table, &growth);
	if (err)
		goto out;

	spin_lock_bh(&engine->lock);
	stale = tw_table_commit(table, &growth);
	spin_unlock_bh(&engine->lock);
out:
	mutex_unlock(&engine->alloc_mutex);
	kvfree(stale);
	return err;
}

static int tw_engine_move_clock(struct tw_engine *engine, u64 ns, bool absolute)
	__must_hold(&engine->lock)
{
	u64 now = tw_saturate(ns) + (absolute ? 0 : engine->clock.manual_ns);

	if (now < engine->clock.manual_ns)
		return -EINVAL;
	if (now >= TICKWHEEL_NEVER)
		return -EOVERFLOW;

	engine->clock.manual_ns = now;
	engine->rested_until = now;
	tw_engine_set_time(engine, now);
	return 0;
}

/* Move the manual clock and do all the work that this brings. */
int tw_engine_advance(struct tw_engine *engine, u64 ns, bool absolute)
{
	bool more;
	int err;

	if (engine->clock.kind != TICKWHEEL_CLOCK_MANUAL)
		return -EOPNOTSUPP;

	tw_engine_lock(engine);
	err = tw_engine_move_clock(engine, ns, absolute);
	more = !err && tw_engine_run(engine, true);
	tw_engine_unlock(engine);

	while (more && !(err = tw_breathe())) {
		tw_engine_lock(engine);
		more = tw_engine_run(engine, true);
		tw_engine_unlock(engine);
	}
	return err;
}

struct tw_engine *tw_engine_create(void)
{
	struct tw_engine *engine = kzalloc(sizeof(*engine), GFP_KERNEL_ACCOUNT);

	if (!engine)
		return NULL;
	engine->serial = atomic64_inc_return(&tw_last_serial);
	engine->armed = TW_NO_TICK;
	init_waitqueue_head(&engine->wait);
	mutex_init(&engine->alloc_mutex);
	spin_lock_init(&engine->lock);
	INIT_WORK(&engine->work, tw_engine_work);
	return engine;
}

int tw_engine_configure(struct tw_engine *engine, const struct tw_geometry *geo, u32 max_timers,
			u32 clock)
{
	int err = mutex_lock_killable(&engine->alloc_mutex);

	if (err)
		return err;
	if (engine->configured)
		err = -EBUSY;
	else
		err = tw_wheel_init(&engine->wheel, geo, max_timers, get_random_u32());
	if (!err) {
		engine->wheel.buckets.serial = engine->serial;
		engine->clock.kind = clock;
		tw_hrtimer_setup(&engine->timer, tw_engine_expire, tw_clock_id(&engine->clock),
				 HRTIMER_MODE_ABS_SOFT);
		/* Pairs with the acquire in tw_engine_configured(). */
		smp_store_release(&engine->configured, true);
	}
	mutex_unlock(&engine->alloc_mutex);
	return err;
}

void tw_engine_destroy(struct tw_engine *engine)
{
	if (engine->configured) {
		/* The hrtimer and the worker start each other; from here on, neither does. */
		spin_lock_bh(&engine->lock);
		engine->dying = true;
		spin_unlock_bh(&engine->lock);

		hrtimer_cancel(&engine->timer);
		cancel_work_sync(&engine->work);
		tw_wheel_destroy(&engine->wheel);
	}
	mutex_destroy(&engine->alloc_mutex);
	kfree(engine);
}

int __init tw_engine_global_init(void)
{
	tw_workqueue = alloc_workqueue("tickwheel", WQ_UNBOUND | WQ_SYSFS, 0);
	return tw_workqueue ? 0 : -ENOMEM;
}

void tw_engine_global_exit(void)
{
	destroy_workqueue(tw_workqueue);
}
