// SPDX-License-Identifier: GPL-2.0
#include <linux/poll.h>

#include "budget.h"
#include "engine.h"
#include "port/compat.h"

#define TW_RETRY_NS	(20 * NSEC_PER_USEC)

/* Slices that a helper makes before it returns. */
#define TW_CALLER_SLICES	8

/* Returns false if no timer may be armed yet; see tw_wheel_set_time(). */
__always_inline bool tw_engine_read_clock(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	struct tw_wheel *wheel = engine->wheel;
	u64 now = tw_clock_now(wheel);

	if (unlikely(engine->watch.limit_postpones))
		return tw_watch_set_time(&engine->watch, wheel, now);
	return tw_wheel_set_time(wheel, now);
}

static inline void tw_engine_set_paused(struct tw_engine *engine, bool paused)
	__must_hold(&engine->lock)
{
	if (unlikely(engine->watch.limit_postpones))
		tw_watch_set_paused(&engine->watch, engine->wheel, paused);
}

/*
 * @delay_ns is for the states that have the retry timer. An hrtimer that cannot
 * be cancelled is waiting for our lock, and will at worst make a slice too early.
 */
static void tw_engine_set_state(struct tw_engine *engine, enum tw_state state, u64 delay_ns)
	__must_hold(&engine->lock)
{
	if (engine->state == TW_QUEUED)
		tw_turns_leave();
	if (state == TW_RETRYING || state == TW_QUEUED)
		hrtimer_start(&engine->retry, delay_ns, HRTIMER_MODE_REL_SOFT);
	else if (engine->state == TW_RETRYING || engine->state == TW_QUEUED)
		hrtimer_try_to_cancel(&engine->retry);
	WRITE_ONCE(engine->state, state);
}

static void tw_engine_retry(struct tw_engine *engine, u64 delay_ns)
	__must_hold(&engine->lock)
{
	/* Left alone if it is set, or a stream of calls would put it off for ever. */
	if (engine->state != TW_RETRYING && !(engine->wheel->flags & TICKWHEEL_DRIVEN))
		tw_engine_set_state(engine, TW_RETRYING, delay_ns);
}

static inline void tw_engine_wake(struct tw_engine *engine, __poll_t events)
{
	__wake_up(&engine->wait, TASK_INTERRUPTIBLE, 1, poll_to_key(events));
	if (engine->is_file)
		__wake_up(&engine->observers, TASK_INTERRUPTIBLE, 0, poll_to_key(events));
}

/* With a poll key, io_uring would take this for readiness and not call poll(). */
static void tw_engine_wake_to_work(struct tw_engine *engine)
{
	tw_engine_wake(engine, 0);
}

static void tw_engine_throttle(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	tw_engine_set_paused(engine, true);
	tw_engine_set_state(engine, TW_THROTTLED, 0);
	tw_engine_wake_to_work(engine);
}

static u32 tw_engine_count_waiters(wait_queue_head_t *queue)
{
	struct list_head *waiter;
	unsigned long flags;
	u32 count = 0;

	spin_lock_irqsave(&queue->lock, flags);
	list_for_each(waiter, &queue->head)
		count++;
	spin_unlock_irqrestore(&queue->lock, flags);
	return count;
}

static void tw_engine_queue(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	u32 waiters = tw_engine_count_waiters(&engine->wait) +
		      tw_engine_count_waiters(&engine->observers);

	tw_engine_set_state(engine, TW_QUEUED,
			    tw_turns_join(waiters, engine->wheel->kind->visit_cost));
}

static inline void tw_engine_arm(struct tw_engine *engine, u64 tick)
	__must_hold(&engine->lock)
{
	if (tick == engine->armed ||
	    (engine->wheel->flags & (TICKWHEEL_CLOCK_MANUAL | TICKWHEEL_DRIVEN)))
		return;
	engine->armed = tick;
	if (tick == TW_NO_TICK)
		hrtimer_try_to_cancel(&engine->timer);
	else
		hrtimer_start(&engine->timer, tw_tick_start(&engine->wheel->geo, tick),
			      HRTIMER_MODE_ABS_SOFT);
}

/* Wake the readers and go to TW_WAITING. Returns false if there is work already. */
static __always_inline bool tw_engine_wake_and_arm(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	struct tw_wheel *wheel = engine->wheel;
	u64 next;

	if (tw_wheel_publish(wheel))
		tw_engine_wake(engine, EPOLLIN | EPOLLRDNORM);

	next = wheel->due ? TW_NO_TICK : tw_wheel_next_tick(wheel, true);
	if (next <= wheel->tick)
		return false;
	tw_engine_set_paused(engine, wheel->due);
	if (unlikely(engine->state != TW_WAITING))
		tw_engine_set_state(engine, TW_WAITING, 0);
	tw_engine_arm(engine, next);
	return true;
}

