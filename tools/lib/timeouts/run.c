// SPDX-License-Identifier: MIT
/*
 * Runs the timeouts that are due. A run collects tickets from the wheel, sorts them, and calls
 * back as far as they are known to be complete. Each of the three stages has a budget, and the
 * next run goes on where this one stopped.
 *
 * Tickets are collected into the batch. If they all fit and the queue is empty, they are called
 * back from there. Otherwise they join the queue, as do any that the run leaves over. Below,
 * "the queue" includes the batch.
 *
 * The wheel offers a timeout at its tick. A timeout whose deadline had passed when it was
 * started goes straight to the queue, and does not wait for a tick. Yet it must run after
 * those with earlier deadlines, which may still be in the wheel. So the wheel is then asked
 * for an early scan, which offers the next tick's timeouts too.
 *
 * Four fields of the loop keep that order. Each is a deadline:
 *
 *  overdue   is the latest deadline of a timeout that went straight to the queue.
 *  limit     is the latest deadline that the current or last run may call back.
 *  complete  is the deadline up to which the queue lacks no timeout.
 *  goal      is what complete will be once the wheel has finished its scan.
 *
 * These are their invariants:
 *
 *  1. overdue returns to 0 when a run finds the queue empty.
 *  2. limit is the later of overdue and the start of the current tick, as of the
 *     start of the last run. So it is never in the future.
 *  3. Every active timeout with a deadline up to complete is in the queue.
 *  4. complete <= goal. While they differ, the wheel has a scan to finish, which will
 *     raise complete to goal. A start that puts a deadline up to goal into the wheel
 *     first lowers both to just before that deadline.
 *  5. A callback runs only from a sorted queue, and only for a deadline up to both
 *     complete and limit. So no timeout runs early, or before an earlier one.
 *  6. A ticket later than limit is queued and also offered again, so that the wheel
 *     still wakes the loop at its tick.
 *
 * When the clock steps back, the queue's timeouts return to the wheel and all four are 0.
 *
 * Deadlines are nanoseconds of host time, which is the wheel's clock as it reads outside any
 * time namespace. The process's own clock reads loop->offset_ns more. The wheel stores each
 * deadline as a word, which is TICKWHEEL_NEVER minus the deadline. So words run backwards: a
 * greater word is an earlier time, and the word 0 means never.
 */
#include "timeouts.h"

/* A run may spend this many takes and sorting steps even if it is to make no callback. */
#define LEAST_TAKES	8
#define LEAST_STEPS	2048

/* In a queue this long every step misses the caches, so a run gets a quarter of LEAST_STEPS. */
#define COLD_QUEUE	65536

/* A take asks for this many tickets. */
#define TAKE_TICKETS	128

/* A run gets one more take for every this many callbacks that it may make. */
#define CALLBACKS_PER_TAKE 16

struct budget {
	uint64_t callbacks;
	uint64_t takes;
	uint64_t steps;
};

