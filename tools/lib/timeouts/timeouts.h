/* SPDX-License-Identifier: MIT */
/* A loop of timeouts. owners.c has their keys and memory; timeouts.c starts and runs them. */
#ifndef TICKWHEEL_TIMEOUTS_H
#define TICKWHEEL_TIMEOUTS_H

#include "keys/keys.h"
#include "queue.h"

/* A count that tells when a burst is over. */
struct twl_gauge {
	uint32_t count;
	uint32_t trim_below;	/* 0 if there has been no burst since all was trimmed */
};

/**
 * struct tickwheel_timeouts - the state of one thread's timeouts
 * @tw: the wheel
 * @words: its table
 * @now_word: the word for @now_ns
 * @order: of the next start
 * @active: the timeouts that are started
 * @local: the wheel is read only by this thread, so a store needs no barrier
 * @running: a callback is running
 * @now_ns: the loop's own time
 * @offset_ns: that minus host time
 * @queue: the timeouts that are due. Their words are 0.
 * @owners: by key: its timeout; or 0; or the next free key, as an odd number
 * @room: the length of @owners and of @queue
 * @free: the last key released, plus 1; or 0
 * @fresh: where to look for a key whose owner is 0, if none is on that list
 * @held: the timeouts that have a key
 */
struct tickwheel_timeouts {
	struct tickwheel *tw;
	int64_t *words;
	int64_t now_word;
	uint64_t order;
	struct twl_gauge active;
	bool local;
	bool running;
	uint64_t now_ns;
	int64_t offset_ns;
	struct twl_queue queue;
	uintptr_t *owners;
	uint32_t room;
	uint32_t free;
	uint32_t fresh;
	struct twl_gauge held;
};

/* A burst is this many at once. Memory goes back each time that three quarters have gone. */
#define BURST		32768
#define BURST_FALL	4

void twl_timeouts_trim(struct tickwheel_timeouts *loop);

static inline void twl_gauge_raise(struct twl_gauge *gauge)
{
	if (unlikely(++gauge->count % BURST == 0) && gauge->count / BURST_FALL > gauge->trim_below)
		gauge->trim_below = gauge->count / BURST_FALL;
}

static inline void twl_timeouts_tidy(struct tickwheel_timeouts *loop)
{
	if (unlikely(loop->active.count < loop->active.trim_below ||
		     loop->held.count < loop->held.trim_below))
		twl_timeouts_trim(loop);
}

static inline struct tickwheel_timeout *twl_timeout_of(const struct tickwheel_timeouts *loop,
						       uint32_t key)
{
	return key >= loop->room || loop->owners[key] & 1 ? NULL : (void *)loop->owners[key];
}

#endif /* TICKWHEEL_TIMEOUTS_H */