/* Have the kind's alerted() called before the next call on the wheel. Safe in any context. */
void tw_engine_alert(struct tw_engine *engine)
{
	/* Pairs with the barrier in tw_engine_handle_alert(). */
	smp_store_release(&engine->alerted, true);
	tw_engine_wake_to_work(engine);
}

static inline bool tw_engine_handle_alert(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	if (likely(!READ_ONCE(engine->alerted)))
		return false;
	/* Either the kind now sees the cause of a further alert, or the flag is set again. */
	smp_store_mb(engine->alerted, false);
	engine->kind->alerted(engine->wheel);
	return true;
}

/* Lock, and read the clock. Returns as tw_engine_read_clock(). */
bool tw_engine_enter(struct tw_engine *engine)
	__acquires(&engine->lock)
{
	bool on_time;

	spin_lock_bh(&engine->lock);
	on_time = tw_engine_read_clock(engine);
	tw_engine_handle_alert(engine);
	tw_wheel_excuse_backpressure(engine->wheel);
	return on_time;
}

/* Renew the credit, decide who does the next work, and unlock. */
void tw_engine_leave(struct tw_engine *engine)
	__releases(&engine->lock)
{
	engine->credit = TW_CREDIT;
	if (!tw_engine_wake_and_arm(engine))
		tw_engine_retry(engine, TW_RETRY_NS);
	spin_unlock_bh(&engine->lock);
}

void tw_engine_account(struct tw_engine *engine, const struct tw_slice *slice)
	__must_hold(&engine->lock)
{
	lockdep_assert_held(&engine->lock);
	if (!slice->visits)
		return;
	/* A slice can outlast a short tick. */
	tw_engine_read_clock(engine);
	tw_wheel_account(engine->wheel, slice);
}

struct tw_slice tw_engine_run(struct tw_engine *engine, bool ahead)
	__must_hold(&engine->lock)
{
	struct tw_slice slice = tw_wheel_run(engine->wheel, ahead);

	tw_engine_account(engine, &slice);
	return slice;
}

/* Do all the work that there is, and leave. */
int tw_engine_finish_and_leave(struct tw_engine *engine)
	__releases(&engine->lock)
{
	for (;;) {
		bool more = tw_slice_full(tw_engine_run(engine, true));

		tw_engine_leave(engine);
		if (!more)
			return 0;
		if (tw_yield_killable())
			return -EINTR;
		tw_engine_enter(engine);
	}
}

/*
 * Do a few slices, or until something is due, and leave. Does not sleep.
 *
 * poll() and epoll_wait() see their timeout only by going to sleep, and a wake-up
 * that comes first sends them round again. So the retry timer is set last, and
 * leaves a pause that grows with the time that the slices took on this machine.
 */
void tw_engine_work_and_leave(struct tw_engine *engine)
	__releases(&engine->lock)
{
	int slices = TW_CALLER_SLICES;
	u64 began = 0;

	while (tw_slice_full(tw_engine_run(engine, true)) && !engine->wheel->due && --slices &&
	       !need_resched()) {
		spin_unlock_bh(&engine->lock);
		began = began ?: ktime_get_ns();
		tw_engine_enter(engine);
	}
	engine->credit = TW_CREDIT;
	if (!tw_engine_wake_and_arm(engine)) {
		u64 pause = began ? (ktime_get_ns() - began) / 4 : 0;

		tw_engine_retry(engine, clamp_t(u64, pause, TW_RETRY_NS, NSEC_PER_MSEC));
	}
	spin_unlock_bh(&engine->lock);
}

/* Carry a throttled wheel on, as one who waits for it. */
void tw_engine_work_in_poll(struct tw_engine *engine)
{
	if (likely(!(current->flags & PF_KTHREAD))) {
		tw_engine_enter(engine);
		tw_engine_work_and_leave(engine);
		return;
	}

	/* AIO polls from a shared worker, whose time is nobody's. So the wheel waits its turn. */
	spin_lock_bh(&engine->lock);
	if ((tw_engine_handle_alert(engine) && engine->state != TW_QUEUED) ||
	    engine->state == TW_THROTTLED)
		tw_engine_queue(engine);
	spin_unlock_bh(&engine->lock);
}

/*
 * Leave new work to the next thread that waits for the wheel. This is for a caller that
 * should not do the work itself, such as a process that is exiting.
 */
