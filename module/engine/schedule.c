// SPDX-License-Identifier: GPL-2.0
/*
 * Decides who does a wheel's next work: an hrtimer, a caller or a waiting thread. The head
 * of engine.h draws the states, and gives the locks and their order.
 *
 * In these comments a plain "timer" is one that a program has put on the wheel. The engine
 * itself has two hrtimers: engine->timer is set for the wheel's next tick with work, and
 * engine->retry, the retry hrtimer, comes back to work that was left undone.
 *
 * No cgroup pays for the time that hrtimers take, so their work is limited; see budget.h. A
 * wheel that needs more is throttled, which leaves its work to a thread that waits for it.
 * If that is a kernel thread, no cgroup pays either. The wheel is then queued: it takes turns
 * with all other such wheels, and its retry hrtimer runs one slice in each of its turns.
 *
 * wheel->due counts the expiries that no program has read yet. While there are any, the wheel
 * is under backpressure, and its further work waits for a reader.
 */
#include <linux/poll.h>

#include "budget.h"
#include "engine.h"
#include "port/compat.h"

/* Work that a caller leaves undone is taken up again after at least this long. */
#define TW_RETRY_NS	(20 * NSEC_PER_USEC)

/* tw_engine_work_and_leave() runs at most this many slices. */
#define TW_CALLER_SLICES	8

/*
 * Whether the wheel is told of the steps of the real-time clock; see steps.h. Only such a
 * wheel has this callback, so the pointer also serves as the flag.
 */
static __always_inline bool tw_engine_watches_steps(const struct tw_engine *engine)
{
	return engine->watch.limit_postpones;
}

/*
 * Give the wheel the time. Returns true if the wheel now agrees with the clock. Returns false
 * if the clock has stepped back, and the wheel keeps its later time until it has found all
 * that was due before the step. A timer that was added meanwhile could fire early.
 */
__always_inline bool tw_engine_read_clock(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	struct tw_wheel *wheel = engine->wheel;
	u64 now = tw_clock_now(wheel);

	if (unlikely(tw_engine_watches_steps(engine)))
		return tw_watch_set_time(&engine->watch, wheel, now);
	return tw_wheel_set_time(wheel, now);
}

/*
 * Record whether the wheel is paused, which means that no hrtimer will make it read the clock.
 * A timer could then come due unnoticed, and the clock step back before it. So when a paused
 * wheel next reads the clock, the watch first gives it the latest time that the clock reached.
 */
static inline void tw_engine_set_paused(struct tw_engine *engine, bool paused)
	__must_hold(&engine->lock)
{
	if (unlikely(tw_engine_watches_steps(engine)))
		tw_watch_set_paused(&engine->watch, engine->wheel, paused);
}

/*
 * Change the state, and start or cancel the retry hrtimer to match. @delay_ns matters only for
 * TW_RETRYING and TW_QUEUED. If the hrtimer cannot be cancelled, its callback is waiting for
 * our lock, and will at worst run a slice too early.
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
	/* A retry that is set is not moved, or a stream of calls would put it off for ever. */
	if (engine->state != TW_RETRYING && !(engine->wheel->flags & TICKWHEEL_DRIVEN))
		tw_engine_set_state(engine, TW_RETRYING, delay_ns);
}

/* Wake one exclusive waiter, and all who are not exclusive or only observe. */
static inline void tw_engine_wake(struct tw_engine *engine, __poll_t events)
{
	__wake_up(&engine->wait, TASK_INTERRUPTIBLE, 1, poll_to_key(events));
	if (engine->is_file)
		__wake_up(&engine->observers, TASK_INTERRUPTIBLE, 0, poll_to_key(events));
}

/*
 * Wake a waiter so that it does the wheel's work, which it does inside our poll(). The wake-up
 * carries an empty event mask. If it carried EPOLLIN, io_uring would report the wheel as
 * readable on the strength of the mask alone, and would not call poll().
 */
static void tw_engine_wake_to_work(struct tw_engine *engine)
{
	tw_engine_wake(engine, 0);
}

/* Stop working from hrtimers, and leave the work to a thread that waits for the wheel. */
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

/*
 * Queue the wheel: set the retry hrtimer for its next turn. No list is kept. The delay grows
 * with the number of queued wheels, and with the waiters that this wheel's turn may wake.
 */
static void tw_engine_queue(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	u32 waiters = tw_engine_count_waiters(&engine->wait) +
		      tw_engine_count_waiters(&engine->observers);

	tw_engine_set_state(engine, TW_QUEUED,
			    tw_turns_join(waiters, engine->wheel->kind->visit_cost));
}

/* Set the hrtimer for the start of @tick, or cancel it if that is TW_NO_TICK. */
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

/*
 * Wake a reader if the wheel has just turned readable. Then, unless the wheel has work to do
 * now, set the hrtimer for its next work and go to TW_WAITING. Returns false if it has work
 * now.
 */
static __always_inline bool tw_engine_wake_and_arm(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	struct tw_wheel *wheel = engine->wheel;
	u64 next;

	if (tw_wheel_publish(wheel))
		tw_engine_wake(engine, EPOLLIN | EPOLLRDNORM);

	/* While expiries are unread, the next read resumes the work, so no hrtimer is needed. */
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
	/* This pairs with the barrier in tw_engine_handle_alert(). */
	smp_store_release(&engine->alerted, true);
	tw_engine_wake_to_work(engine);
}

/* Call the kind's alerted() if there was an alert. Returns whether there was one. */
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

