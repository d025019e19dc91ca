// SPDX-License-Identifier: GPL-2.0
/*
 * Who runs a wheel next is decided whenever its lock is dropped:
 *
 *   its work is	after a caller		after an expiry
 *   behind an event	nobody: it rests until the event is read
 *   ahead		the timer		the timer
 *   there already	the nudge, soon		a waiter: the wheel stalls
 *
 * An expiry makes one slice at most, and stalls at once if it is out of budget.
 * A stalled wheel wakes its waiters and sets no hrtimer. Their poll() or read()
 * does the work on their own time, and without them the wheel costs nothing.
 */
#include <linux/poll.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "budget.h"
#include "compat.h"
#include "core/keys/keys.h"
#include "engine.h"
#include "steps.h"

#define TW_NUDGE_NS	(20 * NSEC_PER_USEC)

/* Slices that a poll or a ring makes before it returns. */
#define TW_HELP_SLICES	8

static DEFINE_PER_CPU(struct tw_budget, tw_budget);
static DEFINE_PER_CPU(struct tw_budget, tw_turn_budget);
static atomic_t tw_wheels_queued;
static atomic64_t tw_last_serial;

/* Ids that were due stay due when the clock goes back. Keys wait for it again. */
static bool tw_engine_minds_steps(const struct tw_engine *engine)
{
	return engine->wheel.flags == TICKWHEEL_CLOCK_REALTIME;
}

static void tw_engine_set_floor(struct tw_engine *engine, u64 ns)
	__must_hold(&engine->lock)
{
	tw_word_publish(&tw_table_header(&engine->wheel.table)->floor_ns, ns);
}

/* Returns false if no timer may be armed yet; see tw_wheel_set_time(). */
__always_inline bool tw_engine_read_clock(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	struct tw_wheel *wheel = &engine->wheel;
	u64 now = tw_clock_now(wheel);
	bool on_time;

	if (unlikely(engine->blind)) {
		u64 peak = tw_steps_peak(&engine->steps);

		if (peak > wheel->now)
			tw_wheel_set_time(wheel, peak);
	}
	on_time = tw_wheel_set_time(wheel, now);
	if (tw_engine_minds_steps(engine) && !engine->blind)
		tw_engine_set_floor(engine, wheel->now);
	return on_time;
}

/*
 * A blind wheel will fire all that was due at the clock's peak. A postpone in the
 * mapping could land below that peak after the step, so the floor forbids them.
 */
static void tw_engine_set_blind(struct tw_engine *engine, bool blind)
	__must_hold(&engine->lock)
{
	if (likely(!tw_engine_minds_steps(engine)) || blind == engine->blind)
		return;
	engine->blind = blind;
	tw_engine_set_floor(engine, blind ? TICKWHEEL_NEVER : engine->wheel.now);
	/* Pairs with the clock's sequence count: only steps after the floor are counted. */
	smp_mb();
	engine->steps = tw_steps_count();
}

/* For a call by the wheel's owner. Returns as tw_engine_read_clock(). */
bool tw_engine_lock(struct tw_engine *engine)
	__acquires(&engine->lock)
{
	bool on_time;

	spin_lock_bh(&engine->lock);
	engine->credit = TW_CREDIT;
	WRITE_ONCE(engine->stalled, false);
	on_time = tw_engine_read_clock(engine);
	if (engine->wheel.due)
		engine->wheel.rested_until = engine->wheel.now;
	return on_time;
}

static void tw_engine_stall(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	tw_engine_set_blind(engine, true);
	WRITE_ONCE(engine->stalled, true);
	/* With a poll key, io_uring would take this for readiness and not call poll(). */
	wake_up_interruptible(&engine->wait);
}

static void tw_engine_leave_queue(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	if (unlikely(engine->queued)) {
		atomic_dec(&tw_wheels_queued);
		engine->queued = false;
	}
}

static void tw_engine_nudge(struct tw_engine *engine, u64 ns)
	__must_hold(&engine->lock)
{
	/* Left alone if it is set, or a stream of calls would put it off for ever. */
	if (engine->nudging && !engine->queued)
		return;
	tw_engine_leave_queue(engine);
	engine->nudging = true;
	hrtimer_start(&engine->nudge, ns, HRTIMER_MODE_REL_SOFT);
}