void tw_engine_defer_work(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	if (tw_wheel_publish(engine->wheel))
		tw_engine_wake(engine, EPOLLIN | EPOLLRDNORM);
	if (!engine->wheel->due && !(engine->wheel->flags & TICKWHEEL_DRIVEN))
		tw_engine_throttle(engine);
}

void tw_engine_hold(struct tw_engine *engine)
{
	spin_lock_bh(&engine->lock);
	engine->holders++;
	spin_unlock_bh(&engine->lock);
}

/* A wheel that nobody holds sets no timer. */
void tw_engine_drop(struct tw_engine *engine)
{
	spin_lock_bh(&engine->lock);
	if (!--engine->holders && tw_engine_kind(engine)) {
		tw_engine_throttle(engine);
		tw_engine_arm(engine, TW_NO_TICK);
	}
	spin_unlock_bh(&engine->lock);
}

/* One slice, if there is a @budget. @tick is the one that the timer was set for, or TW_NO_TICK. */
static void tw_engine_expire(struct tw_engine *engine, u64 tick, struct tw_budget *budget)
	__must_hold(&engine->lock)
{
	struct tw_wheel *wheel = engine->wheel;
	int cost = TW_COST_EXPIRY;

	if (engine->credit <= 0 || !budget) {
		tw_engine_throttle(engine);
		return;
	}

	tw_engine_read_clock(engine);
	if (unlikely(wheel->flags & TICKWHEEL_CLOCK_REALTIME) && tick != TW_NO_TICK &&
	    wheel->tick < tick) {
		/*
		 * The clock was stepped back since the hrtimer core read it. A restart
		 * from here would look expired to the core, again and again.
		 */
		tw_engine_retry(engine, TW_RETRY_NS);
	} else {
		struct tw_slice slice = tw_engine_run(engine, true);

		cost += (slice.visits + slice.empty_steps) * wheel->kind->visit_cost;
		if (!tw_engine_wake_and_arm(engine))
			tw_engine_throttle(engine);
	}
	engine->credit -= cost;
	budget->left -= cost;
}

/* Callers restart the hrtimers under the lock, so these two must do the same. */
static enum hrtimer_restart tw_engine_on_timer(struct hrtimer *timer)
{
	struct tw_engine *engine = container_of(timer, struct tw_engine, timer);
	u64 tick;

	spin_lock_bh(&engine->lock);
	engine->wheel->stats.expiries++;
	tick = engine->armed;
	engine->armed = TW_NO_TICK;
	if (engine->state < TW_THROTTLED)
		tw_engine_expire(engine, tick, tw_budget_get(false));
	spin_unlock_bh(&engine->lock);
	return HRTIMER_NORESTART;
}

static enum hrtimer_restart tw_engine_on_retry(struct hrtimer *timer)
{
	struct tw_engine *engine = container_of(timer, struct tw_engine, retry);
	struct tw_budget *budget;

	spin_lock_bh(&engine->lock);
	budget = tw_budget_get(engine->state == TW_QUEUED);
	if (engine->state == TW_QUEUED && !budget) {
		/* The back-off spaces turns out only on average. */
		tw_engine_set_state(engine, TW_THROTTLED, 0);
		tw_engine_queue(engine);
	} else if (engine->state == TW_QUEUED || engine->state == TW_RETRYING) {
		if (engine->state == TW_QUEUED)
			engine->credit = TW_CREDIT;
		engine->wheel->stats.expiries++;
		tw_engine_expire(engine, TW_NO_TICK, budget);
	}
	spin_unlock_bh(&engine->lock);
	return HRTIMER_NORESTART;
}

/* @flags are the set-up flags, which name the clock. */
void tw_engine_init_timers(struct tw_engine *engine, u32 flags)
{
	tw_hrtimer_setup(&engine->timer, tw_engine_on_timer, tw_clock_id(flags),
			 HRTIMER_MODE_ABS_SOFT);
	tw_hrtimer_setup(&engine->retry, tw_engine_on_retry, CLOCK_MONOTONIC,
			 HRTIMER_MODE_REL_SOFT);
}

/* Stop both hrtimers for good, and wait for any callback that is running. */
void tw_engine_stop_timers(struct tw_engine *engine)
{
	/* The hrtimers start each other; from here on, neither does. */
	spin_lock_bh(&engine->lock);
	tw_engine_set_state(engine, TW_DEAD, 0);
	spin_unlock_bh(&engine->lock);

	hrtimer_cancel(&engine->timer);
	hrtimer_cancel(&engine->retry);
}
