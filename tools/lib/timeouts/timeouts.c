// SPDX-License-Identifier: MIT
/*
 * An active timeout is either in the wheel, under its key, or in the queue. Only
 * this thread writes the keys, so stopping and claiming are plain stores.
 */
#include "timeouts.h"

#define READ_TICKETS	256

uint64_t tickwheel_timeouts_now(const struct tickwheel_timeouts *loop)
{
	return loop->now_ns;
}

static void set_now(struct tickwheel_timeouts *loop, uint64_t now_ns)
{
	loop->now_ns = now_ns;
	loop->now_word = tw_word_of(now_ns - loop->offset_ns);
}

uint64_t tickwheel_timeouts_refresh(struct tickwheel_timeouts *loop)
{
	twl_clock_offset(loop->tw, &loop->offset_ns);
	set_now(loop, tickwheel_now(loop->tw));
	return loop->now_ns;
}

int tickwheel_timeouts_more(const struct tickwheel_timeouts *loop)
{
	return loop->queue.count > 0;
}

size_t tickwheel_timeouts_count(const struct tickwheel_timeouts *loop)
{
	return loop->active.count;
}

static inline int64_t *word_of(const struct tickwheel_timeouts *loop, uint32_t key)
{
	return &loop->words[twl_key_index(key)];
}

static noinline void stop_queued(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	twl_queue_remove(&loop->queue, timeout);
	timeout->place = PLACE_NONE;
	loop->active.count--;
}

void tickwheel_timeout_stop(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	if (likely(timeout->place == PLACE_WHEEL)) {
		__atomic_store_n(word_of(loop, timeout->key), 0, __ATOMIC_RELAXED);
		timeout->place = PLACE_NONE;
		loop->active.count--;
	} else if (timeout->place != PLACE_NONE) {
		stop_queued(loop, timeout);
	}
}

/* @timeout is not queued, and @delay_ns is above 0. */
static inline void start_in_wheel(struct tickwheel_timeouts *loop,
				  struct tickwheel_timeout *timeout, int64_t delay_ns)
{
	int64_t *words = loop->words, word = loop->now_word - delay_ns;
	size_t index = twl_key_index(timeout->key);

	if (timeout->place == PLACE_NONE)
		twl_gauge_raise(&loop->active);
	timeout->place = PLACE_WHEEL;
	timeout->order = loop->order++;

	word = word > 0 ? word : 0;
	if (loop->local)
		__atomic_store_n(&words[index], word, __ATOMIC_RELAXED);
	else
		__atomic_store_n(&words[index], word, __ATOMIC_SEQ_CST);
	twl_key_stored(loop->tw, words, index, word, 0);
}

static noinline void start_slow(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
				int64_t delay_ns)
{
	tickwheel_timeout_stop(loop, timeout);
	if (delay_ns > 0) {
		start_in_wheel(loop, timeout, delay_ns);
		return;
	}
	twl_gauge_raise(&loop->active);
	timeout->order = loop->order++;
	twl_queue_add(&loop->queue, timeout, tw_time_shift(loop->now_ns, delay_ns));
}

