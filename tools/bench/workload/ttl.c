// SPDX-License-Identifier: GPL-2.0
/*
 * ttl: a cache whose keys live from a second to four hours, spread evenly over
 * the orders of magnitude. Each is touched every five seconds on average: one
 * time in ten it is deleted, and otherwise written with a new lifetime.
 */
#include <math.h>

#include "job.h"

#define LONGEST_SECONDS	(4 * 3600)
#define GAP_SECONDS	5
#define DELETE_ONE_IN	10
#define PAST_WRITES	3
#define QUANTILES	1024

/* Two distributions, as tables: lifetimes, and the times between writes to a key. */
static u64 lifetimes[QUANTILES], gaps[QUANTILES];
static struct queue created, rewritten, deleted;
/* For each key that fill() files too early, its true deadline. */
static u64 *deadlines;
static u32 per_turn;

static inline u64 draw(const u64 *distribution)
{
	return distribution[random_below(QUANTILES)];
}

static inline void write_key(u32 key, u64 lifetime)
{
	if (key_armed(key)) {
		queue_push_delay(&rewritten, key, lifetime);
	} else {
		key_flip(key);
		queue_push_delay(&created, key, lifetime);
	}
}

/*
 * Give a key a past, so that the run starts in the steady state. A lazy timer
 * is still filed under the earliest deadline that a recent write gave it.
 */
static void fill_key(u32 key)
{
	__s64 age = draw(gaps), left = draw(lifetimes) - age, filed = left;

	if (left <= 0 || !random_below(DELETE_ONE_IN))
		return;
	for (int i = 0; i < PAST_WRITES; i++) {
		__s64 earlier;

		age += draw(gaps);
		earlier = draw(lifetimes) - age;
		if (earlier > 0 && earlier < filed && loop.impl->lazy)
			filed = earlier;
	}
	key_flip(key);
	queue_push_delay(&created, key, filed);
	if (filed < left)
		deadlines[key] = loop.now + left;
}

static void flush(void)
{
	job_add(&created, 0);
	job_reset(&rewritten, 0);
}

/* The order is random, so that neighbours in a list or a heap are not neighbours in memory. */
static void fill(void)
{
	const u32 *keys = shuffled(opt.timers);

	loop_refresh();
	for (u32 i = 0; i < opt.timers; i++) {
		fill_key(keys[i]);
		if (created.count == TURN_OPS) {
			flush();
			loop_refresh();
		}
	}
	flush();
}

static void postpone(void)
{
	for (u32 key = 0; key < opt.timers; key++) {
		if (deadlines[key] > loop.now)
			write_key(key, deadlines[key] - loop.now);
		if (created.count + rewritten.count == TURN_OPS) {
			flush();
			loop_refresh();
		}
	}
	flush();
}

static void turn(void)
{
	u32 deletes = (per_turn + random_below(DELETE_ONE_IN)) / DELETE_ONE_IN;

	for (u32 i = deletes; i < per_turn; i++) {
		u32 key = random_below(opt.timers);

		write_key(key, draw(lifetimes));
	}
	flush();

	while (deletes--) {
		u32 key = random_below(opt.timers);

		if (key_armed(key)) {
			key_flip(key);
			queue_push(&deleted, key);
		}
	}
	job_cancel(&deleted);
}

void run_ttl(void)
{
	per_turn = job_ops_per_turn(opt.timers / GAP_SECONDS);
	for (u32 i = 0; i < QUANTILES; i++) {
		double fraction = (i + 0.5) / QUANTILES;

		lifetimes[i] = SEC * pow(LONGEST_SECONDS, fraction);
		gaps[i] = job_gap(per_turn) * -log(fraction);
	}
	deadlines = resident_array(opt.timers, sizeof(*deadlines));
	created = queue_new(per_turn + TURN_OPS, true);
	rewritten = queue_new(per_turn + TURN_OPS, true);
	deleted = queue_new(per_turn, false);
	job_run(&(struct job) {
		.name = "ttl",
		.fill = fill,
		.postpone = postpone,
		.turn = turn,
		.keys = opt.timers,
		.ops_per_turn = per_turn,
		.warm_turns = 100,
		.period = JOB_PERIOD,
		.window = SEC,
	});
}
