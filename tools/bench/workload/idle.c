// SPDX-License-Identifier: GPL-2.0
/* idle and wakeups: connections whose timeout is pushed back whenever they are heard from. */
#include "job.h"

#define TIMEOUT		(30 * SEC)
/* The mean time between two messages on one connection. */
#define SILENCE		(5 * SEC)
/* One connection in this many is found silent at the start, and may time out. */
#define SILENT_ONE_IN	256
#define WAKEUPS_PERIOD	(100 * MSEC + 3 * USEC)

static struct queue fresh, heard, staggered;
static u32 per_turn;

/*
 * Returns the time between two visits to @sharing lazy timers. It is the timeout less the
 * longest silence among them, which is a harmonic number of mean silences.
 */
static u64 visit_interval(u32 sharing)
{
	double longest = 0;

	for (u32 i = 1; i <= sharing; i++)
		longest += job_gap(per_turn) / i;
	return TIMEOUT - smaller(longest, TIMEOUT - SEC);
}

static bool silent(u32 key)
{
	return key % SILENT_ONE_IN == 0;
}

/*
 * Start in the steady state, so that a short run pays its share of the visits
 * that lazy postponing puts off: a lazy timer is filed anywhere in the time
 * between two such visits, and then postponed.
 */
static void fill(void)
{
	u32 lazy = loop.impl->lazy;
	u64 interval = visit_interval(lazy), visit = 0;

	for (u32 key = 0; key < opt.timers; key++) {
		if (lazy && key % lazy == 0)
			visit = MSEC + random_time(interval);
		key_flip(key);
		if (silent(key))
			queue_push_delay(&staggered, key, MSEC + random_time(TIMEOUT - SILENCE));
		else if (lazy)
			queue_push_delay(&staggered, key, visit);
		else
			queue_push(&fresh, key);
		if ((key + 1) % TURN_OPS && key + 1 < opt.timers)
			continue;
		loop_refresh();
		job_add(&staggered, 0);
		job_add(&fresh, TIMEOUT);
	}
}

/* A connection that had timed out comes back. */
static inline void hear(u32 key)
{
	if (key_armed(key)) {
		queue_push(&heard, key);
	} else {
		key_flip(key);
		queue_push(&fresh, key);
	}
}

static void flush(void)
{
	job_add(&fresh, TIMEOUT);
	job_reset(&heard, TIMEOUT);
}

/* The order is random, so that neighbours in a list or a heap are not neighbours in memory. */
static void postpone(void)
{
	const u32 *keys = shuffled(opt.timers);

	loop_refresh();
	for (u32 i = 0; i < opt.timers; i++) {
		if (!silent(keys[i]))
			hear(keys[i]);
		if ((i + 1) % TURN_OPS && i + 1 < opt.timers)
			continue;
		loop_refresh();
		flush();
	}
}

static void idle_turn(void)
{
	for (u32 i = 0; i < per_turn; i++)
		hear(random_below(opt.timers));
	flush();
}

static void run(struct job *job)
{
	per_turn = job->ops_per_turn;
	fresh = queue_new(per_turn + TURN_OPS, false);
	heard = queue_new(per_turn + TURN_OPS, false);
	staggered = queue_new(TURN_OPS, true);
	job->keys = opt.timers;
	job_run(job);
}

void run_idle(void)
{
	run(&(struct job) {
		.name = "idle",
		.fill = fill,
		.postpone = postpone,
		.turn = idle_turn,
		.ops_per_turn = job_ops_per_turn(opt.timers / (SILENCE / SEC)),
		.warm_turns = 100,
		.period = JOB_PERIOD,
		.window = 2 * SEC,
	});
}

static void wakeups_turn(void)
{
	static u32 next;

	for (u32 i = 0; i < per_turn; i++)
		hear(next++ % opt.timers);
	flush();
}

/* Rare traffic that reaches each connection in turn. None times out, so no wake-up is needed. */
void run_wakeups(void)
{
	const u32 round = SILENCE / (100 * MSEC);

	run(&(struct job) {
		.name = "wakeups",
		.turn = wakeups_turn,
		.ops_per_turn = (opt.timers + round - 1) / round,
		.warm_turns = opt.window ? 1 : TIMEOUT / WAKEUPS_PERIOD,
		.period = WAKEUPS_PERIOD,
		.window = 2 * TIMEOUT,
	});
}
