// SPDX-License-Identifier: GPL-2.0
/* Waits for a wheel, by poll() or by a sleep from which one waiter at a time is woken. */
#include <linux/uaccess.h>

#include "wait.h"

/* No poll asks for this event, so a wake-up with it reaches only those who sleep here. */
#define TW_WAKE_KEY	EPOLLMSG

static bool tw_wait_should_retry(const struct tw_engine *engine)
{
	return READ_ONCE(engine->wheel->readable) || tw_engine_needs_waiter(engine) ||
	       tw_engine_removed(engine);
}

/* Sleep until there is reason to try again. Returns false if @end, which may be NULL, came. */
static bool tw_wait_sleep(struct tw_engine *engine, int wakes, ktime_t *end)
{
	bool in_time = true;
	DEFINE_WAIT(entry);

	prepare_to_wait_exclusive(&engine->wait, &entry, TASK_INTERRUPTIBLE);
	if (!tw_wait_should_retry(engine) && wakes == atomic_read(&engine->wakes))
		in_time = schedule_hrtimeout_range(end, current->timer_slack_ns, HRTIMER_MODE_ABS);
	finish_wait(&engine->wait, &entry);
	return in_time;
}

/*
 * A waiter that leaves calls this, since it may have been the only one woken, here or in
 * epoll. If the wheel is still readable or still needs a waiter, the next one is woken.
 */
void tw_wait_wake_next(struct tw_engine *engine)
{
	if (!wq_has_sleeper(&engine->wait))
		return;
	if (READ_ONCE(engine->wheel->readable))
		wake_up_interruptible_poll(&engine->wait, EPOLLIN | EPOLLRDNORM);
	else if (tw_engine_needs_waiter(engine))
		wake_up_interruptible(&engine->wait);
}

/*
 * Repeat @attempt until it returns other than 0, for as long as @wait says. A signal gives
 * -ERESTARTSYS. After any error, @wait holds the time that is left.
 */
long tw_wait(struct tw_file *file, struct tickwheel_wait *wait, tw_attempt_fn *attempt,
	     void *context)
{
	u8 __user *interrupt = u64_to_user_ptr(wait->interrupt);
	struct tw_engine *engine = file->engine;
	bool in_time = wait->timeout_ns, slept = false;
	ktime_t end = 0;
	long ret;

	for (;;) {
		/*
		 * This pairs with tw_wait_wake_ioctl(): we see the interrupt byte, or else the
		 * count changes.
		 */
		int wakes = atomic_read_acquire(&engine->wakes);
		u8 interrupted = 0;

		ret = interrupt ? get_user(interrupted, interrupt) : 0;
		if (!ret)
			ret = interrupted ? -ECANCELED : attempt(file, context);
		if (ret || !in_time)
			break;

		if (wait->timeout_ns > 0) {
			ktime_t now = ktime_get();

			end = end ?: ktime_add_safe(now, wait->timeout_ns);
			if (now >= end)
				break;
		}
		in_time = tw_wait_sleep(engine, wakes, end ? &end : NULL);
		slept = true;
		cond_resched();
		/* Check before the next attempt, so that a dying process takes nothing with it. */
		if (signal_pending(current)) {
			ret = -ERESTARTSYS;
			break;
		}
	}

	if (end && ret < 0)
		wait->timeout_ns = max_t(s64, end - ktime_get(), 1);

	if (slept || (ret > 0 && READ_ONCE(engine->wheel->readable)))
		tw_wait_wake_next(engine);
	return ret;
}

/*
 * Run tw_wait() for an ioctl, and give the caller the time that is left. Like ppoll(), the
 * ioctl restarts after the process was stopped, but not after a signal handler ran.
 */
long tw_wait_ioctl(struct tw_file *file, struct tickwheel_wait *wait,
		   struct tickwheel_wait __user *user, tw_attempt_fn *attempt, void *context)
{
	long ret = tw_wait(file, wait, attempt, context);

	if (ret != -ERESTARTSYS && ret != -ECANCELED)
		return ret;
	if (put_user(wait->timeout_ns, &user->timeout_ns))
		return -EFAULT;
	return ret == -ERESTARTSYS ? -ERESTARTNOHAND : ret;
}

long tw_wait_wake_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;

	atomic_inc_return_release(&engine->wakes);
	__wake_up(&engine->wait, TASK_INTERRUPTIBLE, 0, poll_to_key(TW_WAKE_KEY));
	return 0;
}

__poll_t tw_wait_poll(struct tw_file *file, struct file *filp, poll_table *table)
{
	struct tw_engine *engine = file->engine;

	if (unlikely(poll_requested_events(table) & EPOLLEXCLUSIVE))
		WRITE_ONCE(file->exclusive, true);
	/* The wait queue's lock orders what follows against the engine's wake-ups. */
	poll_wait(filp, file->rights == TW_MAY_ALL ? &engine->wait : &engine->observers, table);
	if (!tw_engine_kind(engine))
		return 0;
	if (tw_engine_removed(engine))
		return EPOLLIN | EPOLLRDNORM | EPOLLHUP;
	if (unlikely(tw_engine_needs_waiter(engine)))
		tw_engine_work_in_poll(engine);
	return READ_ONCE(engine->wheel->readable) ? EPOLLIN | EPOLLRDNORM : 0;
}
