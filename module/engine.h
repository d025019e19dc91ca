/* SPDX-License-Identifier: GPL-2.0 */
/* A running wheel: the data structure with its clock, lock, hrtimer and worker. */
#ifndef TW_ENGINE_H
#define TW_ENGINE_H

#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "clock.h"
#include "wheel.h"

/* Events that a read copies in one hold of the lock. */
#define TW_READ_CHUNK 32U

/* As in struct tickwheel_info. */
struct tw_stats {
	u64 ops;
	u64 events;
	u64 wakeups;
	u64 expiries;
	u64 visits;
	u32 max_slice;
	struct tickwheel_lateness kernel_lateness;
	struct tickwheel_lateness reader_lateness;
};

/* One for each open file. The lock order is @alloc_mutex, @lock, then that of @wait. */
struct tw_engine {
	u64 serial;
	wait_queue_head_t wait;

	/* Serialises set-up and growth. The fault handler never takes it. */
	struct mutex alloc_mutex;
	/* Once set, the geometry, the cap and the kind of clock are constant. */
	bool configured;

	/* Guards all below; never held for more than a slice and a chunk. */
	spinlock_t lock;
	bool readable;		/* read without the lock by waiters */
	bool dying;
	u64 armed;		/* the tick that @timer is set for, or TW_NO_TICK */
	u64 readable_since;
	u64 rested_until;	/* the last time at which the wheel was seen to rest */
	struct tw_clock clock;
	struct tw_wheel wheel;
	struct hrtimer timer;
	struct work_struct work;
	struct tw_stats stats;
	struct tickwheel_event outbox[TW_READ_CHUNK];
};

int tw_engine_global_init(void);
void tw_engine_global_exit(void);

struct tw_engine *tw_engine_create(void);
int tw_engine_configure(struct tw_engine *engine, const struct tw_geometry *geo, u32 max_timers,
			u32 clock);
void tw_engine_destroy(struct tw_engine *engine);

bool tw_engine_lock(struct tw_engine *engine) __acquires(&engine->lock);
void tw_engine_unlock(struct tw_engine *engine) __releases(&engine->lock);
bool tw_engine_run(struct tw_engine *engine, bool ahead) __must_hold(&engine->lock);
int tw_engine_grow(struct tw_engine *engine, u32 capacity);
int tw_engine_advance(struct tw_engine *engine, u64 ns, bool absolute);

static inline bool tw_engine_configured(const struct tw_engine *engine)
{
	/* Pairs with the release in tw_engine_configure(). */
	return smp_load_acquire(&engine->configured);
}

/* Between the steps of a long call. Returns -EINTR if the caller is being killed. */
static inline int tw_breathe(void)
{
	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}

#endif /* TW_ENGINE_H */