/*
 * Begin a call: take the lock and read the clock. Returns whether the wheel agrees with the
 * clock, so that the caller may add a timer; see tw_engine_read_clock().
 */
bool tw_engine_enter(struct tw_engine *engine)
	__acquires(&engine->lock)
{
	bool agrees_with_clock;

	spin_lock_bh(&engine->lock);
	agrees_with_clock = tw_engine_read_clock(engine);
	tw_engine_handle_alert(engine);
	/* The statistics must not count time spent waiting for a reader as the wheel's lateness. */
	tw_wheel_excuse_backpressure(engine->wheel);
	return agrees_with_clock;
}

/* End a call: renew the wheel's credit, decide who does its next work, and unlock. */
void tw_engine_leave(struct tw_engine *engine)
	__releases(&engine->lock)
{
	engine->credit = TW_CREDIT;
	if (!tw_engine_wake_and_arm(engine))
		tw_engine_retry(engine, TW_RETRY_NS);
	spin_unlock_bh(&engine->lock);
}

/* Add a slice that has just ended to the wheel's statistics. */
void tw_engine_account(struct tw_engine *engine, const struct tw_slice *slice)
	__must_hold(&engine->lock)
{
	lockdep_assert_held(&engine->lock);
	if (!slice->visits)
		return;
	/* A slice can outlast a short tick, so its lateness needs a fresh reading. */
	tw_engine_read_clock(engine);
	tw_wheel_account(engine->wheel, slice);
}

/* Run one slice and count it. See tw_wheel_run() for @ahead. */
struct tw_slice tw_engine_run(struct tw_engine *engine, bool ahead)
	__must_hold(&engine->lock)
{
	struct tw_slice slice = tw_wheel_run(engine->wheel, ahead);

	tw_engine_account(engine, &slice);
	return slice;
}

/* Do all outstanding work, unlocking between slices. Returns -EINTR if the caller is killed. */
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
 * Run a few slices, stopping early if something is due, and leave. This does not sleep.
 *
 * poll() and epoll_wait() notice their timeout only by going to sleep, and a wake-up that
 * comes first makes them poll again. The retry hrtimer can cause such a wake-up. If it always
 * fired before the caller slept, the wait would outlast its timeout until all work was done.
 * So it is set only after the last slice, and its delay must let the caller get to sleep.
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
		/*
		 * A slow machine needs longer to get to sleep, and the time that the slices took
		 * measures its speed. A quarter of that still leaves most of the time for work.
		 */
		u64 pause = began ? (ktime_get_ns() - began) / 4 : 0;

		tw_engine_retry(engine, clamp_t(u64, pause, TW_RETRY_NS, NSEC_PER_MSEC));
	}
	spin_unlock_bh(&engine->lock);
}

/* Do some of a throttled wheel's work in the thread that polls it, so that its cgroup pays. */
void tw_engine_work_in_poll(struct tw_engine *engine)
{
	if (likely(!(current->flags & PF_KTHREAD))) {
		tw_engine_enter(engine);
		tw_engine_work_and_leave(engine);
		return;
	}

	/* AIO polls from a kernel thread, which no cgroup pays for. So the wheel is queued. */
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

/* Count an open of the wheel's file. */
void tw_engine_hold(struct tw_engine *engine)
{
	spin_lock_bh(&engine->lock);
	engine->holders++;
	spin_unlock_bh(&engine->lock);
}

/* Count a close. After the last one the wheel sets no hrtimer until it is called again. */
void tw_engine_drop(struct tw_engine *engine)
{
	spin_lock_bh(&engine->lock);
	if (!--engine->holders && tw_engine_kind(engine)) {
		tw_engine_throttle(engine);
		tw_engine_arm(engine, TW_NO_TICK);
	}
	spin_unlock_bh(&engine->lock);
}

/*
 * Run one slice from an hrtimer, or throttle the wheel if its credit is spent or @budget is
 * NULL. @tick is the one that the hrtimer was set for, or TW_NO_TICK for a retry.
 */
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
		 * The clock was stepped back after the kernel's hrtimer code read it. By that stale
		 * reading an hrtimer that we restarted here would have expired, again and again.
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

/* Whether engine->timer may run a slice. In the other states the work is not left to it. */
static inline bool tw_engine_timer_may_work(const struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	return engine->state == TW_WAITING || engine->state == TW_RETRYING;
}

/*
 * Other threads restart the hrtimers under the lock, so these two callbacks must restart
 * them in the same way, and never by returning HRTIMER_RESTART.
 */
static enum hrtimer_restart tw_engine_on_timer(struct hrtimer *timer)
{
	struct tw_engine *engine = container_of(timer, struct tw_engine, timer);
	const bool is_turn = false;	/* only the retry hrtimer serves a queued wheel's turn */
	u64 tick;

	spin_lock_bh(&engine->lock);
	engine->wheel->stats.expiries++;
	tick = engine->armed;
	engine->armed = TW_NO_TICK;
	if (tw_engine_timer_may_work(engine))
		tw_engine_expire(engine, tick, tw_budget_get(is_turn));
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
		/*
		 * Turns are spaced out only on average, and this one came too soon. The wheel
		 * leaves TW_QUEUED before it joins again, or it would be counted twice among the
		 * queued wheels when its new delay is worked out.
		 */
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
	/* Each callback can start the other hrtimer, but neither does so in TW_DEAD. */
	spin_lock_bh(&engine->lock);
	tw_engine_set_state(engine, TW_DEAD, 0);
	spin_unlock_bh(&engine->lock);

	hrtimer_cancel(&engine->timer);
	hrtimer_cancel(&engine->retry);
}
