/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An engine runs one wheel in the kernel. It adds a clock, a lock, two hrtimers and wait
 * queues to the core. docs/design.md defines visit, slice and backpressure.
 *
 * Locking
 * -------
 *
 * Locks are taken in this order:
 *
 *   1. mmap_lock            A page fault in a wheel's mapping arrives with it.
 *   2. engine->alloc_mutex  Serialises naming, set-up, growth, faults and trims.
 *   3. engine->lock         Guards the wheel and the engine's state.
 *   4. a pid's wait queue   A job wheel learns there that a worker has died.
 *   5. the lock of engine->wait or engine->observers
 *
 * journal/journal.h says where the locks of a mount's journal come in.
 *
 * Nothing touches user memory under alloc_mutex, since a fault would take mmap_lock. The
 * hrtimers take engine->lock in softirq, so it is always taken with bottom halves off. Under
 * it nothing allocates, and user memory is touched only with page faults disabled. One hold
 * lasts for at most two slices and one chunk of a call, plus a step for each waiter and for
 * each open file of a worker that has died.
 *
 * States
 * ------
 *
 * The state says who does the wheel's next work.
 *
 *              a caller leaves work undone
 *    WAITING -------------------------------> RETRYING
 *       |                                        |
 *       +--- an expiry is out of budget, or -----+
 *       |    its one slice is not enough; or
 *       |    a close leaves work, or is the last
 *       v
 *   THROTTLED ---- AIO polls it ----> QUEUED ---- its turn comes: an expiry
 *
 * From any state, a caller that leaves work undone leads to RETRYING, and a caller or an
 * expiry that leaves none leads to WAITING. A driven wheel is always WAITING, and sets no
 * hrtimer.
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

struct tw_journal;
struct tw_journal_wheel;

/* Each comment says who does the next work in that state. */
enum tw_state {
	TW_WAITING,	/* @timer; or under backpressure, the next read */
	TW_RETRYING,	/* @retry, within a millisecond */
	TW_THROTTLED,	/* a thread that waits for the wheel; without one, nobody */
	TW_QUEUED,	/* such a thread, or @retry when the wheel's turn comes */
	TW_DEAD,	/* nobody, since the engine is being freed */
};

struct tw_engine {
	wait_queue_head_t wait;
	/*
	 * Files that cannot take a timer poll here. On @wait, one of them that polled with
	 * EPOLLEXCLUSIVE could use up the wake-up of a waiter that can.
	 */
	wait_queue_head_t observers;
	atomic_t wakes;		/* counts the calls of TICKWHEEL_IOC_WAKE */
	bool alerted;		/* see tw_engine_alert() */
	bool is_file;		/* the wheel belongs to an inode, not to an open of the device */
	bool nameless;		/* its file was removed; set under @lock */
	struct address_space *mapping;
	struct tw_quota *quota;	/* the mount's limit on memory, or NULL for no limit */
	struct tw_journal *journal;	/* the mount's, or NULL if it has none */

	struct mutex alloc_mutex;	/* see "Locking" above */

	/*
	 * This is NULL until set-up, which stores it last. From then on it is constant, and so are
	 * @wheel, @reserved and the wheel's geometry, cap and flags.
	 */
	const struct tw_kind_ops *kind;
	struct tw_wheel *wheel;
	u64 reserved;		/* the bytes that set-up took from @quota */

	/* This lock guards *@wheel and all the fields below. */
	spinlock_t lock;
	enum tw_state state;	/* waiters read it without the lock */
	int credit;		/* see budget.h */
	unsigned int holders;	/* how many times a wheel file is open */
	struct tw_label label;
	/* This is NULL with no journal, or once the file is removed. See journal/journal.h. */
	struct tw_journal_wheel *in_journal;
	u64 armed;		/* the tick that @timer is set for, or TW_NO_TICK */
	struct tw_watch watch;
	struct hrtimer timer;	/* for future work, on the wheel's clock */
	struct hrtimer retry;	/* for work left undone, on a clock that cannot step */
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

/*
 * A program's call on the wheel begins with tw_engine_enter(). It ends with one of the next
 * three, which first do none of the outstanding work, all of it, or a few slices.
 */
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

/* Returns the wheel's kind, or NULL if it is not set up. */
static inline const struct tw_kind_ops *tw_engine_kind(const struct tw_engine *engine)
{
	/* Pairs with the release in tw_engine_configure(). */
	return smp_load_acquire(&engine->kind);
}

/* Whether the wheel's file was removed, and its kind reports that. The wheel must be set up. */
static inline bool tw_engine_removed(const struct tw_engine *engine)
{
	return unlikely(READ_ONCE(engine->nameless)) && engine->kind->unlinked;
}

/* Whether the wheel has work that only a waiting thread will do. */
static inline bool tw_engine_needs_waiter(const struct tw_engine *engine)
{
	return READ_ONCE(engine->state) >= TW_THROTTLED || READ_ONCE(engine->alerted);
}

/* Call this between the steps of a long call. Returns -EINTR if the caller is being killed. */
static inline int tw_yield_killable(void)
{
	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}

#endif /* TW_ENGINE_H */
