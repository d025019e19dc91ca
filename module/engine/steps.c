// SPDX-License-Identifier: GPL-2.0
/*
 * Records the steps of the real-time clock. See steps.h.
 *
 * A peak is the time that the clock showed just before a step. A new peak makes the older
 * ones that are no higher useless, so they are dropped, and the list descends.
 */
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/pvclock_gtod.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/timekeeping.h>

#include "steps.h"

/*
 * After this many falling peaks the oldest is forgotten. Timers that only it made due then
 * wait for the clock again.
 */
#define TW_PEAKS 16

static DEFINE_MUTEX(tw_watchers_mutex);
static unsigned int tw_watchers;

static DEFINE_RAW_SPINLOCK(tw_steps_lock);
static unsigned long tw_steps;
static unsigned int tw_peak_count;
static struct tw_peak {
	unsigned long step;
	u64 ns;
} tw_peaks[TW_PEAKS];

/* The kernel calls this on every timekeeping update, under the timekeeper's lock. */
static int tw_steps_notify(struct notifier_block *block, unsigned long was_set, void *timekeeper)
{
	unsigned long flags;
	u64 ns;

	if (likely(!was_set))
		return NOTIFY_DONE;

	/*
	 * The lockless clock is updated after we run, so it still shows the time before the step.
	 */
	ns = ktime_get_real_fast_ns();

	raw_spin_lock_irqsave(&tw_steps_lock, flags);
	while (tw_peak_count && tw_peaks[tw_peak_count - 1].ns <= ns)
		tw_peak_count--;
	if (tw_peak_count == TW_PEAKS)
		memmove(tw_peaks, tw_peaks + 1, --tw_peak_count * sizeof(*tw_peaks));
	WRITE_ONCE(tw_steps, tw_steps + 1);
	tw_peaks[tw_peak_count++] = (struct tw_peak) { tw_steps, ns };
	raw_spin_unlock_irqrestore(&tw_steps_lock, flags);
	return NOTIFY_OK;
}

/*
 * Returns the highest peak of the steps after number *@seen, or 0, and updates *@seen. The
 * caller reads the clock first: the clock's sequence count then orders this call after any
 * step that the reading showed.
 */
static u64 tw_steps_peak(unsigned long *seen)
{
	unsigned long flags;
	unsigned int i;
	u64 ns = 0;

	if (likely(*seen == READ_ONCE(tw_steps)))
		return 0;

	raw_spin_lock_irqsave(&tw_steps_lock, flags);
	for (i = tw_peak_count; i && (long)(tw_peaks[i - 1].step - *seen) > 0; i--)
		ns = tw_peaks[i - 1].ns;
	*seen = tw_steps;
	raw_spin_unlock_irqrestore(&tw_steps_lock, flags);
	return ns;
}

static struct notifier_block tw_steps_notifier = { .notifier_call = tw_steps_notify };

int tw_watch_start(struct tw_watch *watch, void (*limit_postpones)(struct tw_wheel *, u64))
{
	int err = 0;

	mutex_lock(&tw_watchers_mutex);
	if (!tw_watchers)
		err = pvclock_gtod_register_notifier(&tw_steps_notifier);
	if (!err) {
		tw_watchers++;
		watch->limit_postpones = limit_postpones;
	}
	mutex_unlock(&tw_watchers_mutex);
	return err;
}

void tw_watch_stop(struct tw_watch *watch)
{
	if (!watch->limit_postpones)
		return;
	mutex_lock(&tw_watchers_mutex);
	if (!--tw_watchers)
		pvclock_gtod_unregister_notifier(&tw_steps_notifier);
	mutex_unlock(&tw_watchers_mutex);
}

bool tw_watch_set_time(struct tw_watch *watch, struct tw_wheel *wheel, u64 now)
{
	u64 peak = watch->paused ? tw_steps_peak(&watch->seen) : 0;
	bool on_time;

	if (peak > wheel->now)
		tw_wheel_set_time(wheel, peak);
	on_time = tw_wheel_set_time(wheel, now);
	if (!watch->paused)
		watch->limit_postpones(wheel, wheel->now);
	return on_time;
}

/*
 * A paused wheel will fire all that was due at the clock's peak. After a step back, a
 * postpone through the mapping could name a time below that peak, and would fire early. So
 * all such postpones are forbidden while the wheel is paused.
 */
void tw_watch_set_paused(struct tw_watch *watch, struct tw_wheel *wheel, bool paused)
{
	if (paused == watch->paused)
		return;
	watch->paused = paused;
	watch->limit_postpones(wheel, paused ? TICKWHEEL_NEVER : wheel->now);
	/* This pairs with the clock's sequence count: only steps after the limit is set count. */
	smp_mb();
	watch->seen = READ_ONCE(tw_steps);
}