/* An hrtimer that cannot be cancelled is waiting for our lock, and will find nothing. */
static void tw_engine_arm(struct tw_engine *engine, u64 tick)
	__must_hold(&engine->lock)
{
	if (unlikely(engine->nudging)) {
		tw_engine_leave_queue(engine);
		engine->nudging = false;
		hrtimer_try_to_cancel(&engine->nudge);
	}
	if (tick == engine->armed || (engine->wheel.flags & TICKWHEEL_CLOCK_MANUAL))
		return;
	engine->armed = tick;
	if (tick == TW_NO_TICK)
		hrtimer_try_to_cancel(&engine->timer);
	else
		hrtimer_start(&engine->timer, tw_tick_start(&engine->wheel.geo, tick),
			      HRTIMER_MODE_ABS_SOFT);
}

/* Wake the readers and set the timer. Returns false if there is work already. */
static inline bool tw_engine_settle(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	struct tw_wheel *wheel = &engine->wheel;
	u64 next;

	if (tw_wheel_keyed(wheel))
		tw_keys_publish(wheel);
	if (tw_wheel_turn_readable(wheel))
		wake_up_interruptible_poll(&engine->wait, EPOLLIN | EPOLLRDNORM);

	next = wheel->due ? TW_NO_TICK : tw_wheel_next_tick(wheel, true);
	if (next <= wheel->tick)
		return false;
	tw_engine_set_blind(engine, wheel->due);
	tw_engine_arm(engine, next);
	return true;
}

void tw_engine_unlock(struct tw_engine *engine)
	__releases(&engine->lock)
{
	if (!tw_engine_settle(engine))
		tw_engine_nudge(engine, TW_NUDGE_NS);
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
	tw_wheel_account(&engine->wheel, slice);
}

struct tw_slice tw_engine_run(struct tw_engine *engine, bool ahead)
	__must_hold(&engine->lock)
{
	struct tw_slice slice = tw_wheel_run(&engine->wheel, ahead);

	tw_engine_account(engine, &slice);
	return slice;
}

/* Do all the work that there is, and unlock. */
int tw_engine_finish(struct tw_engine *engine)
	__releases(&engine->lock)
{
	for (;;) {
		bool more = tw_slice_full(tw_engine_run(engine, true));

		tw_engine_unlock(engine);
		if (!more)
			return 0;
		if (tw_breathe())
			return -EINTR;
		tw_engine_lock(engine);
	}
}

/*
 * Do a few slices, or until there is an event, and unlock. Does not sleep.
 *
 * poll() and epoll_wait() see their timeout only by going to sleep, and a wake-up
 * that comes first sends them round again. So the nudge is set last, and leaves
 * a pause that grows with the time that the slices took on this machine.
 */
void tw_engine_help(struct tw_engine *engine)
	__releases(&engine->lock)
{
	int slices = TW_HELP_SLICES;
	u64 began = 0;

	while (tw_slice_full(tw_engine_run(engine, true)) && !engine->wheel.due && --slices &&
	       !need_resched()) {
		spin_unlock_bh(&engine->lock);
		began = began ?: ktime_get_ns();
		tw_engine_lock(engine);
	}
	if (!tw_engine_settle(engine)) {
		u64 pause = began ? (ktime_get_ns() - began) / 4 : 0;

		tw_engine_nudge(engine, clamp_t(u64, pause, TW_NUDGE_NS, NSEC_PER_MSEC));
	}
	spin_unlock_bh(&engine->lock);
}

static int tw_engine_visit_cost(const struct tw_engine *engine)
{
	return tw_wheel_keyed(&engine->wheel) ? TW_COST_LINE : 1;
}

/* Queued wheels get equal shares. So one whose slice and wake-up cost more waits longer. */
static void tw_engine_join_queue(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	struct list_head *waiter;
	unsigned long flags;
	u32 waiters = 0;
	u64 turns;

	spin_lock_irqsave(&engine->wait.lock, flags);
	list_for_each(waiter, &engine->wait.head)
		waiters++;
	spin_unlock_irqrestore(&engine->wait.lock, flags);

	turns = tw_engine_visit_cost(engine) + waiters / TW_TURN_WAITERS;
	turns *= atomic_inc_return(&tw_wheels_queued);
	engine->queued = true;
	engine->nudging = true;
	hrtimer_start(&engine->nudge, turns * TW_TURN_NS, HRTIMER_MODE_REL_SOFT);
}

/* Carry a stalled wheel on, as one who waits for it. */
void tw_engine_serve(struct tw_engine *engine)
{
	if (likely(!(current->flags & PF_KTHREAD))) {
		tw_engine_lock(engine);
		tw_engine_help(engine);
		return;
	}

	/* AIO polls from a shared worker, whose time is nobody's. So the wheel waits its turn. */
	spin_lock_bh(&engine->lock);
	if (engine->stalled && !engine->queued)
		tw_engine_join_queue(engine);
	spin_unlock_bh(&engine->lock);
}

