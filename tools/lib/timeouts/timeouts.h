/* SPDX-License-Identifier: MIT */
/*
 * A loop of timeouts. An active timeout has its deadline in its key's word, and
 * is either in the wheel or in the queue. Only this thread writes the words, so
 * stopping and claiming are plain stores.
 */
#ifndef TICKWHEEL_TIMEOUTS_H
#define TICKWHEEL_TIMEOUTS_H

#include "owners.h"
#include "queue.h"

/**
 * struct tickwheel_timeouts - the state of one thread's timeouts
 * @tw: the wheel
 * @now_word: the word for @now_ns
 * @near_ns: a longer delay ends after @goal
 * @order: of the next start
 * @active: how many timeouts are
 * @alone: only this thread's calls run the wheel, so a store needs no barrier
 * @running: a callback is running
 * @unfinished: the last run left work in the wheel, which the descriptor may not show anew
 * @now_ns: the loop's own time
 * @offset_ns: that minus host time
 * @reservation: what shows others that the wheel has a loop
 * @overdue: the latest deadline that had passed when its timeout was started
 * @limit: the last run was to call back up to this deadline
 * @complete: every timeout up to this deadline is in the queue
 * @goal: what @complete becomes when the wheel has ended the look that it was asked for
 * @owners: the keys
 * @queue: the timeouts that are due, and at times those of the next tick
 *
 * Deadlines are in host time.
 */
struct tickwheel_timeouts {
	struct tickwheel *tw;
	int64_t now_word;
	int64_t near_ns;
	uint64_t order;
	uint32_t active;
	bool alone;
	bool running;
	bool unfinished;
	uint64_t now_ns;
	int64_t offset_ns;
	uint64_t reservation;
	int64_t overdue;
	int64_t limit;
	int64_t complete;
	int64_t goal;
	struct twl_owners owners;
	struct twl_queue queue;
};

/* Sorting steps that are enough, on average, for one timeout among any number. */
#define STEPS_A_TIMEOUT	48

/* A run with a low limit may not get through sorting more than this many. */
#define LONG_QUEUE	256

/* reserve.c */
int twl_timeouts_reserve(struct tickwheel_timeouts *loop);
void twl_timeouts_unreserve(struct tickwheel_timeouts *loop);

/* timeout.c */
void twl_timeout_next_period(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
			     int64_t deadline);

static inline int64_t twl_timeouts_host_now(const struct tickwheel_timeouts *loop)
{
	return TICKWHEEL_NEVER - loop->now_word;
}

static inline void twl_timeouts_set_goal(struct tickwheel_timeouts *loop, int64_t goal)
{
	int64_t now = twl_timeouts_host_now(loop);

	loop->goal = goal;
	loop->near_ns = goal > now ? goal - now : 0;
}

static inline int64_t *twl_timeouts_word(const struct tickwheel_timeouts *loop, uint32_t key)
{
	return &loop->queue.words[twl_key_index(key)];
}

/* Stop a timeout that is in the queue. */
static inline void twl_timeouts_dequeue(struct tickwheel_timeouts *loop,
					struct tickwheel_timeout *timeout, int64_t *word)
{
	twl_queue_remove(&loop->queue, timeout);
	timeout->place = PLACE_IDLE;
	loop->active--;
	__atomic_store_n(word, 0, __ATOMIC_RELAXED);
}

#endif /* TICKWHEEL_TIMEOUTS_H */
