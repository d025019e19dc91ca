/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A running wheel: the core with its clock, lock, hrtimers and waiters. Its state
 * says who does the next work.
 *
 *              a caller leaves work undone
 *    WAITING -------------------------------> RETRYING
 *       |                                        |
 *       +--- an expiry is out of budget, or -----+
 *       |    its one slice is not enough; or
 *       |    a sharer, or the last holder, goes
 *       v
 *   THROTTLED ---- only AIO polls it ----> QUEUED ---- its turn: an expiry
 *
 * From any of them a caller leads to RETRYING, and a caller or an expiry that
 * leaves no work for now leads to WAITING. A driven wheel stays there, with no timer.
 */
#ifndef TW_ENGINE_H
#define TW_ENGINE_H

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "clock.h"
#include "kind.h"
#include "steps.h"

enum tw_state {
	TW_WAITING,	/* the timer, if work lies ahead; under backpressure, the next read */
	TW_RETRYING,	/* the retry timer, soon */
	TW_THROTTLED,	/* a waiter, on its own time; without one the wheel costs nothing */
	TW_QUEUED,	/* the same, or the retry timer when the wheel's turn comes */
	TW_DEAD,	/* nobody: it is being freed */
};

/* The lock order is mmap_lock, @alloc_mutex, @lock, that of a pid, that of a queue here. */
struct tw_engine {
	wait_queue_head_t wait;
	/* Polls of those who cannot take. On @wait, an exclusive one could use up a wake-up. */
	wait_queue_head_t observers;
	atomic_t wakes;		/* calls of TICKWHEEL_IOC_WAKE */
	bool alerted;
	bool is_file;		/* the wheel belongs to an inode, not to an open of the device */
	bool nameless;		/* its file was removed; set under @lock */
	struct address_space *mapping;
	struct tw_quota *quota;	/* the mount's limit on memory, or NULL for no limit */

	/* Serialises naming, set-up, growth, faults and trims. No user memory is touched in it. */
	struct mutex alloc_mutex;
	/* Once it is set, so are @wheel, @reserved and the wheel's geometry, cap and flags. */
	const struct tw_kind_ops *kind;
	struct tw_wheel *wheel;
	u64 reserved;		/* of @quota, at set-up */

	/*
	 * Guards *@wheel and all below. One hold is at most two slices, a chunk, and a
	 * step for each poll, and for each open file of a taker that has died.
	 */
	spinlock_t lock;
	enum tw_state state;	/* waiters read it without the lock */
	int credit;
	unsigned int holders;	/* opens of a wheel file */
	struct tw_label label;
	u64 armed;		/* the tick that @timer is set for, or TW_NO_TICK */
	struct tw_watch watch;
	struct hrtimer timer;	/* for work that lies ahead, on the wheel's clock */
	struct hrtimer retry;	/* for work that is there, on a clock that cannot step */
};

/* lifetime.c */
struct tw_engine *tw_engine_create(struct address_space *mapping);
struct tw_engine *tw_engine_create_file(struct address_space *mapping, struct tw_quota *quota);
int tw_engine_configure(struct tw_engine *engine, const struct tw_kind_ops *kind,
			const struct tickwheel_setup *setup) __must_hold(&engine->alloc_mutex);
void tw_engine_unlink(struct tw_engine *engine);
void tw_engine_destroy(struct tw_engine *engine);

/* label.c */
void tw_engine_rename(struct tw_engine *engine, const char *name);

/* schedule.c has the rest. */
void tw_engine_init_timers(struct tw_engine *engine, u32 flags);
void tw_engine_stop_timers(struct tw_engine *engine);
void tw_engine_hold(struct tw_engine *engine);
void tw_engine_drop(struct tw_engine *engine);

/* A call by one of the wheel's holders enters, and then leaves, finishes or helps. */
bool tw_engine_enter(struct tw_engine *engine) __acquires(&engine->lock);
void tw_engine_leave(struct tw_engine *engine) __releases(&engine->lock);
int tw_engine_finish_and_leave(struct tw_engine *engine) __releases(&engine->lock);
void tw_engine_work_and_leave(struct tw_engine *engine) __releases(&engine->lock);

bool tw_engine_read_clock(struct tw_engine *engine) __must_hold(&engine->lock);
void tw_engine_account(struct tw_engine *engine, const struct tw_slice *slice)
	__must_hold(&engine->lock);
struct tw_slice tw_engine_run(struct tw_engine *engine, bool ahead) __must_hold(&engine->lock);
void tw_engine_work_in_poll(struct tw_engine *engine);
void tw_engine_alert(struct tw_engine *engine);
void tw_engine_defer_work(struct tw_engine *engine) __must_hold(&engine->lock);

/* The wheel's kind, or NULL if it is not set up. */
static inline const struct tw_kind_ops *tw_engine_kind(const struct tw_engine *engine)
{
	/* Pairs with the release in tw_engine_configure(). */
	return smp_load_acquire(&engine->kind);
}

/* Whether a wheel that is set up has lost its file, and is of a kind that says so. */
static inline bool tw_engine_removed(const struct tw_engine *engine)
{
	return unlikely(READ_ONCE(engine->nameless)) && engine->kind->ends_with_name;
}

/* Whether there is work that is left to a waiter. */
static inline bool tw_engine_needs_waiter(const struct tw_engine *engine)
{
	return READ_ONCE(engine->state) >= TW_THROTTLED || READ_ONCE(engine->alerted);
}

/* Between the steps of a long call. Returns -EINTR if the caller is being killed. */
static inline int tw_yield_killable(void)
{
	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}

#endif /* TW_ENGINE_H */