/* @tick is the one that the timer was set for, or TW_NO_TICK. */
static void tw_engine_expire(struct tw_engine *engine, u64 tick, struct tw_budget *budget)
	__must_hold(&engine->lock)
{
	struct tw_wheel *wheel = &engine->wheel;
	int cost = TW_COST_EXPIRY;

	wheel->stats.expiries++;
	if (engine->dying || engine->stalled)
		return;
	if (engine->credit <= 0 || !tw_budget_left(budget)) {
		tw_engine_stall(engine);
		return;
	}

	tw_engine_read_clock(engine);
	if (unlikely(wheel->flags & TICKWHEEL_CLOCK_REALTIME) && tick != TW_NO_TICK &&
	    wheel->tick < tick) {
		/*
		 * The clock was stepped back since the hrtimer core read it. A restart
		 * from here would look expired to the core, again and again.
		 */
		tw_engine_nudge(engine, TW_NUDGE_NS);
	} else {
		struct tw_slice slice = tw_engine_run(engine, true);

		cost += (slice.visits + slice.detours) * tw_engine_visit_cost(engine);
		if (!tw_engine_settle(engine))
			tw_engine_stall(engine);
	}
	engine->credit -= cost;
	budget->left -= cost;
}

static void tw_engine_take_turn(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	struct tw_budget *budget = this_cpu_ptr(&tw_turn_budget);

	tw_engine_leave_queue(engine);
	/* The queue spaces turns out only on average. */
	if (!tw_budget_left(budget)) {
		tw_engine_join_queue(engine);
		return;
	}
	WRITE_ONCE(engine->stalled, false);
	engine->credit = TW_CREDIT;
	tw_engine_expire(engine, TW_NO_TICK, budget);
}

/* Callers restart the hrtimers under the lock, so these two must do the same. */
static enum hrtimer_restart tw_engine_on_timer(struct hrtimer *timer)
{
	struct tw_engine *engine = container_of(timer, struct tw_engine, timer);
	u64 tick;

	spin_lock_bh(&engine->lock);
	tick = engine->armed;
	engine->armed = TW_NO_TICK;
	tw_engine_expire(engine, tick, this_cpu_ptr(&tw_budget));
	spin_unlock_bh(&engine->lock);
	return HRTIMER_NORESTART;
}

static enum hrtimer_restart tw_engine_on_nudge(struct hrtimer *timer)
{
	struct tw_engine *engine = container_of(timer, struct tw_engine, nudge);

	spin_lock_bh(&engine->lock);
	engine->nudging = false;
	if (engine->queued)
		tw_engine_take_turn(engine);
	else
		tw_engine_expire(engine, TW_NO_TICK, this_cpu_ptr(&tw_budget));
	spin_unlock_bh(&engine->lock);
	return HRTIMER_NORESTART;
}

struct tw_engine *tw_engine_create(void)
{
	struct tw_engine *engine = kzalloc(sizeof(*engine), GFP_KERNEL_ACCOUNT);

	if (!engine)
		return NULL;
	engine->label.serial = atomic64_inc_return(&tw_last_serial);
	engine->armed = TW_NO_TICK;
	init_waitqueue_head(&engine->wait);
	mutex_init(&engine->alloc_mutex);
	spin_lock_init(&engine->lock);
	return engine;
}

int tw_engine_configure(struct tw_engine *engine, const struct tickwheel_setup *setup)
{
	int err = mutex_lock_killable(&engine->alloc_mutex);

	if (err)
		return err;
	if (engine->configured)
		err = -EBUSY;
	else
		err = tw_wheel_init(&engine->wheel, setup, &engine->label, get_random_u32());
	if (!err) {
		tw_hrtimer_setup(&engine->timer, tw_engine_on_timer, tw_clock_id(setup->flags),
				 HRTIMER_MODE_ABS_SOFT);
		tw_hrtimer_setup(&engine->nudge, tw_engine_on_nudge, CLOCK_MONOTONIC,
				 HRTIMER_MODE_REL_SOFT);
		/* Pairs with the acquire in tw_engine_configured(). */
		smp_store_release(&engine->configured, true);
	}
	mutex_unlock(&engine->alloc_mutex);
	return err;
}

void tw_engine_destroy(struct tw_engine *engine)
{
	if (engine->configured) {
		/* The hrtimers start each other; from here on, neither does. */
		spin_lock_bh(&engine->lock);
		engine->dying = true;
		tw_engine_leave_queue(engine);
		spin_unlock_bh(&engine->lock);

		hrtimer_cancel(&engine->timer);
		hrtimer_cancel(&engine->nudge);
		tw_wheel_destroy(&engine->wheel);
		tw_page_free(engine->vacant);
	}
	mutex_destroy(&engine->alloc_mutex);
	kfree(engine);
}
