/* SPDX-License-Identifier: MIT */
/*
 * The state of a loop of timeouts. An active timeout has its deadline in its key's word, and
 * is either in the wheel or in the queue. Only the loop's thread writes the words, so
 * stopping a timeout and claiming its ticket are plain stores.
 */
#ifndef TICKWHEEL_TIMEOUTS_H
#define TICKWHEEL_TIMEOUTS_H

#include "batch.h"
#include "owners.h"

/**
 * struct tickwheel_timeouts - the state of one thread's timeouts
 * @tw: the wheel
 * @now_word: the word for @now_ns
 * @near_ns: a start with a longer delay than this ends after @goal, so it can take the fast
 *	path
 * @order: the sequence number of the next start
 * @active: how many timeouts are active
 * @alone: only this thread's calls run the wheel, so a store needs no barrier
 * @running: a callback is running
 * @unfinished: the last run left work undone, and the descriptor may not turn readable again
 *	for it
 * @now_ns: the loop's own time
 * @offset_ns: that minus host time
 * @reservation: what this loop stored in the wheel's header, or 0; see reserve.c
 * @overdue: the latest deadline that had passed when its timeout was started
 * @limit: the last run may call back up to this deadline
 * @complete: every timeout up to this deadline is in the queue
 * @goal: what @complete becomes when the wheel ends the scan that it was asked for
 * @owners: the keys
 * @queue: the timeouts that are due, and at times those of the next tick
 * @batch: the tickets that the current run has taken, and has not queued
 *
 * Deadlines are in host time. The head of run.c has the invariants of @overdue, @limit,
 * @complete and @goal.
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
	struct twl_batch batch;
};

/* This many sorting steps are enough, on average, for one timeout in a queue of any length. */
#define STEPS_PER_TIMEOUT	48

/* A run with a small budget may not finish sorting a queue that is longer than this. */
#define LONG_QUEUE	256

/* reserve.c */
int twl_timeouts_reserve(struct tickwheel_timeouts *loop);
void twl_timeouts_unreserve(struct tickwheel_timeouts *loop);

/* tickets.c */
void twl_timeouts_offer_again(struct tickwheel_timeouts *loop, uint32_t key);
void twl_tickets_queue(struct tickwheel_timeouts *loop);
bool twl_tickets_begin_by(struct tickwheel_timeouts *loop, int64_t last);
void twl_tickets_call_back(struct tickwheel_timeouts *loop, int64_t last, uint64_t most);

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

/* Stop a timeout that is in no list of the queue. */
static inline void twl_timeouts_deactivate(struct tickwheel_timeouts *loop,
					   struct tickwheel_timeout *timeout, int64_t *word)
{
	__atomic_store_n(word, 0, __ATOMIC_RELAXED);
	timeout->place = PLACE_IDLE;
	loop->active--;
}

/* Stop a timeout that is in the queue. */
static inline void twl_timeouts_dequeue(struct tickwheel_timeouts *loop,
					struct tickwheel_timeout *timeout, int64_t *word)
{
	twl_queue_remove(&loop->queue, timeout);
	twl_timeouts_deactivate(loop, timeout, word);
}

/* Call back a timeout that came due at @deadline, and has just been stopped. */
static inline void twl_timeout_fire(struct tickwheel_timeouts *loop,
				    struct tickwheel_timeout *timeout, int64_t deadline)
{
	if (timeout->period_ns)
		twl_timeout_next_period(loop, timeout, deadline);
	timeout->callback(loop, timeout);
}

#endif /* TICKWHEEL_TIMEOUTS_H */