static inline void start(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
			 int64_t delay_ns)
{
	if (likely(delay_ns > 0 && timeout->place < PLACE_QUEUED))
		start_in_wheel(loop, timeout, delay_ns);
	else
		start_slow(loop, timeout, delay_ns);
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

int tickwheel_timeout_is_active(const struct tickwheel_timeout *timeout)
{
	return timeout->place != PLACE_NONE;
}

uint64_t tickwheel_timeout_deadline(const struct tickwheel_timeouts *loop,
				    const struct tickwheel_timeout *timeout)
{
	int64_t word;

	if (timeout->place == PLACE_NONE)
		return TICKWHEEL_NEVER;
	if (timeout->place != PLACE_WHEEL)
		return loop->queue.entries[timeout->place - PLACE_QUEUED].deadline_ns;
	word = __atomic_load_n(word_of(loop, timeout->key), __ATOMIC_RELAXED);
	return tw_time_shift(tw_time_of(word), loop->offset_ns);
}

uint64_t tickwheel_timeout_left(const struct tickwheel_timeouts *loop,
				const struct tickwheel_timeout *timeout)
{
	uint64_t deadline_ns = tickwheel_timeout_deadline(loop, timeout);

	if (timeout->place != PLACE_WHEEL || deadline_ns < loop->now_ns)
		return 0;
	return deadline_ns - loop->now_ns;
}

/* Claim a ticket, and queue its timeout if it still has that deadline. */
static inline void take_ticket(struct tickwheel_timeouts *loop,
			       const struct tickwheel_ticket *ticket)
{
	uint64_t deadline_ns = tw_time_shift(ticket->deadline_ns, loop->offset_ns);
	struct tickwheel_timeout *timeout = twl_timeout_of(loop, ticket->key);
	int64_t *word = word_of(loop, ticket->key);

	if (__atomic_load_n(word, __ATOMIC_RELAXED) != tw_word_of(ticket->deadline_ns))
		return;
	__atomic_store_n(word, 0, __ATOMIC_RELAXED);
	/* An adopted wheel may have deadlines that are nobody's. */
	if (!timeout || timeout->place != PLACE_WHEEL)
		return;
	twl_queue_add(&loop->queue, timeout, deadline_ns);
	/* A tick may have come since we read the clock. No callback sees a time before its own. */
	if (unlikely(deadline_ns > loop->now_ns))
		set_now(loop, deadline_ns);
}

/* Queue all that is due, after waiting up to @timeout_ns for a ticket. */
static int collect(struct tickwheel_timeouts *loop, int64_t timeout_ns)
{
	struct tickwheel_ticket tickets[READ_TICKETS];
	struct tickwheel *tw = loop->tw;
	int count;

	do {
		if (timeout_ns) {
			count = twl_wait(tw, tickets, READ_TICKETS, sizeof(*tickets),
					 loop->queue.count ? 0 : timeout_ns);
			tickwheel_timeouts_refresh(loop);
			timeout_ns = 0;
		} else {
			count = tw->backend->read(tw, tickets, READ_TICKETS, sizeof(*tickets));
		}
		for (int i = 0; i < count; i++)
			take_ticket(loop, &tickets[i]);
	} while (count > 0 && !(tickets[count - 1].flags & TICKWHEEL_TICKET_DRAINED));
	return count < 0 ? count : 0;
}

/* A stale ticket is no reason to end a wait. */
static int collect_waiting(struct tickwheel_timeouts *loop, int64_t timeout_ns)
{
	uint64_t began = timeout_ns > 0 ? twl_clock_read(CLOCK_MONOTONIC) : 0;
	int64_t left = timeout_ns;
	int err;

	while (!(err = collect(loop, left)) && !loop->queue.count) {
		if (timeout_ns > 0) {
			left = timeout_ns - (twl_clock_read(CLOCK_MONOTONIC) - began);
			if (left <= 0)
				break;
		}
	}
	return err;
}

/* A timerfd stays readable when the clock is stepped back, and only a read clears it. */
static bool is_quiet(const struct tickwheel_timeouts *loop)
{
	const struct tickwheel *tw = loop->tw;

	return tw_time_of(loop->now_word) <
	       __atomic_load_n(&tw->key_header->quiet_ns, __ATOMIC_RELAXED) &&
	       !(loop->local && tw->clock == TICKWHEEL_CLOCK_REALTIME);
}

static void fire(struct tickwheel_timeouts *loop)
{
	struct twl_due due = loop->queue.entries[0];
	uint64_t period_ns = tw_saturate(due.timeout->period_ns);

	stop_queued(loop, due.timeout);
	if (period_ns) {
		/* Negative only after a step back of the real-time clock. */
		int64_t late = loop->now_ns - due.deadline_ns;

		start(loop, due.timeout, late < 0 ? twl_add_saturating(-late, period_ns) :
						    period_ns - late % period_ns);
	}
	due.timeout->callback(loop, due.timeout);
}

int tickwheel_timeouts_run(struct tickwheel_timeouts *loop, size_t most, int64_t timeout_ns)
{
	int err = 0;

	if (loop->running)
		return -EDEADLK;
	if (twl_is_orphan(loop->tw))
		return -ECHILD;

	tickwheel_timeouts_refresh(loop);
	if (timeout_ns)
		err = collect_waiting(loop, timeout_ns);
	else if (!is_quiet(loop))
		err = collect(loop, 0);
	if (err)
		return err;

	twl_queue_admit(&loop->queue);
	loop->running = true;
	for (; most && loop->queue.admitted; most--)
		fire(loop);
	loop->running = false;

	twl_timeouts_tidy(loop);
	return tickwheel_timeouts_more(loop);
}
