/* SPDX-License-Identifier: MIT */
/*
 * The local backend, as each kind's part of it sees it. Every file that includes
 * this has its own static copy of the shared core, so the archive exports none of it.
 */
#ifndef TICKWHEEL_LOCAL_H
#define TICKWHEEL_LOCAL_H

#include "../../../module/core/all.c"
#include "handle.h"

/* This time has passed on every clock. A time of 0 would disarm the timerfd. */
#define AT_ONCE		1

struct twl_local {
	unsigned long kicks;
	int error;		/* the timerfd could not be set, so a wait might never end */
	bool busy;		/* see twl_local_set_busy() */
	pthread_mutex_t lock;	/* guards all below */
	uint64_t armed;		/* what the timerfd is set for, unless a kick has come since */
	struct tw_label label;
	struct tw_wheel *wheel;
};

/*
 * Tell this thread's signal handlers whether it is in the middle of changing the wheel. The
 * flag is read only while the process has one thread.
 */
static inline void twl_local_set_busy(struct twl_local *local, bool busy)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	__atomic_store_n(&local->busy, busy, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void twl_local_lock(struct twl_local *local)
{
	twl_local_set_busy(local, true);
	pthread_mutex_lock(&local->lock);
}

static inline void twl_local_unlock(struct twl_local *local)
{
	pthread_mutex_unlock(&local->lock);
	twl_local_set_busy(local, false);
}

/* The caller of each function below holds the lock. */

/* Count an expiry of the timerfd. Call this as a read begins, once the wheel has the time. */
static inline void twl_local_count_expiry(struct twl_local *local)
{
	if (local->armed != AT_ONCE && local->armed <= local->wheel->now)
		local->wheel->stats.expiries++;
}

/* Give the wheel the time. Returns as tw_wheel_set_time(). */
bool twl_local_read_clock(struct tickwheel *tw);

/* Run a slice. Returns true if more work may be left. */
bool twl_local_run(struct tw_wheel *wheel, bool ahead);

/* End a call that may have brought work forward. */
void twl_local_publish_and_arm(struct tickwheel *tw, bool afresh);

/* Do all outstanding work, and end the call. Returns 0. */
int twl_local_finish(struct tickwheel *tw);

/* Serve a request that every kind has. A kind's local_call() passes on those it does not know. */
int twl_local_shared_call(struct tickwheel *tw, unsigned long request, void *arg);

#endif /* TICKWHEEL_LOCAL_H */
