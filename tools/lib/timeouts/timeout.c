// SPDX-License-Identifier: MIT
/* Starts, stops and describes one timeout. */
#include "timeouts.h"

static noinline void stop_queued(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	twl_timeouts_dequeue(loop, timeout, twl_timeouts_word(loop, timeout->key));
}

void tickwheel_timeout_stop(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	if (likely(timeout->place == PLACE_WHEEL))
		twl_timeouts_deactivate(loop, timeout, twl_timeouts_word(loop, timeout->key));
	else if (timeout->place > PLACE_WHEEL)
		stop_queued(loop, timeout);
}

/*
 * Mark a line, for a loop that alone runs its wheel. Once the line is marked, the wheel is
 * sure to visit it by @word. No visit can be under way, so we may store that as its bound,
 * and later starts on the same line then need no mark.
 */
static noinline void mark_alone(struct tickwheel_timeouts *loop, size_t index, int64_t word)
{
	struct tickwheel *tw = loop->tw;

	if (tw->local && tw->driven)
		return twl_keys_refile(tw, index / LINE_WORDS, word);
	twl_keys_touch(tw, index / LINE_WORDS);
	/* Store the bound before marking, because a kick may visit the line at once. */
	__atomic_store_n(&loop->queue.words[index | TICKWHEEL_LINE_KEYS], word, __ATOMIC_RELAXED);
	twl_keys_mark(tw, index / LINE_WORDS, word, 0);
}

/* Store the deadline of a timeout whose place is PLACE_WHEEL, and tell the wheel if need be. */
static inline always_inline void set_word(struct tickwheel_timeouts *loop,
					  struct tickwheel_timeout *timeout, int64_t word)
{
	size_t index = twl_key_index(timeout->key);
	int64_t *words = loop->queue.words;

	timeout->order = loop->order++;
	if (loop->alone) {
		__atomic_store_n(&words[index], word, __ATOMIC_RELAXED);
		if (unlikely(word > words[index | TICKWHEEL_LINE_KEYS]))
			mark_alone(loop, index, word);
	} else {
		__atomic_store_n(&words[index], word, __ATOMIC_SEQ_CST);
		twl_key_stored(loop->tw, words, index, word, 0);
	}
}

static inline void activate(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	timeout->place = PLACE_WHEEL;
	loop->active++;
}

/*
 * Start an idle timeout whose deadline has passed, straight in the queue. Its line is not
 * marked, so as a rule the wheel never sees it.
 */
static void start_in_queue(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
			   int64_t deadline)
{
	uint64_t steps = STEPS_PER_TIMEOUT;

	twl_keys_touch(loop->tw, timeout->key / TICKWHEEL_LINE_KEYS);
	__atomic_store_n(twl_timeouts_word(loop, timeout->key), TICKWHEEL_NEVER - deadline,
			 __ATOMIC_RELAXED);
	timeout->order = loop->order++;
	loop->active++;
	if (deadline > loop->overdue)
		loop->overdue = deadline;
	twl_queue_add(&loop->queue, timeout, timeout->key);
	/*
	 * Sort a little, so that the next run keeps up. But a timeout that a callback starts must
	 * stay among the arrivals, or it could run in the same call.
	 */
	if (loop->queue.count > LONG_QUEUE && !loop->running)
		twl_queue_sort(&loop->queue, &steps);
}

static noinline void start_slow(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
				int64_t delay_ns)
{
	if (timeout->place == PLACE_DEAD)
		return;
	tickwheel_timeout_stop(loop, timeout);
	if (delay_ns <= 0) {
		start_in_queue(loop, timeout,
			       tw_time_shift(loop->now_ns, delay_ns) - loop->offset_ns);
		return;
	}
	/*
	 * An early scan has gone past this deadline, so the queue is now complete only up to just
	 * before it. See invariant 4 in run.c.
	 */
	if (delay_ns <= loop->near_ns) {
		twl_timeouts_set_goal(loop, twl_timeouts_host_now(loop) + delay_ns - 1);
		if (loop->complete > loop->goal)
			loop->complete = loop->goal;
	}
	activate(loop, timeout);
	set_word(loop, timeout, delay_ns < loop->now_word ? loop->now_word - delay_ns : 0);
}

static inline always_inline void start(struct tickwheel_timeouts *loop,
				       struct tickwheel_timeout *timeout, int64_t delay_ns)
{
	if (unlikely(delay_ns <= loop->near_ns) || unlikely(loop->now_word < delay_ns))
		return start_slow(loop, timeout, delay_ns);
	if (timeout->place != PLACE_WHEEL) {
		if (unlikely(timeout->place != PLACE_IDLE))
			return start_slow(loop, timeout, delay_ns);
		activate(loop, timeout);
	}
	set_word(loop, timeout, loop->now_word - delay_ns);
}

void tickwheel_timeout_start(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
			     int64_t delay_ns)
{
	timeout->period_ns = 0;
	start(loop, timeout, delay_ns);
}

void tickwheel_timeout_start_at(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
				uint64_t deadline_ns)
{
	int64_t delay_ns = deadline_ns - loop->now_ns;

	timeout->period_ns = 0;
	start(loop, timeout, deadline_ns < TICKWHEEL_NEVER ? delay_ns : INT64_MAX);
}

void tickwheel_timeout_repeat(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
			      int64_t delay_ns, uint64_t period_ns)
{
	timeout->period_ns = period_ns;
	start(loop, timeout, delay_ns);
}

void tickwheel_timeout_again(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	if (timeout->period_ns)
		start(loop, timeout, tw_saturate(timeout->period_ns));
}

/* Start a timeout that has come due at @deadline, for its first period that lies ahead. */
void twl_timeout_next_period(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
			     int64_t deadline)
{
	uint64_t period_ns = tw_saturate(timeout->period_ns);

	start(loop, timeout, period_ns - (twl_timeouts_host_now(loop) - deadline) % period_ns);
}

int tickwheel_timeout_is_active(const struct tickwheel_timeout *timeout)
{
	return timeout->place >= PLACE_WHEEL;
}

uint64_t tickwheel_timeout_deadline(const struct tickwheel_timeouts *loop,
				    const struct tickwheel_timeout *timeout)
{
	int64_t deadline;

	if (!tickwheel_timeout_is_active(timeout))
		return TICKWHEEL_NEVER;
	deadline = twl_queue_deadline(&loop->queue, timeout->key);
	return deadline < 0 ? (uint64_t)(deadline + loop->offset_ns) :
			      tw_time_shift(deadline, loop->offset_ns);
}

uint64_t tickwheel_timeout_left(const struct tickwheel_timeouts *loop,
				const struct tickwheel_timeout *timeout)
{
	uint64_t deadline_ns = tickwheel_timeout_deadline(loop, timeout);

	if (!tickwheel_timeout_is_active(timeout) || deadline_ns < loop->now_ns)
		return 0;
	return deadline_ns - loop->now_ns;
}