static inline int64_t earlier(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t later(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static struct budget budget_for(uint64_t most)
{
	/* No wheel has this many timeouts, and the cap keeps the products below from wrapping. */
	most = most < UINT32_MAX ? most : UINT32_MAX;
	return (struct budget) {
		.callbacks = most,
		.takes = LEAST_TAKES + most / CALLBACKS_PER_TAKE,
		.steps = LEAST_STEPS + most * STEPS_PER_TIMEOUT,
	};
}

/* The clock has stepped back. Timeouts that were due wait for it again, as keys do. */
static noinline void step_back(struct tickwheel_timeouts *loop)
{
	while (!twl_batch_is_empty(&loop->batch))
		twl_timeouts_offer_again(loop, loop->batch.next++->key);
	while (loop->queue.count) {
		struct tickwheel_timeout *timeout = twl_queue_any(&loop->queue);

		twl_queue_remove(&loop->queue, timeout);
		timeout->place = PLACE_WHEEL;
		twl_timeouts_offer_again(loop, timeout->key);
	}
	loop->overdue = 0;
	loop->limit = 0;
	loop->complete = 0;
	loop->goal = 0;
}

static void set_now(struct tickwheel_timeouts *loop, uint64_t now_ns)
{
	int64_t now_word;

	/* This fails only in a forked child, which must leave the loop alone. */
	twl_clock_offset(loop->tw, &loop->offset_ns);
	now_word = tw_word_of(tw_time_shift(now_ns, -loop->offset_ns));
	/* A greater word is an earlier time. */
	if (unlikely(now_word > loop->now_word))
		step_back(loop);
	loop->now_ns = tw_saturate(now_ns);
	loop->now_word = now_word;
	/* The goal stays the same, but near_ns is its distance from now and must be renewed. */
	twl_timeouts_set_goal(loop, loop->goal);
}

uint64_t tickwheel_timeouts_now(const struct tickwheel_timeouts *loop)
{
	return loop->now_ns;
}

uint64_t tickwheel_timeouts_refresh(struct tickwheel_timeouts *loop)
{
	set_now(loop, tickwheel_now(loop->tw));
	return loop->now_ns;
}

size_t tickwheel_timeouts_count(const struct tickwheel_timeouts *loop)
{
	return loop->active;
}

static bool first_is_by(struct twl_queue *queue, int64_t deadline)
{
	int32_t key = twl_queue_first(queue);

	return key >= 0 && twl_queue_deadline(queue, key) <= deadline;
}

static bool has_due(const struct tickwheel_timeouts *constant)
{
	/*
	 * The search for the first timeout drops stale tickets, and notes which of the queue's
	 * lists have become empty. No caller can observe those writes, so const may be cast away.
	 */
	struct tickwheel_timeouts *loop = (struct tickwheel_timeouts *)constant;
	struct twl_queue *queue = &loop->queue;

	if (!twl_batch_is_empty(&loop->batch) && twl_tickets_begin_by(loop, loop->limit))
		return true;
	return queue->count && (!twl_queue_is_sorted(queue) ||
				first_is_by(queue, later(loop->limit, loop->overdue)));
}

int tickwheel_timeouts_more(const struct tickwheel_timeouts *loop)
{
	return loop->unfinished || has_due(loop);
}

uint64_t tickwheel_timeouts_next(struct tickwheel_timeouts *loop)
{
	if (!loop->active)
		return TICKWHEEL_NEVER;
	return tickwheel_timeouts_more(loop) ? 0 : tickwheel_key_next(loop->tw);
}

/* Whether the wheel's header says that it has nothing to offer up to @time. */
static bool is_quiet(const struct tickwheel_timeouts *loop, uint64_t time)
{
	const struct tickwheel *tw = loop->tw;

	/*
	 * A local wheel that is not driven wakes the program through a timerfd. Once that has
	 * fired it stays readable, even if the clock steps back and the wheel is quiet again. Only
	 * a take clears it, so a loop that skipped the take would spin.
	 */
	if (tw->clock == TICKWHEEL_CLOCK_REALTIME && tw->local && !tw->driven)
		return false;
	return time < twl_keys_quiet(tw);
}

/*
 * Set the goal, and return the flags of a take that begins the scan which this run needs.
 * Returns 0 if it needs none. @tick_start is the host time at which the current tick began.
 */
static uint32_t plan_scan(struct tickwheel_timeouts *loop, int64_t tick_start)
{
	uint64_t now = twl_timeouts_host_now(loop), tick_ns = loop->tw->tick_ns;
	bool behind = loop->complete < loop->limit;

	/*
	 * quiet_ns does not cover a deadline that was set in the past, which may wait for the next
	 * tick. So before queued timeouts run, the wheel must be quiet for a tick longer.
	 */
	if (is_quiet(loop, behind && loop->queue.count ? now + tick_ns : now)) {
		loop->complete = later(loop->complete, loop->limit);
		loop->goal = loop->complete;
		return 0;
	}
	if (behind && loop->limit > tick_start) {
		twl_timeouts_set_goal(loop, twl_add_saturating(tick_start, tick_ns));
		return TICKWHEEL_TAKE_LOOK | TICKWHEEL_TAKE_EARLY;
	}
	if (behind)
		loop->goal = tick_start;
	return TICKWHEEL_TAKE_LOOK;
}

/* Take tickets into the batch, until the scan is over or the budget is spent. */
static int collect(struct tickwheel_timeouts *loop, int64_t tick_start, struct budget *budget)
{
	struct tickwheel_take take = { .count = TAKE_TICKETS };
	struct twl_batch *batch = &loop->batch;

	for (bool planned = false; budget->takes; budget->takes--) {
		int count;

		/* Plan a scan only after any that an earlier run left unfinished. */
		if (loop->complete == loop->goal && !planned) {
			take.flags = plan_scan(loop, tick_start);
			if (!take.flags)
				return 0;
			planned = true;
		}
		if (twl_batch_room(batch) < TAKE_TICKETS) {
			twl_batch_sort(batch, &loop->queue, loop->owners.end);
			twl_tickets_queue(loop);
		}
		take.tickets = (uintptr_t)batch->end;
		count = twl_keys_take(loop->tw, twl_timeouts_host_now(loop), &take);
		if (count < 0) {
			twl_timeouts_set_goal(loop, loop->complete);
			return count;
		}
		batch->end += count;
		take.flags = 0;

		loop->complete = later(loop->complete, earlier(take.done_ns, loop->goal));
		if (planned && take.done_ns == TICKWHEEL_NEVER)
			return 0;
	}
	loop->unfinished = true;
	return 0;
}

static inline int64_t last_to_call(const struct tickwheel_timeouts *loop)
{
	return earlier(loop->complete, loop->limit);
}

/* Do all of a run but the callbacks. If this leaves a batch, call_back() must follow. */
static int prepare(struct tickwheel_timeouts *loop, struct budget *budget)
{
	int64_t now = twl_timeouts_host_now(loop), tick_start = now - now % loop->tw->tick_ns;
	struct twl_queue *queue = &loop->queue;
	uint64_t half;
	int err;

	if (queue->count > COLD_QUEUE)
		budget->steps -= LEAST_STEPS * 3 / 4;
	half = budget->steps / 2;
	if (!queue->count)
		loop->overdue = 0;
	loop->limit = later(tick_start, loop->overdue);
	/*
	 * A run must collect no faster than it sorts, or no callback would run until the wheel was
	 * empty. So a long queue is sorted first, and the run collects more only if that sort ends
	 * with half of the steps to spare.
	 */
	if (queue->count > LONG_QUEUE && !twl_queue_is_sorted(queue)) {
		bool sorted = twl_queue_sort(queue, &budget->steps);

		if (!sorted || budget->steps < half) {
			loop->unfinished = true;
			return 0;
		}
	}
	loop->unfinished = false;
	err = collect(loop, tick_start, budget);
	if (!twl_batch_is_empty(&loop->batch)) {
		twl_batch_sort(&loop->batch, queue, loop->owners.end);
		if (!err && !queue->count && twl_tickets_begin_by(loop, last_to_call(loop)))
			return 0;
		twl_tickets_queue(loop);
	}
	twl_queue_sort(queue, &budget->steps);
	return err;
}

static void call_back_from_batch(struct tickwheel_timeouts *loop, uint64_t most)
{
	uint64_t steps = LEAST_STEPS;

	twl_tickets_call_back(loop, last_to_call(loop), most);
	twl_tickets_queue(loop);
	if (loop->queue.count)
		twl_queue_sort(&loop->queue, &steps);
}

static void call_back_from_queue(struct tickwheel_timeouts *loop, uint64_t most)
{
	struct twl_queue *queue = &loop->queue;
	int64_t last = last_to_call(loop);

	for (int32_t key; most && (key = twl_queue_first(queue)) >= 0; most--) {
		struct tickwheel_timeout *timeout = queue->slots[key].timeout;
		int64_t *word = twl_timeouts_word(loop, key), deadline = TICKWHEEL_NEVER - *word;

		if (deadline > last)
			break;
		twl_timeouts_dequeue(loop, timeout, word);
		twl_timeout_fire(loop, timeout, deadline);
	}
}

/* Run up to @most callbacks. Returns 1 if more timeouts are due, and else 0. */
static int call_back(struct tickwheel_timeouts *loop, uint64_t most)
{
	if (!twl_queue_is_sorted(&loop->queue))
		return 1;
	loop->running = true;
	if (twl_batch_is_empty(&loop->batch))
		call_back_from_queue(loop, most);
	else
		call_back_from_batch(loop, most);
	loop->running = false;
	return tickwheel_timeouts_more(loop);
}

static int check(const struct tickwheel_timeouts *loop)
{
	if (loop->running)
		return -EDEADLK;
	return twl_is_forked_copy(loop->tw) ? -ECHILD : 0;
}

static int run(struct tickwheel_timeouts *loop, uint64_t now_ns, size_t most)
{
	struct budget budget = budget_for(most);
	int err = check(loop);

	if (err)
		return err;
	set_now(loop, now_ns);
	return prepare(loop, &budget) ?: call_back(loop, budget.callbacks);
}

int tickwheel_timeouts_run_at(struct tickwheel_timeouts *loop, uint64_t now_ns, size_t most)
{
	/*
	 * A refresh may have read the clock after the caller did. So a time that is less than a
	 * second behind the loop's is no step back, and the loop keeps its own. If @now_ns is
	 * ahead, the unsigned difference wraps on purpose to a huge number, and @now_ns is used.
	 */
	uint64_t behind_ns = loop->now_ns - now_ns;

	return run(loop, behind_ns < NSEC_PER_SEC ? loop->now_ns : now_ns, most);
}

struct attempt {
	struct tickwheel_timeouts *loop;
	size_t most;
};

/* Prepare a run, and return 1 only if a timeout is due. A stale ticket does not end a wait. */
static int attempt(void *context)
{
	struct attempt *call = context;
	struct budget budget = budget_for(call->most);

	tickwheel_timeouts_refresh(call->loop);
	return prepare(call->loop, &budget) ?: has_due(call->loop);
}

int tickwheel_timeouts_run(struct tickwheel_timeouts *loop, size_t most, int64_t timeout_ns)
{
	struct attempt call = { loop, most };
	int ret;

	if (!timeout_ns)
		return run(loop, tickwheel_now(loop->tw), most);
	ret = check(loop) ?: twl_wait_for(loop->tw, attempt, &call, timeout_ns);
	return ret < 0 ? ret : call_back(loop, most);
}
